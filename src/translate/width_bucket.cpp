#include <algorithm>
#include <cmath>

#include "base/number_text.h"
#include "translate/math_rewrites.h"
#include "translate/numbers.h"
#include "translate/operators.h"

// width_bucket, which Impala computes exactly and Spark in DOUBLE.
namespace galley::translate {
namespace {

constexpr std::string_view bad_arguments =
    "width_bucket() needs a low bound below the high one, and at least one bucket";

bool is_negative(const Digits& number) { return number.text().starts_with('-'); }

std::optional<std::int64_t> constant_bucket(const Call& call) {
  const auto number = constant_digits(call[0]);
  const auto low = constant_digits(call[1]);
  const auto high = constant_digits(call[2]);
  const auto count = call[3].whole();
  if (!number || !low || !high || !count) return std::nullopt;
  if (!is_negative(*low + -*high) || *count <= 0) call.context.reject(bad_arguments);
  if (is_negative(*number + -*low)) return 0;
  if (!is_negative(*number + -*high)) return *count + 1;
  return *parse_long(((*number + -*low) * Digits(std::to_string(*count))).divided_by(*high + -*low, 0).text()) + 1;
}

int digits_of(long double magnitude) { return magnitude < 1 ? 0 : static_cast<int>(std::log10(magnitude) + 1.000001L); }

/// Of a number between the bounds.
Value inner_bucket(const Call& call) {
  const int scale = call[0].type.scale;
  const int whole_digits = digits_of(std::max(magnitude(call[1].range), magnitude(call[2].range)));
  const int precision = std::clamp(whole_digits + scale, 1, call[0].type.precision);
  const Type count_type = Type::decimal(std::max(digits_of(call[3].range.high), 1), 0);
  // The difference and the product each gain a digit.
  if (precision + count_type.precision + 2 <= max_precision) {
    const auto narrowed = [&](std::size_t index) { return spark_cast(call[index], Type::decimal(precision, scale)); };
    return spark(Kind::bigint, "($1 - $2) * $4 DIV ($3 - $2) + 1", narrowed(0), narrowed(1), narrowed(2),
                 spark_cast(call[3], count_type));
  }
  if (std::ranges::all_of(call.args, [](const Value& arg) { return arg.range.low == arg.range.high; }))
    call.refuse("Spark has no DECIMAL wide enough for these numbers", "write the bucket's number");
  call.warn(
      "these DECIMALs are so wide that Spark computes in DOUBLE, and a number at a bucket's edge may fall beside it");
  return call.spark("coalesce(least(width_bucket($1, $2, $3, $4), $4), 1)");
}

}  // namespace

Value width_bucket(Call& call) {
  if (const auto bucket = constant_bucket(call)) return whole_literal(*bucket, Kind::bigint);
  const Value& count = call[3];
  std::vector<Value> faults;
  if (call[1].range.high >= call[2].range.low) faults.push_back(spark(Kind::boolean, "$1 >= $2", call[1], call[2]));
  if (count.range.low <= 0) faults.push_back(spark(Kind::boolean, "$1 <= 0", count));
  Value bucket = call.spark("CASE WHEN $1 < $2 THEN 0 WHEN $1 >= $3 THEN $4 + 1L ELSE $5 END", inner_bucket(call));
  if (!faults.empty()) {
    bucket = spark(Kind::bigint, "if($1, raise_error($2), $3)", logic(call.context, "OR", std::move(faults)),
                   bad_arguments, bucket);
  }
  return null_if_any_argument_is(call, std::move(bucket).within(0, std::max(count.range.high, 1.0L) + 1).never_null());
}

}  // namespace galley::translate
