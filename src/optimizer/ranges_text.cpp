#include "optimizer/ranges_text.h"

#include "base/unicode.h"
#include "formats/sql_text.h"
#include "functions/sql_casts.h"

namespace galley {
namespace {

using Texts = Monotone::Arguments;

bool is_utf8(std::string_view text) { return find_invalid_utf8(text) == std::string_view::npos; }

Value text_value(std::string_view text) { return Value(text); }

std::size_t start_of_last_character(std::string_view text) {
  std::size_t offset = text.size() - 1;
  while (offset > 0 && is_continuation(text[offset])) --offset;
  return offset;
}

/// The bounds are valid UTF-8 if the prefix is, so that a database can take them.
Texts starting_with(const std::string& prefix) {
  if (prefix.empty()) return {ValueSet({Interval()})};
  Interval texts{.low = text_value(prefix), .has_high = false};
  if (!is_utf8(prefix)) return {ValueSet({texts}), false};
  std::size_t offset = start_of_last_character(prefix);
  std::string next = prefix.substr(0, offset);
  const char32_t last = next_code_point(prefix, offset);
  if (last < 0x10FFFF) {
    append_code_point(next, last == 0xD7FF ? 0xE000 : last + 1);
    texts.high = text_value(next);
  }
  // After a carry, bytes that are no UTF-8 lie between the two.
  return {ValueSet({texts}), prefix.back() != '\x7F' && prefix.back() != '\xBF'};
}

std::optional<Texts> texts_like(std::string_view pattern) {
  if (!is_utf8(pattern)) return std::nullopt;
  std::string prefix;
  while (!pattern.empty() && pattern[0] != '%' && pattern[0] != '_') {
    if (pattern[0] == '\\' && pattern.size() > 1) pattern.remove_prefix(1);
    prefix += pattern[0];
    pattern.remove_prefix(1);
  }
  if (pattern.empty()) return Texts{ValueSet({{text_value(prefix), text_value(prefix)}})};
  const bool takes_any_rest = pattern.find_first_not_of('%') == std::string_view::npos;
  if (prefix.empty() && !takes_any_rest) return std::nullopt;
  Texts texts = starting_with(prefix);
  texts.is_exact &= takes_any_rest;
  return texts;
}

}  // namespace

std::optional<Texts> texts_that_pass(const Expr& test) {
  const Value& pattern = test.arguments[1]->value;
  if (!pattern.is_string()) return std::nullopt;
  if (test.means(Meaning::like)) return texts_like(pattern.as_string());
  // In TDL, half of a surrogate pair is a prefix of the whole.
  if (!test.type.sql && !is_utf8(pattern.as_string())) return std::nullopt;
  return starting_with(std::string(pattern.as_string()));
}

std::string prefix_of_regex(std::string_view pattern) {
  if (pattern.starts_with('/') || pattern.contains('|') || !is_utf8(pattern) || pattern.contains("\uFFFD")) return {};
  constexpr std::string_view special = R"(\^$.?*+()[]{})";
  std::string prefix;
  while (!pattern.empty()) {
    const bool is_escaped = pattern.size() > 1 && pattern[0] == '\\' && special.contains(pattern[1]);
    if (!is_escaped && special.contains(pattern[0])) break;
    prefix += pattern[is_escaped];
    pattern.remove_prefix(1 + is_escaped);
  }
  // What follows can make the last character optional.
  if (!prefix.empty() && !pattern.empty() && pattern[0] != '.') prefix.resize(start_of_last_character(prefix));
  return prefix;
}

// The texts of the years from 0 to 9999 rise. Those of all others start with a sign.
std::optional<Texts> moments_with_text(const Expr& call, const ValueSet& texts) {
  const Type type = call.arguments.empty() ? Type() : call.arguments[0]->type;
  if (!type.sql || !(type.sql.is(SqlType::Id::date) || type.sql.is_timestamp())) return std::nullopt;
  if (!call.calls(kernels::sql_cast(type.sql, SqlType::Id::string))) return std::nullopt;
  const Interval with_sign{Value("+"), Value(".")};
  const bool is_inverted = texts.overlaps(with_sign);
  const ValueSet sought = is_inverted ? ~texts : texts;
  if (sought.overlaps(with_sign)) return std::nullopt;

  const auto rising_text = [&](const Value& moment) -> std::optional<Value> {
    if (moment.is_null()) return moment;
    const std::string text = sql_text(moment, type.sql);
    return text[0] == '-' ? Value("") : text[0] == '+' ? Value("~") : text_value(text);
  };
  const ValueSet with_digit({{Value("0"), Value(":")}}, true);
  std::optional<Texts> moments = Monotone::of(type, rising_text)->arguments_for(sought & with_digit);
  if (moments && is_inverted) moments->values = ~moments->values;
  return moments;
}

}  // namespace galley
