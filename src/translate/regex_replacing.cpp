#include "base/error.h"
#include "base/unicode.h"
#include "translate/regex_calls.h"

// regexp_replace().
namespace galley::translate {
namespace {

/// A replacement text, as RE2 reads it.
struct Replacement {
  explicit Replacement(std::string_view text) {
    bool has_ended = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const bool is_escape = text[at] == '\\';
      const char c = is_escape && ++at == text.size() ? '\0' : text[at];
      const int group = is_escape && is_digit(c) ? c - '0' : -1;
      last_group = std::max(last_group, group);
      has_ended = has_ended || (is_escape && group < 0 && c != '\\');
      if (!has_ended) pieces.push_back({c, group});
    }
  }

  std::string in_java(const regex::Longest& pattern) const {
    std::string text;
    bool follows_group = false;
    for (const auto& [c, group] : pieces) {
      if (group < 0 && (c == '$' || c == '\\' || (follows_group && is_digit(c)))) text += '\\';
      follows_group = group >= 0;
      text += follows_group ? formatted("${}", pattern.number_of(group)) : std::string(1, c);
    }
    return text;
  }

  std::string filled_with(const regex::Match& match) const {
    std::string text;
    for (const Piece& piece : pieces) text += piece.group < 0 ? std::string_view(&piece.c, 1) : match[piece.group];
    return text;
  }

  /// A character, or a group.
  struct Piece {
    char c;
    int group;
  };

  /// They end at an escape that RE2 does not know.
  std::vector<Piece> pieces;
  int last_group = 0;
};

std::string replaced(const regex::Pattern& pattern, std::string_view text, const Replacement& replacement) {
  std::string result;
  std::size_t copied = 0;
  bool is_first = true;
  for (std::size_t from = 0; const std::optional<regex::Match> match = regex::find(pattern, text, from);) {
    const auto begin = static_cast<std::size_t>(match->front().data() - text.data());
    if (match->front().empty() && begin == copied && !is_first) {
      for (++from; from < text.size() && is_continuation(text[from]);) ++from;
      continue;
    }
    result.append(text.substr(copied, begin - copied)).append(replacement.filled_with(*match));
    from = copied = begin + match->front().size();
    is_first = false;
  }
  return result.append(text.substr(copied));
}

Value replacement_for(const Call& call, const regex::Longest& pattern) {
  if (call[2].text) return literal(Replacement(*call[2].text).in_java(pattern));
  call.warn("Spark fails if the replacement names a group that the pattern lacks");
  call.context.remark("from \\1 to $1");
  // The place of a group's digit in this text is its number for Java.
  const std::string digits = formatted("0{}123456789", std::string(pattern.added_groups, ' '));
  return spark(Kind::string,
               "array_join(transform(regexp_extract_all($1, $2, 0), t_ -> CASE WHEN t_ RLIKE $3 "
               "THEN concat('$', CAST(instr($4, right(t_, 1)) - 1 AS STRING)) ELSE concat($5, right(t_, 1)) END), '')",
               call[2], R"(\G(?:[^\\]|\\[\d\\]))", R"(\\\d)", digits, "\\");
}

/// For a pattern that may match the empty text. RE2 takes no such match right after another.
Value replace_sparingly(const Call& call, const Value& pattern, const Value& replacement) {
  call.context.remark("no empty match right after a match");
  const std::string before = formatted("{}(?:", call[0].is_ascii ? "" : not_within_character);
  const std::string after = R"()(?!\G(?!\A)))";
  const Value guarded = pattern.text ? literal(before + *pattern.text + after)
                                     : spark(Kind::string, "concat($1, $2, $3)", before, pattern, after);
  if (!call.context.target.is_3_1())
    return spark(Kind::string, "regexp_replace($1, $2, $3)", call[0], guarded, replacement);
  // Spark 3.1 leaves an empty text as it is, so the match is made to happen after a blank.
  return spark(Kind::string,
               "CASE WHEN $1 = '' AND '' RLIKE $2 THEN substr(regexp_replace(' ', $4, $3), 2) "
               "ELSE regexp_replace($1, $2, $3) END",
               call[0], guarded, replacement, R"(\z()()()()()()()()()())");
}

Value replace_constant_pattern(Call& call) {
  const regex::Pattern pattern = regex::parse(call.context, *call[1].text, {});
  const std::optional<Replacement> replacement(call[2].text);
  if (replacement && replacement->last_group > pattern.groups) {
    call.context.remark("Impala replaces nothing, as the pattern lacks a group");
    return call[0];
  }
  const bool needs_groups = pattern.groups > 0 && (!replacement || replacement->last_group > 0);
  const std::optional<regex::Longest> longest = longest_for(call, pattern, needs_groups);
  if (!longest || is_malformed(call[2])) {
    const std::string& text = text_to_run(call, pattern);
    return literal(replaced(pattern, text, Replacement(call.text(2))));
  }
  const bool only_removes = replacement && replacement->pieces.empty();
  if (regex::may_be_empty(pattern.root) && !only_removes)
    return replace_sparingly(call, literal(longest->java), replacement_for(call, *longest));
  return spark(Kind::string, "regexp_replace($1, $2, $3)", call[0], longest->java, replacement_for(call, *longest));
}

}  // namespace

Value regexp_replace(Call& call) {
  Value result = call[1].text
                     ? replace_constant_pattern(call)
                     : replace_sparingly(call, longest_assumed(call, java_flags({})), replacement_for(call, {}));
  return std::move(result)
      .ascii(call[0].is_ascii && call[2].is_ascii)
      .never_null(!call[0].may_be_null && call[1].text && !call[2].may_be_null);
}

}  // namespace galley::translate
