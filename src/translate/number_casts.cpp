#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/number_text.h"
#include "translate/conversions.h"
#include "translate/numbers.h"

// Casts among numbers and BOOLEAN.
namespace galley::translate {
namespace {

/// Up to here every integer is a DOUBLE.
constexpr long double exact_integers = 0x1p53L;

[[noreturn]] void reject_overflow(const Context& context, std::string_view number, const Type& type) {
  context.reject(formatted("{} has no value for {}", name_of(type), number));
}

Value plain_cast(const Value& number, const Type& type, const Range& range) {
  return spark_cast(number, type).within(range.low, range.high).never_null(!number.may_be_null);
}

/// Spark raises the error by itself only in ANSI mode.
void warn_of_overflow(Context& context, const Type& type) {
  if (context.target.ansi) return;
  context.warn("CAST", formatted("where {} has no value for a number, Impala's CAST stops with an error and Spark's "
                                 "gives some other number",
                                 name_of(type)));
}

Value to_boolean(const Value& number) {
  if (const std::optional<double> constant = constant_real(number)) return truth(*constant != 0);
  return plain_cast(number, Kind::boolean, {number.range.contains(0) ? 0.0L : 1.0L, 1});
}

Value to_real(Context& context, const Value& number, const Type& type) {
  const bool narrows = type.is(Kind::float32) && number.type.is(Kind::float64);
  constexpr double greatest_float = std::numeric_limits<float>::max();
  if (const std::optional<double> constant = constant_real(number)) {
    if (narrows && std::isfinite(*constant) && std::abs(*constant) > greatest_float)
      reject_overflow(context, number_text(*constant), type);
    return real_literal(*constant, type);
  }
  if (narrows && magnitude(number.range) > greatest_float) warn_of_overflow(context, type);
  const auto rounded = [&](long double bound) -> long double {
    return type.is(Kind::float32) ? static_cast<float>(bound) : static_cast<double>(bound);
  };
  return plain_cast(number, type, {rounded(number.range.low), rounded(number.range.high)})
      .never_nan(!number.may_be_nan);
}

Value integer_to_integer(Context& context, const Value& number, const Type& type) {
  if (const std::optional<std::int64_t> constant = number.whole()) return whole_literal(*constant, type);
  if (number.range.is_within(range_of(type))) return plain_cast(number, type, number.range);
  if (!context.target.ansi) return plain_cast(number, type, range_of(type));
  context.remark("a narrower integer keeps the low bits, as in Impala");
  const std::int64_t sign = std::int64_t{1} << (type.bits() - 1);
  return spark_cast(spark(Kind::bigint, "(($1 & $2) ^ $3) - $3", number, 2 * sign - 1, sign), type)
      .never_null(!number.may_be_null);
}

/// What Impala casts to the integer type. It leaves out a bound that the floating-point type may have rounded.
bool is_castable(const Range& range, const Type& from, const Type& type) {
  const Range all = range_of(type);
  const bool has_exact_bounds = type.bits() <= (from.is(Kind::float64) ? 32 : 16);
  return range.is_within(all) && (has_exact_bounds || range.low > all.low);
}

Value real_to_integer(Context& context, const Value& number, const Type& type) {
  if (const std::optional<double> constant = constant_real(number)) {
    if (!is_castable({*constant, *constant}, number.type, type)) reject_overflow(context, number_text(*constant), type);
    return whole_literal(static_cast<std::int64_t>(*constant), type);
  }
  const bool is_safe = !number.may_be_nan && is_castable(number.range, number.type, type);
  if (!is_safe) warn_of_overflow(context, type);
  const Range range = clamped({std::trunc(number.range.low), std::trunc(number.range.high)}, type);
  return plain_cast(number, type, number.may_be_nan ? range_of(type) : range);
}

Value digits_to_integer(const Context& context, const Digits& number, const Type& type) {
  const bool rounds = context.options.decimal_v2;
  const std::string text = number.with_scale(0, rounds).text();
  const std::optional<std::int64_t> whole = parse_long(text);
  if (rounds && !(whole && range_of(type).contains(*whole))) reject_overflow(context, text, type);
  std::uint64_t bits = 0;
  for (const char digit : text.substr(text.starts_with('-'))) bits = bits * 10 + (digit - '0');
  return whole_literal(static_cast<std::int64_t>(text.starts_with('-') ? -bits : bits), type);
}

/// Holds all that rounding or cutting the number to the scale can give.
Range range_at_scale(const Value& number, int scale) {
  if (!number.type.is_floating() && scale >= number.type.scale) return number.range;
  constexpr long double error = 1e-15L;
  const long double factor = std::pow(10.0L, scale);
  const auto [low, high] = number.range;
  return {std::floor((low - std::abs(low) * error) * factor) / factor,
          std::ceil((high + std::abs(high) * error) * factor) / factor};
}

Value decimal_to_integer(Context& context, const Value& number, const Type& type) {
  if (const std::optional<Digits> constant = constant_digits(number))
    return digits_to_integer(context, *constant, type);
  const Range range = range_at_scale(number, 0);
  const bool fits = range.is_within(range_of(type));
  if (!context.options.decimal_v2) {
    if (!fits) allow_decimal_overflow(context);
    return plain_cast(number, type, fits ? range : range_of(type));
  }
  if (!fits) warn_of_overflow(context, type);
  const Value rounded = number.type.scale == 0 ? number : spark(number.type, "round($1)", loose(number));
  return plain_cast(rounded, type, clamped(range, type)).never_null(!number.may_be_null);
}

/// Impala's factor, which gathers rounding errors from 1e23 on.
double scale_factor(int scale) {
  double factor = 1;
  for (int step = 0; step < scale; ++step) factor *= 10;
  return factor;
}

/// The nearest integer, with every digit. Spark's own CAST has only those that tell the DOUBLE from its neighbours.
Value nearest_integer(const Value& real, long double greatest, int precision) {
  if (greatest < exact_integers / 2) return spark_cast(real, Type::decimal(precision, 0));
  const Type type = Type::decimal(max_precision, 0);
  const Value low = spark_cast(spark(Kind::float64, "$1 % pow(2, 53)", real), Type::decimal(16, 0));
  if (greatest <= exact_integers * exact_integers)
    return spark(type, "CAST($1 / pow(2, 53) AS BIGINT) * 9007199254740992BD + $2", real, low);
  return spark(type,
               "CAST($1 / pow(2, 106) AS BIGINT) * 81129638414606681695789005144064 + "
               "CAST($1 % pow(2, 106) / pow(2, 53) AS BIGINT) * 9007199254740992BD + $2",
               real, low);
}

/// Impala multiplies by a power of ten as a DOUBLE, and takes the nearest integer for the digits.
Value real_to_decimal(Context& context, const Value& number, const Type& type) {
  const double factor = scale_factor(type.scale);
  Value scaled = type.scale == 0 ? spark_cast(number, Kind::float64)
                                 : spark(Kind::float64, "$1 * $2", number, real_literal(factor, Kind::float64));
  if (!context.options.decimal_v2) scaled = spark(Kind::float64, "$1 - $1 % 1", scaled);
  const long double greatest = std::min(magnitude(number.range) * factor, std::pow(10.0L, type.precision));
  context.remark("a floating-point number is scaled before it is rounded, as in Impala");
  const Value digits = nearest_integer(scaled, greatest, type.precision);
  if (type.scale == 0) return spark_cast(digits, type);
  // A product of DECIMALs would lose digits after the point.
  return spark_cast(spark(Kind::string, "concat($1, $2)", digits, formatted("E-{}", type.scale)), type);
}

Value constant_to_decimal(const Context& context, double number, const Type& type) {
  const double scaled = number * scale_factor(type.scale);
  if (!std::isfinite(scaled))
    return failed_decimal(context, type, formatted("{} has no value for {}", name_of(type), number_text(number)));
  const double digits = context.options.decimal_v2 ? std::round(scaled) : std::trunc(scaled);
  return decimal_literal(context, Digits(formatted("{:.0f}", digits), -type.scale), type);
}

/// Spark's CAST rounds, and so does Impala's unless DECIMAL_V2 is off.
Value rescaled(const Context& context, const Value& number, const Type& type) {
  if (context.options.decimal_v2 || type.scale >= number.type.scale) return spark_cast(number, type);
  const Value unit = decimal_literal(context, Digits("1", -type.scale), Type::decimal(type.scale + 1, type.scale));
  return spark_cast(spark(number.type, "$1 - $1 % $2", loose(number), loose(unit)), type);
}

bool fits_decimal(const Context& context, const Value& number, const Range& range, const Type& type) {
  if (number.may_be_nan) return false;
  const Type digits = as_decimal(number.type);
  const int carry = context.options.decimal_v2 && type.scale < digits.scale ? 1 : 0;
  if (!number.type.is_floating() && digits.precision - digits.scale + carry <= type.precision - type.scale) return true;
  return magnitude(range) * (1 + 1e-18L) < std::pow(10.0L, type.precision - type.scale);
}

Value to_decimal(Context& context, const Value& number, const Type& type) {
  if (const std::optional<Digits> constant = constant_digits(number))
    return exact(decimal_literal(context, *constant, type));
  if (const std::optional<double> constant = constant_real(number); constant && number.type.is_floating())
    return exact(constant_to_decimal(context, *constant, type));
  const Range range = range_at_scale(number, type.scale);
  const bool fits = fits_decimal(context, number, range, type);
  if (!fits) allow_decimal_overflow(context);
  Value result = number.type.is_floating() ? real_to_decimal(context, number, type) : rescaled(context, number, type);
  result.range = clamped(range, type);
  return std::move(result).never_null(fits && !number.may_be_null);
}

}  // namespace

Value cast_number(Context& context, const Value& number, const Type& type) {
  if (type.is(Kind::boolean)) return to_boolean(number);
  if (type.is_floating()) return to_real(context, number, type);
  if (type.is(Kind::decimal)) return to_decimal(context, number, type);
  if (number.type.is_floating()) return real_to_integer(context, number, type);
  return number.type.is(Kind::decimal) ? decimal_to_integer(context, number, type)
                                       : integer_to_integer(context, number, type);
}

}  // namespace galley::translate
