#pragma once

#include "translate/digits.h"
#include "translate/forms.h"

// What arithmetic and the casts of numbers share: constants, ranges, and what becomes of an overflow.
namespace galley::translate {

/// Of a constant number other than NULL, as the nearest DOUBLE.
std::optional<double> constant_real(const Value& number);
/// Of a constant integer or DECIMAL other than NULL, in the scale of its type.
std::optional<Digits> constant_digits(const Value& number);

/// An integer or a BOOLEAN. It keeps as many of the low bits as the type has.
Value whole_literal(std::int64_t number, const Type& type);
/// A FLOAT or a DOUBLE. Its `text` may also be `inf`, `-inf` or `nan`.
Value real_literal(double number, const Type& type);
/// Rounded to the type, or cut with DECIMAL_V2 off. One that does not fit is a `failed_decimal`.
Value decimal_literal(const Context& context, const Digits& number, const Type& type);

/// The constant, written as the expression that computes it.
Value written_as(Value constant, Value expression);

/// Rejects the statement. With DECIMAL_V2 off the result is NULL instead.
Value failed_decimal(const Context& context, const Type& type, std::string_view reason);
/// For a DECIMAL that may overflow: warns or refuses, unless the target then does what Impala does.
void allow_decimal_overflow(Context& context);

/// The greatest absolute value.
long double magnitude(const Range& range);
/// Whether one DECIMAL has all digits of two integers or DECIMALs.
bool share_a_decimal(const Value& a, const Value& b);
/// Spark 4 rounds a DECIMAL to 34 digits when it changes the sign.
bool loses_digits_with_sign(const Context& context, const Value& number);
/// The part that the type has, or all of the type if there is none.
Range clamped(const Range& range, const Type& type);
/// Of `+`, `-`, `*` or `/`, computed in `Number`.
template <class Number>
Number calculated(std::string_view operation, Number a, Number b) {
  return operation == "+" ? a + b : operation == "-" ? a - b : operation == "*" ? a * b : a / b;
}
/// Of `+`, `-`, `*`, `%`, or `/` by what is not zero, on finite numbers.
Range range_of(std::string_view operation, const Range& a, const Range& b);

/// The divisor, but NULL in place of a zero that would be an error on the target.
Value harmless_divisor(const Context& context, Value divisor);

/// The part of `arithmetic` whose result is a DECIMAL.
Value decimal_arithmetic(Context& context, std::string_view operation, Value left, Value right);

}  // namespace galley::translate
