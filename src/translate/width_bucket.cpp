#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/math_forms.h"
#include "translate/operators.h"

// width_bucket, which Impala computes exactly and Spark in DOUBLE.
namespace galley::translate {
namespace {

constexpr std::string_view bad_arguments = "width_bucket() needs a low bound below the high one, and at least one bucket";

/// A constant DECIMAL in units of its last place.
std::optional<__int128> unscaled(const Value& number) {
  if (!number.text) return std::nullopt;
  const std::string& text = *number.text;
  const std::size_t point = std::min(text.find('.'), text.size() - 1);
  __int128 units = 0;
  for (const char c : text) units = is_digit(c) ? (units * 10) + (c - '0') : units;
  for (auto places = static_cast<int>(text.size() - 1 - point); places < number.type.scale; ++places) units *= 10;
  return text.starts_with('-') ? -units : units;
}

/// An integer that was converted to a DECIMAL has only its range to show that it is a constant.
Value with_digits(Value number) {
  if (!number.text && number.held.is_integer() && !number.may_be_null && number.range.low == number.range.high)
    number.text = std::to_string(static_cast<std::int64_t>(number.range.low));
  return number;
}

/// `count * part / whole` for a part below the whole, bit by bit, as the product may need 160 of them.
std::int64_t share_of(std::int64_t count, unsigned __int128 part, unsigned __int128 whole) {
  std::int64_t quotient = 0;
  unsigned __int128 rest = 0;
  const auto add = [&](unsigned __int128 addend) {
    const bool carries = rest >= whole - addend;
    rest = carries ? rest - (whole - addend) : rest + addend;
    quotient += carries ? 1 : 0;
  };
  for (int bit = 31; bit >= 0; --bit) {
    quotient *= 2;
    add(rest);
    if (((count >> bit) & 1) == 1) add(part);
  }
  return quotient;
}

std::optional<std::int64_t> constant_bucket(const Call& call) {
  const auto number = unscaled(with_digits(call[0]));
  const auto low = unscaled(with_digits(call[1]));
  const auto high = unscaled(with_digits(call[2]));
  const auto count = call[3].whole();
  if (!number || !low || !high || !count) return std::nullopt;
  if (*low >= *high || *count <= 0) call.context.reject(bad_arguments);
  if (*number < *low || *number >= *high) return *number < *low ? 0 : *count + 1;
  const auto above_low = [&](unsigned __int128 units) { return units - static_cast<unsigned __int128>(*low); };
  return share_of(*count, above_low(*number), above_low(*high)) + 1;
}

int digits_of(long double magnitude) { return magnitude < 1 ? 0 : static_cast<int>(std::log10(magnitude) + 1.000001L); }

/// Of a number between the bounds.
Value inner_bucket(const Call& call) {
  const int scale = call[0].type.scale;
  const int whole_digits = digits_of(std::max(magnitude_of(call[1]), magnitude_of(call[2])));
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
  call.warn("these DECIMALs are so wide that Spark computes in DOUBLE, and a number at a bucket's edge may fall beside it");
  return call.spark("coalesce(least(width_bucket($1, $2, $3, $4), $4), 1)");
}

}  // namespace

Value width_bucket(Call& call) {
  if (const std::optional<std::int64_t> bucket = constant_bucket(call)) {
    Value constant = literal(*bucket);
    constant.type = Kind::bigint;
    return constant;
  }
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
