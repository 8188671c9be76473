#pragma once

#include <array>
#include <optional>

#include "data/type.h"
#include "formats/powers_of_ten.h"

// Arithmetic on the digits of DECIMALs. Rounding is half up, which is away from zero.
namespace galley {

using UInt128 = unsigned __int128;

constexpr UInt128 magnitude_of(Int128 number) { return number < 0 ? -static_cast<UInt128>(number) : number; }
constexpr bool fits_int64(Int128 number) { return number == static_cast<std::int64_t>(number); }

constexpr bool fits_precision(Int128 digits, int precision) {
  return magnitude_of(digits) < static_cast<UInt128>(power_of_ten(precision));
}

enum class Rounding { half_up, half_even, toward_zero, floor, ceiling };

/// The divisor is not zero, and the quotient fits.
constexpr Int128 rounded_quotient(Int128 dividend, Int128 divisor, Rounding rounding = Rounding::half_up) {
  const UInt128 a = magnitude_of(dividend);
  const UInt128 b = magnitude_of(divisor);
  UInt128 quotient = (a | b) >> 64 == 0 ? static_cast<std::uint64_t>(a) / static_cast<std::uint64_t>(b) : a / b;
  const UInt128 rest = a - quotient * b;
  const bool negative = (dividend < 0) != (divisor < 0);
  if (rounding == Rounding::half_up) {
    quotient += rest >= b - rest;
  } else if (rounding == Rounding::half_even) {
    quotient += rest + (quotient & 1) > b - rest;
  } else if (rounding != Rounding::toward_zero) {
    quotient += rest != 0 && negative == (rounding == Rounding::floor);
  }
  return static_cast<Int128>(negative ? -quotient : quotient);
}

/// 256 bits, for what lies between two DECIMALs and their result.
class Int256 {
 public:
  static Int256 product(Int128 a, Int128 b);
  Int256 operator+(Int256 other) const;

  /// Half up, or else toward zero. Nothing if it has more than 38 digits. The divisor is not zero.
  std::optional<Int128> divided_by(Int128 divisor, bool rounds = true) const;
  /// It has the sign of this number.
  Int128 remainder(Int128 divisor) const;

 private:
  Int256(UInt128 high, UInt128 low) : high_(high), low_(low) {}
  bool is_negative() const { return high_ >> 127 != 0; }
  Int256 negated_if(bool negates) const;

  UInt128 high_;
  UInt128 low_;
};

/// `dividend * 10^exponent / divisor`, rounded. Nothing if it has more than 38 digits. The exponent is from 0 to 76,
/// and the divisor is not zero. An average is `scaled_quotient(sum, scale of the result - scale of the sum, count)`.
std::optional<Int128> scaled_quotient(Int128 dividend, int exponent, Int128 divisor);

/// The general case of `decimal_to_double`, and the same for a FLOAT.
double long_decimal_to_double(Int128 digits, int scale);
double decimal_to_float(Int128 digits, int scale);

/// The nearest double.
inline double decimal_to_double(Int128 digits, int scale) {
  // If both are exact as doubles, their quotient is rounded correctly.
  if (magnitude_of(digits) >> 53 != 0 || scale > SqlType::max_int64_precision) {
    return long_decimal_to_double(digits, scale);
  }
  return static_cast<double>(static_cast<std::int64_t>(digits)) /
         static_cast<double>(static_cast<std::int64_t>(power_of_ten(scale)));
}

/// The number that the double prints as, rounded to the scale. Nothing if it does not fit, or is none.
std::optional<Int128> double_to_decimal(double value, int precision, int scale);

/// `digits * 10^exponent`.
struct Scientific {
  std::int64_t digits;
  int exponent;
};

/// The fewest digits that read back as a finite double.
Scientific shortest_digits(double value);

/// The type that an argument is cast to where a function takes any DECIMAL.
SqlType as_any_decimal(SqlType type);

/// The type of a result that would need so many digits. Beyond 38, those after the point give way, down to six.
SqlType adjusted_decimal(int precision, int scale);

}  // namespace galley
