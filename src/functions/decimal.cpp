#include "functions/decimal.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/number_text.h"
#include "formats/sql_text.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

constexpr std::uint64_t high_half(UInt128 number) { return static_cast<std::uint64_t>(number >> 64); }
constexpr UInt128 low_half(UInt128 number) { return static_cast<std::uint64_t>(number); }

/// A step of long division in base 2^64: the next digit of the quotient. The divisor has its top bit set, and `rest`
/// is less than it, before and after.
UInt128 divide_step(UInt128& rest, UInt128 next, UInt128 divisor) {
  UInt128 digit = std::min(rest / high_half(divisor), low_half(~UInt128{0}));
  // The guess from the divisor's high half is at most two too great.
  UInt128 left = rest - digit * high_half(divisor);
  while (high_half(left) == 0 && digit * low_half(divisor) > (left << 64 | next)) {
    --digit;
    left += high_half(divisor);
  }
  rest = (rest << 64 | next) - digit * divisor;
  return digit;
}

struct Division {
  UInt128 quotient;
  UInt128 remainder;
};

/// `high` is less than the divisor, so the quotient fits.
Division divide(UInt128 high, UInt128 low, UInt128 divisor) {
  if (high == 0) return {low / divisor, low % divisor};
  const int shift = high_half(divisor) != 0 ? std::countl_zero(high_half(divisor))
                                            : 64 + std::countl_zero(static_cast<std::uint64_t>(divisor));
  UInt128 rest = high << shift | low >> 1 >> (127 - shift);
  low <<= shift;
  const UInt128 first = divide_step(rest, high_half(low), divisor << shift);
  const UInt128 second = divide_step(rest, low_half(low), divisor << shift);
  return {first << 64 | second, rest >> shift};
}

template <class Float>
Float through_text(Int128 digits, int scale) {
  std::array<char, sql_text_room> room;
  Float value = 0;
  std::from_chars(room.data(), write_decimal(room.data(), digits, scale), value);
  return value;
}

}  // namespace

Int256 Int256::product(Int128 a, Int128 b) {
  const UInt128 x = magnitude_of(a);
  const UInt128 y = magnitude_of(b);
  // Neither is above 2^127, so the two middle products have a sum that fits.
  const UInt128 middle = high_half(x) * low_half(y) + low_half(x) * high_half(y);
  const Int256 outer(static_cast<UInt128>(high_half(x)) * high_half(y), low_half(x) * low_half(y));
  return (outer + Int256(high_half(middle), middle << 64)).negated_if((a < 0) != (b < 0));
}

Int256 Int256::operator+(Int256 other) const {
  const UInt128 low = low_ + other.low_;
  return {high_ + other.high_ + (low < low_), low};
}

Int256 Int256::negated_if(bool negates) const { return negates ? Int256(~high_, ~low_) + Int256(0, 1) : *this; }

std::optional<Int128> Int256::divided_by(Int128 divisor, bool rounds) const {
  constexpr auto limit = static_cast<UInt128>(power_of_ten(SqlType::max_precision));
  const Int256 a = negated_if(is_negative());
  const UInt128 b = magnitude_of(divisor);
  if (a.high_ >= b) return std::nullopt;
  const auto [quotient, rest] = divide(a.high_, a.low_, b);
  const bool up = rounds && rest >= b - rest;
  if (quotient >= limit - up) return std::nullopt;
  const auto result = static_cast<Int128>(quotient + up);
  return is_negative() != (divisor < 0) ? -result : result;
}

Int128 Int256::remainder(Int128 divisor) const {
  const Int256 a = negated_if(is_negative());
  const UInt128 b = magnitude_of(divisor);
  const auto rest = static_cast<Int128>(divide(a.high_ % b, a.low_, b).remainder);
  return is_negative() ? -rest : rest;
}

std::optional<Int128> scaled_quotient(Int128 dividend, int exponent, Int128 divisor) {
  if (fits_int64(dividend) && exponent <= SqlType::max_int64_precision) {
    return rounded_quotient(dividend * power_of_ten(exponent), divisor);
  }
  const int last = std::min(exponent, SqlType::max_precision);
  // If this overflows, no divisor of 38 digits can bring the rest back.
  if (__builtin_mul_overflow(dividend, power_of_ten(exponent - last), &dividend)) return std::nullopt;
  return Int256::product(dividend, power_of_ten(last)).divided_by(divisor);
}

double long_decimal_to_double(Int128 digits, int scale) {
  return scale == 0 ? static_cast<double>(digits) : through_text<double>(digits, scale);
}

double decimal_to_float(Int128 digits, int scale) {
  if (magnitude_of(digits) >> 24 != 0 || scale > 10) return through_text<float>(digits, scale);
  return static_cast<float>(static_cast<std::int64_t>(digits)) /
         static_cast<float>(static_cast<std::int64_t>(power_of_ten(scale)));
}

std::optional<Int128> double_to_decimal(double value, int precision, int scale) {
  std::array<char, number_text_room> room;
  return parse_decimal({room.data(), write_number(room.data(), value)}, precision, scale);
}

Scientific shortest_digits(double value) {
  std::array<char, number_text_room> room;
  char* const end = std::to_chars(room.begin(), room.end(), std::abs(value), std::chars_format::scientific).ptr;
  char* const mark = std::find(room.data(), end, 'e');
  Scientific number{0, static_cast<int>(*parse_long({mark + 1, end})) + 1};
  for (const char c : std::string_view(room.data(), mark)) {
    if (c != '.') number = {number.digits * 10 + (c - '0'), number.exponent - 1};
  }
  return {value < 0 ? -number.digits : number.digits, number.exponent};
}

SqlType as_any_decimal(SqlType type) {
  if (type.is_floating()) return type.is(SqlType::Id::real) ? SqlType::decimal(14, 7) : SqlType::decimal(30, 15);
  return type.is_numeric() ? as_decimal(type) : SqlType::decimal(SqlType::max_precision, 18);
}

SqlType adjusted_decimal(int precision, int scale) {
  constexpr int fewest_kept = 6;
  if (precision <= SqlType::max_precision) return SqlType::decimal(precision, scale);
  return SqlType::decimal(SqlType::max_precision,
                          std::max(SqlType::max_precision - (precision - scale), std::min(scale, fewest_kept)));
}

}  // namespace galley
