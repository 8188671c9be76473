#include <array>

#include "base/error.h"
#include "translate/conversions.h"
#include "translate/regex_calls.h"

namespace galley::translate {
namespace {

using regex::Node;
using NodeForm = Node::Form;

regex::Flags flags_of(const Call& call, std::string_view letters) {
  regex::Flags flags;
  for (const char letter : letters) {
    if (letter == 'i' || letter == 'c') {
      flags.ignores_case = letter == 'i';
    } else if (letter == 'm') {
      flags.multi_line = flags.posix = true;
    } else if (letter == 'n') {
      flags.dot_all = true;
    } else {
      call.context.reject(formatted("{}() has no flags but c, i, m and n", call.name));
    }
  }
  return flags;
}

/// For flags that are no constant. Java fails on the `!` that stands for an unknown letter.
Value java_flags_by_spark(const Value& letters) {
  return spark(Kind::string,
               "concat('d', translate(regexp_replace(regexp_replace($1, '[^cimn]', '!'), "
               "'i(?=.*c)|c', ''), 'n', 's'), 'u')",
               letters);
}

Value regexp_like(Call& call) {
  if (call.size() == 3 && call[2].is_null && call[1].text) call.context.reject("the flags of regexp_like() are NULL");
  if (std::ranges::any_of(call.args, &Value::is_null)) return null_of(Kind::boolean);
  if (call.size() == 2 || call[2].text)
    return has_match(call.context, call[0], call[1], flags_of(call, call.size() == 2 ? "" : *call[2].text));
  const Value pattern = converted_by_spark(call.context, call[1], java_flags_by_spark(call[2]));
  return spark(Kind::boolean, "$1 RLIKE $2", call[0], pattern);
}

/// The group that the call names, of those up to `last`, and else the empty text.
Value extract_group(const Call& call, const Value& pattern, int last, int added_groups) {
  if (const std::optional<std::int64_t> group = call[2].whole())
    return spark(Kind::string, "regexp_extract($1, $2, $3)", call[0], pattern, *group > 0 ? *group + added_groups : 0);
  Value group = spark(Kind::integer, "CAST(least(greatest($1, 0), $2) AS INT)", call[2], last);
  if (added_groups > 0) group = spark(Kind::integer, "if($1 > 0, $2 + $3, 0)", call[2], group, added_groups);
  return spark(Kind::string,
               "CASE WHEN $3 BETWEEN 0 AND $4 THEN regexp_extract($1, $2, $5) WHEN $3 IS NOT NULL THEN left($1, 0) END",
               call[0], pattern, call[2], last, group);
}

/// The last resort: a pattern that leaves as few characters after the leftmost match as can be, found by trying.
Value longest_by_trial(const Call& call, const Node& root) {
  call.context.remark("tries each end, for the longest match");
  const std::string before = formatted(R"(^(?>[\s\S]*?(?={}))(?=({})(?=[\s\S]{{)",
                                       regex::in_java(root, {.captures = false}), regex::in_java(root, {}));
  return spark(Kind::string,
               "concat($2, CAST(coalesce(array_min(filter(sequence(0, length($1)), "
               "n_ -> $1 RLIKE concat($2, CAST(n_ AS STRING), $3))), 0) AS STRING), $3)",
               call[0], before, R"(}\z)))");
}

Value extract_with_constant_pattern(Call& call) {
  const regex::Pattern pattern = regex::parse(call.context, *call[1].text, {});
  const std::optional<std::int64_t> group = call[2].whole();
  if (group && (*group < 0 || *group > pattern.groups)) {
    call.context.remark("the pattern has no such group");
    return call.spark("left($1, 0)");
  }
  const bool needs_groups = group != 0 && pattern.groups > 0;
  if (const std::optional<regex::Longest> longest = longest_for(call, pattern, needs_groups))
    return extract_group(call, literal(longest->java), pattern.groups, longest->added_groups);
  const bool can_try = !needs_groups || !regex::has_empty_loop(pattern.root);
  if (can_try && !runnable_text(call.context, call[0], pattern)) {
    // The whole match is the first group there.
    return spark(Kind::string, "regexp_extract($1, $2, $3)", call[0], longest_by_trial(call, pattern.root),
                 call.whole(2) + 1);
  }
  const std::optional<regex::Match> match = regex::find(pattern, text_to_run(call, pattern), 0);
  return literal(match ? (*match)[call.whole(2)] : "");
}

Value regexp_extract(Call& call) {
  if (call[1].text) {
    return extract_with_constant_pattern(call)
        .ascii(call[0].is_ascii)
        .never_null(!call[0].may_be_null && !call[2].may_be_null);
  }
  constexpr std::int64_t most_groups = 99;
  const std::int64_t last = call[2].whole().value_or(most_groups);
  if (last < 0 || last > most_groups) return call.spark("left(concat($1, $2), 0)");
  // Spark fails on a group that the pattern lacks, so empty ones are added.
  Value pattern = longest_assumed(call, java_flags({}));
  if (last > 0) pattern = spark(Kind::string, "concat($1, repeat('()', $2))", pattern, last);
  return extract_group(call, pattern, static_cast<int>(last), 0).ascii(call[0].is_ascii);
}

bool always_matches(const Node& node) {
  if (node.form == NodeForm::choice) return std::ranges::any_of(node.parts, always_matches);
  if (node.form == NodeForm::repeat && node.least == 0) return true;
  return node.form < NodeForm::character && std::ranges::all_of(node.parts, always_matches);
}

bool is_anchored(const Node& node) {
  if (node.form == NodeForm::choice) return std::ranges::all_of(node.parts, is_anchored);
  return node.form == NodeForm::text_start ||
         (node.form != NodeForm::repeat && !node.parts.empty() && is_anchored(node.parts[0]));
}

/// After an empty match Impala goes on one byte from where it began to search, and so may find that match again.
std::int64_t count_matches(const regex::Pattern& pattern, std::string_view text, std::int64_t position) {
  std::int64_t count = 0;
  for (std::size_t from = std::min<std::size_t>(position - 1, text.size());
       const std::optional<regex::Match> match = regex::find(pattern, text, from); ++count) {
    from = match->front().empty() ? from + 1 : match->front().data() + match->front().size() - text.data();
  }
  return count;
}

/// How many characters begin before the byte at the position. Spark fails on a position that Impala fails on.
Value characters_before(const Value& text, const Value& position) {
  Value bytes = position.whole() ? literal(*position.whole() - 1)
                                 : spark(Kind::integer,
                                         "CASE WHEN $1 < 1 THEN raise_error('Illegal starting position') "
                                         "ELSE coalesce($1, 1) - 1 END",
                                         position);
  if (text.is_ascii) return spark(Kind::integer, "least($2, length($1))", text, bytes);
  return spark(Kind::integer, "length(CAST(substr(CAST($1 AS BINARY), 1, $2) AS STRING))", text, bytes);
}

Value count_in_spark(const Call& call, Value pattern, const Value& position, bool looks_back, bool counts_bytes) {
  Value text = call[0];
  if (position.whole() != 1) {
    const Value skipped = characters_before(text, position);
    // An assertion still sees the character before the position, at which no match may begin.
    if (looks_back) pattern = spark(Kind::string, "concat(if($1 > 0, '(?!^)(?:', '(?:'), $2, ')')", skipped, pattern);
    text = spark(Kind::string, looks_back ? Template("substr($1, $2)") : Template("substr($1, $2 + 1)"), text, skipped);
    if (counts_bytes) call.warn("it differs if the position is within a character");
  }
  Value count = spark(Kind::integer,
                      call.context.target.is_3_1() ? Template("nullif(size(regexp_extract_all($1, $2, 0)), -1)")
                                                   : Template("regexp_count($1, $2)"),
                      text, pattern);
  if (!counts_bytes) return count;
  call.context.remark("an empty match at each byte");
  const Value rest = spark(Kind::string, "regexp_replace($1, $2, '')", text, pattern);
  return spark(Kind::integer, "$1 + octet_length($2) - length($2)", count, rest);
}

Value count_with_constant_pattern(Call& call, const Value& position, regex::Flags flags) {
  const regex::Pattern pattern = regex::parse(call.context, *call[1].text, flags);
  const Node& root = pattern.root;
  const bool finds_again = regex::may_be_empty(root) && !always_matches(root) && !is_anchored(root);
  const bool counts_bytes = always_matches(root) && !call[0].is_ascii;
  const std::optional<regex::Longest> longest = longest_for(call, pattern, false);
  const bool is_awkward = !longest || finds_again || counts_bytes;
  if (is_awkward && position.whole() && runnable_text(call.context, call[0], pattern))
    return convert(call.context, literal(count_matches(pattern, *call[0].text, *position.whole())), Kind::integer);
  if (!longest || finds_again) {
    call.refuse(longest ? "Impala counts an empty match of this pattern once for each byte before it"
                        : "Impala takes the longest match, and Spark may take a shorter one",
                "write a pattern that matches in only one way, and never the empty text");
  }
  const bool looks_back =
      regex::any_node(root, [](const Node& it) { return it.is_assertion() && it.form < NodeForm::line_end; });
  const std::string java = counts_bytes ? formatted("{}(?:{})", not_within_character, longest->java) : longest->java;
  return count_in_spark(call, literal(java), position, looks_back, counts_bytes).never_null(!call[0].may_be_null);
}

Value regexp_match_count(Call& call) {
  if (call[0].is_null || call[1].is_null) return null_of(Kind::integer);
  const Value position = call.size() == 2 || call[2].is_null ? literal(1) : call[2];
  const Value letters = call.size() == 2 || call[3].is_null ? literal("") : call[3];
  if (position.whole().value_or(1) < 1) call.context.reject("the position of regexp_match_count() counts from 1");
  if (call[1].text && letters.text) return count_with_constant_pattern(call, position, flags_of(call, *letters.text));
  call.warn("it differs if a pattern that is no constant matches the empty text");
  const Value flags = letters.text ? java_flags(flags_of(call, *letters.text))
                                   : java_flags_by_spark(spark(Kind::string, "coalesce($1, '')", letters));
  return count_in_spark(call, longest_assumed(call, flags), position, true, false);
}

Value regexp_escape(Call& call) {
  constexpr std::string_view special = R"(.\+*?[^]$(){}=!<>|:-)";
  if (!call[0].text) {
    return call.spark("regexp_replace($1, $2, $3)", R"([.\\+*?\[^\]$(){}=!<>|:-])", R"(\\$0)")
        .ascii(call[0].is_ascii)
        .never_null(!call[0].may_be_null);
  }
  // As a constant, it can be part of a constant pattern.
  std::string escaped;
  for (const char c : *call[0].text) escaped.append(special.contains(c) ? 1 : 0, '\\') += c;
  return literal(escaped);
}

constexpr auto regex_family = std::to_array<Function>({
    {"regexp_extract", "(STRING, STRING, BIGINT) -> STRING", regexp_extract,
     "The same, with the pattern converted so that Java finds the longest match."},
    {"regexp_replace", "(STRING, STRING, STRING) -> STRING", regexp_replace,
     "The same, with the pattern and the replacement converted."},
    {"regexp_like", "(STRING, STRING) -> BOOLEAN; (STRING, STRING, STRING) -> BOOLEAN", regexp_like,
     "`RLIKE`, with the flags in the converted pattern.", Function::Use::scalar},
    {"regexp_match_count", "(STRING, STRING) -> INT; (STRING, STRING, INT, STRING) -> INT", regexp_match_count,
     "`regexp_count`, with the pattern converted.", Function::Use::scalar},
    {"regexp_escape", "(STRING) -> STRING", regexp_escape, "`regexp_replace`."},
});

}  // namespace

std::optional<regex::Longest> longest_for(const Call& call, const regex::Pattern& pattern, bool needs_groups) {
  if (is_malformed(call[0])) return std::nullopt;
  std::optional<regex::Longest> longest = regex::longest_in_java(pattern.root, {needs_groups, call[0].is_ascii});
  if (longest && longest->is_reordered) call.context.remark("Impala takes the longest match");
  return longest;
}

Value longest_assumed(const Call& call, const Value& java_flags) {
  call.warn("of a pattern that is no constant Spark takes the first match, where Impala takes the longest");
  return converted_by_spark(call.context, call[1], java_flags);
}

const std::string& text_to_run(const Call& call, const regex::Pattern& pattern) {
  if (const std::string* text = runnable_text(call.context, call[0], pattern)) return *text;
  call.refuse("Spark may find another match or other groups than Impala, which takes the longest",
              "write a pattern that matches in only one way");
}

std::span<const Function> regex_functions() { return regex_family; }

}  // namespace galley::translate
