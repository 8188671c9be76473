#include "translate/matching.h"

#include "base/error.h"
#include "base/unicode.h"
#include "translate/conversions.h"
#include "translate/operators.h"

// LIKE, ILIKE, RLIKE and IREGEXP.
namespace galley::translate {
namespace {

Value matching_predicate(std::string_view operation, const Value& text, const Value& pattern) {
  return spark_operation(Kind::boolean, operation, {text, pattern})
      .never_null(!text.may_be_null && !pattern.may_be_null);
}

/// Impala finds a plain text with `%` at its ends by a shortcut, to which a backslash is no escape.
bool takes_shortcut(std::string_view pattern) {
  const std::size_t begin = std::min(pattern.find_first_not_of('%'), pattern.size());
  const std::string_view middle = pattern.substr(begin, pattern.find_last_not_of('%') + 1 - begin);
  if (middle.contains('%') || middle.contains('_')) return false;
  return begin > 0 || !pattern.ends_with("\\%") || pattern.contains('\n');
}

/// With a backslash only before `%`, `_` and a backslash, as Spark wants it.
std::string with_strict_escapes(std::string_view pattern, bool has_escapes) {
  std::string strict;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '\\') {
      if (has_escapes && ++at == pattern.size()) break;
      if (std::string_view("%_\\").contains(pattern[at])) strict += '\\';
    }
    strict += pattern[at];
  }
  return strict;
}

std::string like_as_regex(std::string_view strict) {
  std::string text = "^";
  bool is_open = false;
  for (std::size_t at = 0; at < strict.size();) {
    const char32_t c = next_code_point(strict, at);
    if (c != '%' && is_open) {
      if (text == "^") {
        text.clear();
      } else {
        text += ".*";
      }
    }
    is_open = c == '%';
    if (!is_open) text += c == '_' ? "." : regex::quoted(c == '\\' ? next_code_point(strict, at) : c);
  }
  return is_open ? text : text + "$";
}

/// Spark's LIKE misses characters of four bytes. Its ILIKE compares in lower case, where `İ` is an `i` and a dot.
bool suits_spark(const Value& text, std::string_view pattern, bool ignores_case) {
  if (is_malformed(text) && (ignores_case || pattern.contains('_') || pattern.contains('%'))) return false;
  if (!ignores_case) return std::ranges::none_of(pattern, [](unsigned char c) { return c >= 0xF0; });
  return is_ascii(pattern) && (text.is_ascii || pattern.find_first_of("iI_") == std::string_view::npos);
}

Value spark_like(const Context& context, const Value& text, const Value& pattern, bool ignores_case) {
  if (!ignores_case || !context.target.is_3_1())
    return matching_predicate(ignores_case ? "ILIKE" : "LIKE", text, pattern);
  return spark(Kind::boolean, "lower($1) LIKE lower($2)", text, pattern);
}

Value like(Context& context, const Value& text, const Value& pattern, bool ignores_case) {
  if (!pattern.text) {
    if (ignores_case && !(text.is_ascii && pattern.is_ascii))
      context.warn("ILIKE", "ILIKE with a pattern that is no constant differs for a few letters, such as İ and ς");
    context.remark("a backslash before an ordinary character is dropped");
    const Value strict = spark(Kind::string, "regexp_replace($1, $2, '$1')", pattern, R"((\\[%_\\])|\\)");
    return spark_like(context, text, strict, ignores_case);
  }
  if (is_malformed(pattern)) context.refuse("LIKE", "this pattern is not UTF-8", "compare the bytes as BINARY");
  const bool has_escapes = ignores_case || !takes_shortcut(*pattern.text);
  if (!has_escapes && pattern.text->contains('\\')) context.remark("in so plain a pattern Impala has no escapes");
  const std::string strict = with_strict_escapes(*pattern.text, has_escapes);
  if (suits_spark(text, strict, ignores_case)) return spark_like(context, text, literal(strict), ignores_case);
  return has_match(context, text, literal(like_as_regex(strict)), {.ignores_case = ignores_case, .dot_all = true});
}

Value as_string(Context& context, std::string_view operation, const Value& operand) {
  if (operand.type.kind > Kind::null && !operand.type.is_text())
    context.reject(formatted("{} takes a STRING, not {}", operation, name_of(operand.type)));
  // Impala takes no other type here, so nothing is assumed.
  return operand.type.is(Kind::unknown) ? Value(operand.expr, Kind::string) : convert(context, operand, Kind::string);
}

}  // namespace

const std::string* runnable_text(const Context& context, const Value& text, const regex::Pattern& pattern) {
  if (text.text && regex::can_run(pattern, *text.text)) return &*text.text;
  if (is_malformed(text)) context.refuse("pattern", "Spark cannot match a text that is not UTF-8", "match its hex()");
  return nullptr;
}

Value java_flags(regex::Flags flags) {
  return literal(
      formatted("d{}{}{}", flags.ignores_case ? "iu" : "", flags.multi_line ? "m" : "", flags.dot_all ? "s" : ""));
}

Value converted_by_spark(Context& context, const Value& pattern, const Value& java_flags) {
  context.warn(
      "pattern",
      "a pattern that is no constant is converted only in part: it differs if it has a brace that is no count, "
      "[ or && in brackets, \\b beside a letter beyond ASCII, or what only one of RE2 and Java has");
  context.remark("from RE2's syntax to Java's");
  // Each `$` that is neither escaped nor in brackets, unless the flag m is set.
  constexpr std::string_view dollar = R"(\G(?!(?:\(\?\w*\))*\(\?\w*m)((?:\\.|\[\^?\]?(?:\\.|[^\]])*+\]|[^\\\[$])*+)\$)";
  const Value with_classes =
      spark(Kind::string,
            "aggregate(split('Alnum Alpha ASCII Blank Cntrl Digit Graph Lower Print Punct Space Upper XDigit', ' '), "
            "concat('(?', $2, ')', regexp_replace($1, $3, '(')), "
            "(p_, n_) -> replace(p_, concat('[:', lower(n_), ':]'), concat($4, n_, '}')))",
            pattern, java_flags, R"(\(\?P<\w+>)", R"(\p{)");
  return spark(Kind::string, "regexp_replace($1, $2, $3)", with_classes, dollar, R"($1\\z)");
}

Value has_match(Context& context, const Value& text, const Value& pattern, regex::Flags flags) {
  if (!pattern.text) return matching_predicate("RLIKE", text, converted_by_spark(context, pattern, java_flags(flags)));
  const regex::Pattern parsed = regex::parse(context, *pattern.text, flags);
  if (is_malformed(text)) return truth(regex::find(parsed, *runnable_text(context, text, parsed), 0).has_value());
  return matching_predicate("RLIKE", text, literal(regex::in_java(parsed.root, {.is_for_ascii = text.is_ascii})));
}

Value match(Context& context, std::string_view operation, const Value& text, const Value& pattern) {
  const Value subject = as_string(context, operation, text);
  const Value form = as_string(context, operation, pattern);
  if (subject.is_null || form.is_null) return null_of(Kind::boolean);
  const bool ignores_case = operation.starts_with('I');
  if (operation == "LIKE" || operation == "ILIKE") return like(context, subject, form, ignores_case);
  return has_match(context, subject, form, {.ignores_case = ignores_case});
}

}  // namespace galley::translate
