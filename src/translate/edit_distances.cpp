#include "base/error.h"
#include "translate/string_rewrites.h"

// How far apart two texts are, in bytes whatever UTF8_MODE is. Spark has only Levenshtein's measure.
namespace galley::translate::texts {
namespace {

/// Keeps the last two rows of the table of distances between prefixes. A swapped pair is not edited again.
constexpr Template damerau_form = R"(
  aggregate(
    slice(sequence(0, length($1)), 2, length($1)),
    array_repeat(sequence(0, length($2)), 2),
    (rows_, i_) -> array(rows_[1], aggregate(
      slice(sequence(0, length($2)), 2, length($2)),
      array(i_),
      (row_, j_) -> concat(row_, array(least(
        row_[j_ - 1] + 1,
        rows_[1][j_] + 1,
        rows_[1][j_ - 1] + if(substr($1, i_, 1) = substr($2, j_, 1), 0, 1),
        if(i_ > 1 AND j_ > 1 AND substr($1, i_ - 1, 2) = reverse(substr($2, j_ - 1, 2)), rows_[0][j_ - 2] + 1, NULL)))))),
    rows_ -> rows_[1][length($2)]))";

/// Collects, for the bytes of the first text in turn, the place of the first free equal one nearby in the second.
constexpr Template jaro_form = R"(
  aggregate(
    slice(sequence(0, length($1)), 2, length($1)),
    CAST(array() AS ARRAY<INT>),
    (found_, i_) -> concat(found_, slice(filter(
      sequence(1, length($2) + 1),
      j_ -> abs(i_ - j_) < greatest(length($1) DIV 2, length($2) DIV 2, 1)
        AND substr($1, i_, 1) = substr($2, j_, 1) AND NOT array_contains(found_, j_)), 1, 1)),
    found_ -> CASE WHEN $1 = $2 THEN 1D WHEN size(found_) = 0 THEN 0D ELSE 1D / 3 * (
      size(found_) / length($1) + size(found_) / length($2) + (size(found_) - size(array_remove(
        zip_with(found_, sort_array(found_), (i_, j_) -> substr($2, i_, 1) = substr($2, j_, 1)), true)) / 2) / size(found_))
    END))";

constexpr Template winkler_form = R"(
  transform(array($3), jaro_ -> jaro_ + if(
    jaro_ > $5, size(filter(sequence(1, 4), i_ -> left($1, i_) = left($2, i_))) * $4 * (1 - jaro_), 0))[0])";

constexpr int longest_text = 255;

void check_length(const Call& call, const Value& text) {
  if (!text.text) return call.warn("Impala fails for a text of more than 255 bytes, and Spark gives a value");
  if (std::ssize(*text.text) > longest_text) call.context.reject(formatted("{}() takes at most 255 bytes", call.name));
}

/// Gives `measure` the two texts with one character for each byte.
Value measured(const Call& call, const std::function<Value(const Value&, const Value&)>& measure) {
  check_length(call, call[0]);
  check_length(call, call[1]);
  return evaluating_once(call.context, values_of(spread(call.context, call[0]), spread(call.context, call[1])),
                         [&](std::vector<Value>& both) { return measure(both[0], both[1]); })
      .never_null(!call[0].may_be_null && !call[1].may_be_null);
}

Value jaro(const Value& a, const Value& b) {
  return null_with(std::vector{a, b}, spark(Kind::float64, jaro_form, a, b));
}

/// An optional argument from 0 to `most`. Impala reads NULL as 0.
Value tuning(const Call& call, std::size_t index, std::string_view usual, double most) {
  if (index >= call.size()) return spark_cast(number_literal(usual), Kind::float64);
  const Value& given = call[index];
  if (given.is_null) return literal(0);
  const std::string rule = formatted("argument {} must lie between 0 and {}", index + 1, most);
  if (given.range.high < 0 || given.range.low > most) call.context.reject(formatted("{}(): {}", call.name, rule));
  if (!given.range.is_within({0, most})) call.warn(rule + ", which only Impala checks");
  return given.may_be_null ? spark(Kind::float64, "coalesce($1, 0)", given) : given;
}

}  // namespace

Value levenshtein(Call& call) {
  return measured(call,
                  [](const Value& a, const Value& b) { return spark(Kind::integer, "levenshtein($1, $2)", a, b); })
      .within(0, most_bytes);
}

Value damerau_levenshtein(Call& call) {
  call.context.remark("the Damerau-Levenshtein distance");
  return measured(call, [](const Value& a, const Value& b) { return spark(Kind::integer, damerau_form, a, b); })
      .within(0, most_bytes);
}

Value jaro_similarity(Call& call) {
  call.context.remark("Jaro's similarity");
  return measured(call, jaro).never_nan();
}

Value jaro_winkler_similarity(Call& call) {
  const Value scaling = tuning(call, 2, "0.1", 0.25);
  const Value threshold = tuning(call, 3, "0.7", 1);
  if (call[0].is_null || call[1].is_null) return null_of(Kind::float64);
  call.context.remark("the Jaro-Winkler similarity");
  return measured(call, [&](const Value& a, const Value& b) {
    return spark(Kind::float64, winkler_form, a, b, jaro(a, b), scaling, threshold);
  });
}

}  // namespace galley::translate::texts
