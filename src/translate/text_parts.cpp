#include <algorithm>

#include "translate/string_rewrites.h"

// Cutting, padding and trimming.
namespace galley::translate::texts {
namespace {

/// Where Impala counts bytes, it takes only the low 32 bits of a position or a count.
Value narrowed(const Call& call, const Value& number) {
  return unit_of(call) == Unit::byte ? wrapped(call.context, number) : clamped(number);
}

bool counts_like_spark(const Call& call) { return call[0].is_ascii || unit_of(call) == Unit::character; }

/// Spark's `substr` in the call's unit. `bounds` are the position, and perhaps a count.
Value spark_substring(const Call& call, std::span<const Value> bounds) {
  const bool is_plain = counts_like_spark(call);
  std::vector<Operand> operands{is_plain ? call[0] : as_bytes(call.context, call[0])};
  operands.insert(operands.end(), bounds.begin(), bounds.end());
  return from_bytes(spark_call(is_plain ? Kind::string : Kind::binary, "substr", std::move(operands)));
}

/// Spark reads the position 0 as 1, and one before the start as the start. Impala has nothing there.
Value guarded_substring(const Call& call, std::vector<Value> bounds) {
  const Value length = length_in(unit_of(call), call[0]);
  const Value from = bounds[0];
  if (from.range.low >= -length.range.low && !from.range.contains(0)) return spark_substring(call, bounds);
  if (from.whole().value_or(0) < 0 && !bounds.back().may_be_null)
    return spark(Kind::string, "if($1 < $2, '', $3)", length, -*from.whole(), spark_substring(call, bounds));
  bounds[0] = from.range.low >= 0 ? spark(Kind::integer, "if($1 = 0, $2 + 1, $1)", from, length)
                                  : spark(Kind::integer, "if($1 = 0 OR $1 < -$2, $2 + 1, $1)", from, length);
  return spark_substring(call, bounds);
}

bool has_known_bytes(const Call& call) {
  return are_known(call.args) && (call[0].is_ascii || !counts_like_spark(call));
}

std::string_view known_substring(std::string_view text, std::int64_t from, std::int64_t count) {
  const std::int64_t start = from < 0 ? std::ssize(text) + from : from - 1;
  return start < 0 || start >= std::ssize(text) || count < 0 ? "" : text.substr(start, count);
}

std::string_view known_trimmed(std::string_view text, std::string_view side, std::string_view set) {
  if (side != "rtrim") text.remove_prefix(std::min(text.find_first_not_of(set), text.size()));
  return side == "ltrim" ? text : text.substr(0, text.find_last_not_of(set) + 1);
}

Value without_set(const Call& call, std::string_view side) {
  const Value set = call[1].may_be_null ? spark(Kind::string, "coalesce($1, '')", call[1]) : call[1];
  const auto trimmed = [&](const Value& text, const Value& characters) {
    return side == "trim" ? spark(Kind::string, "btrim($1, $2)", text, characters)
                          : spark_call(Kind::string, side, {characters, text});
  };
  if (counts_like_spark(call) || (call[1].is_ascii && !is_malformed(call[0]))) return trimmed(call[0], set);
  return gathered(trimmed(spread(call.context, call[0]), spread(call.context, set)));
}

}  // namespace

Value substring(Call& call) {
  refuse_malformed_characters(call);
  std::vector<Value> bounds;
  for (const Value& bound : std::span(call.args).subspan(1)) bounds.push_back(narrowed(call, bound));
  Value result = made_of(call.args, guarded_substring(call, bounds));
  if (!has_known_bytes(call)) return result;
  const std::int64_t count = bounds.size() > 1 ? *bounds[1].whole() : most_bytes;
  return known_as(std::move(result), known_substring(*call[0].text, *bounds[0].whole(), count));
}

Value left(Call& call) {
  refuse_malformed_characters(call);
  return leading(call.context, unit_of(call), call[0], narrowed(call, call[1]));
}

Value right(Call& call) {
  refuse_malformed_characters(call);
  const Value count = narrowed(call, call[1]);
  Value result = made_of(call.args, [&] {
    const bool fits = call[1].range.is_within(range_of(Kind::integer));
    if (fits && call[0].is_ascii) return call.spark("right($1, $2)");
    if (fits && unit_of(call) == Unit::byte && count.range.low > 0)
      return spark_substring(call, values_of(opposite(count)));
    // The start is bounded by the bytes even where characters are counted, so that it can lie before the first.
    const Value from = call.spark("CAST(-greatest(least($2, octet_length($1)), 0) AS INT)");
    const std::vector bounds{Value(from.expr, Kind::integer), count};
    return unit_of(call) == Unit::byte ? spark_substring(call, bounds) : guarded_substring(call, bounds);
  }());
  if (!has_known_bytes(call)) return result;
  const std::string& text = *call[0].text;
  return known_as(std::move(result),
                  known_substring(text, -std::clamp<std::int64_t>(call.whole(1), 0, std::ssize(text)), *count.whole()));
}

Value pad(Call& call) {
  const Range& size = call[1].range;
  if (size.high < 0) return null_of(Kind::string);
  if (size.low > most_bytes) call.context.reject("a text cannot exceed 1 GB");
  if (call[2].text == "") {
    const Range length = length_in(Unit::byte, call[0]).range;
    constexpr std::string_view reason =
        "with an empty padding, Impala gives chance bytes after a text that is too short";
    if (size.low > length.high) call.refuse(reason, "use left()");
    if (size.high > length.low) call.warn(reason);
  }
  const Value bytes =
      size.low < 0 ? spark(Kind::integer, "if($1 < 0, NULL, $2)", call[1], clamped(call[1])) : clamped(call[1]);
  return padded(call.context, call.name, call[0], bytes, call[2]);
}

Value trim(Call& call) {
  const std::string_view side = call.name.ends_with("ltrim")   ? "ltrim"
                                : call.name.ends_with("rtrim") ? "rtrim"
                                                               : "trim";
  const bool has_set = call.size() > 1;
  if (call[0].is_null || (has_set && call[1].is_null)) return call[0];
  if (has_set) refuse_malformed_characters(call);
  Value result = has_set ? without_set(call, side) : spark_call(Kind::string, side, {call[0]});
  result = made_of(std::span(call.args).first(1), std::move(result));
  if (!has_known_bytes(call)) return result;
  return known_as(std::move(result), known_trimmed(*call[0].text, side, has_set ? *call[1].text : " "));
}

}  // namespace galley::translate::texts
