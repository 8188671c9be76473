#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/number_text.h"
#include "translate/math_rewrites.h"
#include "translate/numbers.h"

// round, truncate, ceil and floor.
namespace galley::translate {
namespace {

/// Every DOUBLE from here on is whole, and every smaller one fits the BIGINT that Spark's `floor` gives.
constexpr long double always_whole = 1e18L;

/// The bounds of a number once it is rounded, in either direction, to a multiple of the unit.
Range rounded_range(const Range& range, long double unit) {
  const auto reach = [&](long double bound) { return unit + (std::abs(bound) * 1e-15L); };
  const auto finite = [](long double bound, long double moved) { return std::isinf(bound) ? bound : moved; };
  const long double low = finite(range.low, range.low - reach(range.low));
  const long double high = finite(range.high, range.high + reach(range.high));
  return {range.low >= 0 ? std::max(low, 0.0L) : low, range.high <= 0 ? std::min(high, 0.0L) : high};
}

/// `whole`, which goes through a BIGINT, unless the DOUBLE is too large for that or is NaN.
Value unless_huge(Context& context, const Value& number, Value whole) {
  if (number.may_be_nan || magnitude(number.range) >= always_whole) {
    context.remark("a DOUBLE beyond BIGINT is whole already");
    whole = spark(Kind::float64, "if(abs($1) < 1E18, $2, $1)", number, loose(std::move(whole)));
  }
  const Range range = rounded_range(number.range, 1);
  return std::move(whole).within(range.low, range.high).never_null(!number.may_be_null).never_nan(!number.may_be_nan);
}

Value as_whole(Template form, const Value& number) { return spark(Kind::float64, form, number).held_as(Kind::bigint); }

/// A negative number that rounds to zero keeps its sign, which shows in its text. So does a negative zero.
bool may_have_minus(const Value& number) { return std::signbit(number.range.low); }

/// The result of `rounding`, which is computed here for a constant.
Value with_known_value(Value result, const Value& number, const std::function<double(double)>& rounding) {
  const std::optional<double> constant = constant_real(number);
  if (!constant) return result;
  Value known = real_literal(rounding(*constant), Kind::float64);
  // A BIGINT has no negative zero.
  return known.text == "-0" ? known : written_as(std::move(known), std::move(result));
}

Value nearest_whole(Context& context, const Value& number, const Value& sign) {
  return unless_huge(context, number,
                     number.range.low >= 0
                         ? as_whole("floor($1 + 0.5)", number)
                         : spark(Kind::float64, "if($1 < 0, -1D, 1D) * floor(abs($2) + 0.5)", sign, number));
}

Value round_to_constant_places(Call& call, std::int64_t places) {
  const Value& number = call[0];
  const double factor = std::pow(10.0, static_cast<double>(places));
  if (factor == 0 || std::isinf(factor))
    return null_with_arguments(call, spark(Kind::float64, "$1 * CAST('NaN' AS DOUBLE)", number));
  const Value written({.form = sql::Expr::Form::number, .text = number_text(factor) + "D"}, Kind::float64);
  const Value multiplier = places >= 0 && factor < always_whole ? literal(static_cast<std::int64_t>(factor)) : written;
  Value scaled = spark(Kind::float64, "$1 * $2", number, multiplier)
                     .within(number.range.low * factor, number.range.high * factor)
                     .never_nan(!number.may_be_nan);
  const bool is_bounded = magnitude(scaled.range) < always_whole;
  const Range range = is_bounded ? rounded_range(number.range, 1 / factor) : Range();
  return null_with_arguments(
             call, spark(Kind::float64, "$1 / $2", loose(nearest_whole(call.context, scaled, number)), multiplier))
      .within(range.low, range.high)
      .never_nan(!number.may_be_nan);
}

Value round_to_varying_places(Call& call) {
  // Below this the power is 0, by which Spark does not divide.
  constexpr int least_exponent = -323;
  const Value factor =
      call[1].range.low >= least_exponent
          ? spark(Kind::float64, "pow(10, $1)", call[1])
          : spark(Kind::float64, "if($1 < $2, CAST('NaN' AS DOUBLE), pow(10, $1))", call[1], least_exponent);
  const Value scaled = spark(Kind::float64, "$1 * $2", call[0], factor);
  return null_with_arguments(call,
                             spark(Kind::float64, "$1 / $2", nearest_whole(call.context, scaled, call[0]), factor));
}

int whole_digits(const Type& decimal) { return decimal.precision - decimal.scale; }

Type decimal_with(int whole_digits, int scale) {
  return Type::decimal(std::clamp(whole_digits + scale, 1, max_precision), scale);
}

Value power_of_ten_literal(int exponent) { return number_literal(formatted("1E{}", exponent)); }

/// The result with the proofs of a DECIMAL that is rounded to so many places.
Value as_rounded(const Value& number, int places, Value result) {
  const Range range = rounded_range(number.range, std::pow(10.0L, -places));
  const Range room = range_of(result.type);
  return std::move(result)
      .within(std::max(range.low, room.low), std::min(range.high, room.high))
      .never_null(!number.may_be_null);
}

/// A DECIMAL that loses no digit.
Value unchanged(Value number, const Type& type) {
  number.type = type;
  return number;
}

int places_of(const Call& call) {
  if (call.size() == 1) return 0;
  if (call[1].is_null) call.context.reject(formatted("{}() of a DECIMAL takes no NULL for its places", call.name));
  return static_cast<int>(std::clamp<std::int64_t>(call.whole(1), -max_precision - 1, max_precision));
}

/// Impala has no power of ten beyond the integer that stores the result, and then only drops the fraction.
bool has_unit(const Type& result, int places) {
  return -places <= (result.precision <= 9 ? 9 : result.precision <= 18 ? 18 : max_precision);
}

Value zero_unless_null(const Value& number, const Type& type) {
  return spark(type, "$1 * 0", spark_cast(spark(Kind::float64, "sign($1)", loose(number)), Kind::integer))
      .held_as(Kind::integer);
}

Value truncated(const Value& number, int places, const Type& type) {
  if (places >= number.type.scale) return unchanged(number, type);
  if (-places >= whole_digits(number.type)) return as_rounded(number, places, zero_unless_null(number, type));
  const Value cut = spark(Kind::unknown, "$1 - $1 % $2", loose(settled(number)), power_of_ten_literal(-places));
  return as_rounded(number, places, spark_cast(cut, type));
}

/// Spark 3.1 has no DECIMAL for the result of its `round` to tens.
Value rounded_by_remainder(const Call& call, int places, const Type& type) {
  const Value& number = call[0];
  if (number.type.scale - places >= max_precision)
    call.refuse("Spark 3.1 cannot round a DECIMAL before its first digit", "cast it to a narrower DECIMAL first");
  const Type wide = decimal_with(whole_digits(number.type) + 1, 0);
  const Value step = spark(Kind::unknown, "CASE WHEN $1 % $2 >= $3 THEN $2 WHEN $1 % $2 <= -$3 THEN -$2 ELSE 0 END",
                           number, power_of_ten_literal(-places), number_literal(formatted("5E{}", -places - 1)));
  const Value sum = spark(Kind::unknown, "$1 + $2", exact(truncated(number, places, wide)), step);
  return spark(type, "$1", spark_cast(sum, wide)).held_as(wide);
}

Value rounded(const Call& call, int places, const Type& type) {
  const Value number = settled(call[0]);
  if (places >= number.type.scale) return unchanged(number, type);
  if (-places > whole_digits(number.type)) return as_rounded(number, places, zero_unless_null(number, type));
  const bool is_old = call.context.target.is_3_1();
  if (places < 0 && is_old) return as_rounded(number, places, rounded_by_remainder(call, places, type));
  const Type held = is_old ? Type::decimal(number.held.precision, places)
                           : decimal_with(std::max(whole_digits(number.held), -places) + 1, type.scale);
  const Value result =
      call.size() == 1 ? spark(type, "round($1)", loose(number)) : spark(type, "round($1, $2)", loose(number), places);
  return as_rounded(number, places, Value(result).held_as(held));
}

/// Impala gives NULL for a number within half a unit of 39 digits, even if it truncates.
Value null_near_overflow(const Value& number, int places, Value result) {
  if (places >= 0 || whole_digits(number.type) < max_precision || magnitude(number.range) < 4e37L) return result;
  const std::string limit = formatted("{}5E{}", std::string(max_precision + places, '9'), -places - 1);
  return spark(result.type, "if($1 > $2 AND $1 < $3, $4, NULL)", number, number_literal("-" + limit),
               number_literal(limit), result);
}

Value to_places(Call& call, bool rounds) {
  const Value& number = call[0];
  const int places = places_of(call);
  const int scale = std::clamp(places, 0, number.type.scale);
  const Type type = decimal_with(whole_digits(number.type) + (rounds && scale < number.type.scale ? 1 : 0), scale);
  if (number.is_null) return null_of(type);
  if (!has_unit(type, places)) return truncated(number, 0, type);
  return null_near_overflow(number, places, rounds ? rounded(call, places, type) : truncated(number, places, type));
}

}  // namespace

Value round_double(Call& call) {
  const Value& number = call[0];
  const std::optional<std::int64_t> places = call.size() == 1 ? 0 : call[1].whole();
  // From 2^52 on, adding a half changes an odd number.
  if (places == 0 && number.held.is_integer() && magnitude(number.range) < 0x1p52L) return number;
  call.context.remark("Impala rounds a DOUBLE in binary");
  if (!places) return round_to_varying_places(call);
  return with_known_value(
      places == 0 ? nearest_whole(call.context, number, number) : round_to_constant_places(call, *places), number,
      [factor = std::pow(10.0, static_cast<double>(*places))](double x) {
        // Apart from the sum, so that no compiler fuses the two.
        const volatile double scaled = x * factor;
        return std::trunc(scaled + (x < 0 ? -0.5 : 0.5)) / factor;
      });
}

Value truncate_double(Call& call) {
  const Value& number = call[0];
  if (number.held.is_integer()) return number;
  const Value whole = may_have_minus(number) ? spark(Kind::float64, "sign($1) * floor(abs($1))", number)
                                             : as_whole("floor($1)", number);
  return with_known_value(unless_huge(call.context, number, whole), number, [](double x) { return std::trunc(x); });
}

Value ceil_double(Call& call) {
  const Value& number = call[0];
  if (number.held.is_integer()) return number;
  const bool may_be_minus_zero = may_have_minus(number) && number.range.high > -1;
  const Value whole =
      may_be_minus_zero ? spark(Kind::float64, "sign($1) * abs(ceil($1))", number) : as_whole("ceil($1)", number);
  return with_known_value(unless_huge(call.context, number, whole), number, [](double x) { return std::ceil(x); });
}

Value floor_double(Call& call) {
  const Value& number = call[0];
  if (number.held.is_integer()) return number;
  const bool may_be_minus_zero = may_have_minus(number) && number.range.high >= 0;
  const Value whole =
      may_be_minus_zero ? spark(Kind::float64, "sign($1) * abs(floor($1))", number) : as_whole("floor($1)", number);
  return with_known_value(unless_huge(call.context, number, whole), number, [](double x) { return std::floor(x); });
}

Value round_decimal(Call& call) { return to_places(call, true); }

Value truncate_decimal(Call& call) { return to_places(call, false); }

Value ceil_or_floor_decimal(Call& call) {
  const Value number = settled(call[0]);
  const Type type = decimal_with(whole_digits(number.type) + 1, 0);
  if (number.is_null) return null_of(type);
  if (number.type.scale == 0) return unchanged(number, type);
  return as_rounded(number, 0,
                    spark_call(type, call.name.ends_with("floor") ? "floor" : "ceil", {loose(number)})
                        .held_as(decimal_with(whole_digits(number.held) + 1, 0)));
}

}  // namespace galley::translate
