#include <array>

#include "base/error.h"
#include "translate/aggregates.h"
#include "translate/conversions.h"
#include "translate/encodings.h"

// ndv(), as a HyperLogLog with Impala's hash and registers, since another sketch gives other counts.
namespace galley::translate {
namespace {

constexpr std::uint64_t seed = 0xCBF29CE484222325;
/// A mark has its register above these bits, and within them the lowest bit that is set in the rest of the hash.
constexpr int mark_bits = 44;

/// For each scale from 1, the count up to which the empty registers give the estimate.
constexpr std::array linear_limits{400, 900, 1'800, 3'100, 6'500, 11'500, 20'000, 50'000, 120'000, 350'000};

std::int64_t scale_of(const Call& call) {
  if (call.size() == 1) return 2;
  if (call[1].is_null || call.whole(1) < 1 || call.whole(1) > std::ssize(linear_limits))
    call.context.reject("ndv() needs a scale from 1 to 10");
  return call.whole(1);
}

Value hash_of(const Call& call) {
  Context& context = call.context;
  Value value = call[0].type.is(Kind::boolean) ? convert(context, call[0], Kind::tinyint) : call[0];
  return evaluating_once(context, values_of(exact(std::move(value))), [&](std::vector<Value>& only) {
    return seeded_murmur_hash({context, call.name, only}, seed);
  });
}

Value mark_of(Context& context, Value hash, int index_bits) {
  const Value rest =
      spark(Kind::bigint, "shiftrightunsigned(hash_, $1) | $2", index_bits, std::int64_t{1} << (mark_bits - 1));
  return spark(Kind::bigint, "transform(array($1), hash_ -> shiftleft(hash_ & $2, $3) + ($4 & -$4))[0]",
               exact(convert(context, std::move(hash), Kind::bigint)), (1 << index_bits) - 1, mark_bits, rest);
}

}  // namespace

Value estimated_count(Call& call) {
  call.clauses.distinct = false;
  const std::int64_t scale = scale_of(call);
  const Type& type = call[0].type;
  if (type.is_complex()) call.context.reject("ndv() takes no nested value");
  if (type.is(Kind::unknown) || call[0].is_null || type.is(Kind::null)) {
    if (type.is(Kind::unknown))
      call.warn("the type is not known, so Spark's own estimate is taken, which differs by a few percent");
    return over_rows(call, Kind::bigint, "approx_count_distinct", {call[0]}).within(0, most_rows).never_null();
  }
  const int index_bits = static_cast<int>(scale) + 8;
  const int registers = 1 << index_bits;
  const int linear_limit = linear_limits[scale - 1];
  call.warn(formatted("Impala corrects an estimate between {} and {} by a table, so it differs by a few percent there",
                      linear_limit, 5 * registers));
  call.context.remark("Impala's HyperLogLog; approx_count_distinct is faster, and gives other estimates");
  const Value marks = over_rows(call, Kind::unknown, "collect_set", {mark_of(call.context, hash_of(call), index_bits)});
  const Value raw =
      spark(Kind::float64, "0.7213D / (1 + 1.079D / $1) * $1 * $1 / (all_.total + all_.empty)", registers);
  const Value estimate = spark(
      Kind::bigint, "floor(if(all_.empty > 0 AND $2 <= 2.5D * $1, $1 * ln($1 / all_.empty), $2))", registers, raw);
  // The first mark of a register is its greatest.
  return spark(Kind::bigint,
               "aggregate(sort_array($1, false), struct(-1L AS register, $2 AS empty, 0D AS total), (all_, mark_) -> "
               "if(mark_ DIV $3 = all_.register, all_, struct(mark_ DIV $3 AS register, all_.empty - 1 AS empty, "
               "all_.total + 0.5D / (mark_ % $3) AS total)), all_ -> $4)",
               marks, registers, std::int64_t{1} << mark_bits, estimate)
      .within(0, most_rows)
      .never_null();
}

}  // namespace galley::translate
