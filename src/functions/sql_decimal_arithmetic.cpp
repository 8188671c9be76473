#include <algorithm>

#include "functions/decimal.h"
#include "functions/sql_arithmetic.h"
#include "spi/sql_coercion.h"

namespace galley::kernels {
namespace {

constexpr int max_precision = SqlType::max_precision;

int whole_digits(SqlType type) { return type.precision() - type.scale(); }

SqlType operand_type(const SqlArgument& operand) {
  // Spark makes an exception of a TINYINT literal.
  const bool is_narrowed = operand.is_literal && operand.type.is_integral() && !operand.type.is(SqlType::Id::tinyint);
  if (!is_narrowed || !operand.constant) return as_decimal(operand.type);
  int precision = 1;
  while (!fits_precision(operand.constant->as_long(), precision)) ++precision;
  return SqlType::decimal(precision, 0);
}

/// Calls `visitor.operator()<Left, Right, Result>()` for the cells of an operation on DECIMALs.
Signature visit_operation(const Operation& operation, auto&& visitor) {
  return visit_decimal(operation.parameters[0], [&]<class Left>() {
    return visit_decimal(operation.parameters[1], [&]<class Right>() {
      return visit_decimal(operation.result,
                           [&]<class Result>() { return visitor.template operator()<Left, Right, Result>(); });
    });
  });
}

/// For code that works in 128 bits whatever the cells are. It gives nothing or any number, which is then checked.
Signature widely(const Operation& operation, auto code) {
  return visit_operation(operation, [&]<class Left, class Right, class Result>() {
    return signature_of(operation, [code, allowed = Bounds(operation.result)](Left a, Right b) {
      return allowed.checked<Result>(code(a, b));
    });
  });
}

/// What brings two operands to the greater of their scales. One of the factors is 1.
struct Alignment {
  Alignment(SqlType a, SqlType b)
      : scale(std::max(a.scale(), b.scale())),
        left(power_of_ten(scale - a.scale())),
        right(power_of_ten(scale - b.scale())) {}

  int scale;
  Int128 left;
  Int128 right;
};

/// The result's type has room for every sum, so its cells are at least as wide as the operands'.
template <int sign>
Signature exact_sum(const Operation& operation, Alignment factors) {
  return visit_operation(operation, [&]<class Left, class Right, class Result>() -> Signature {
    if constexpr (sizeof(Result) < std::max(sizeof(Left), sizeof(Right))) {
      std::unreachable();
    } else if (factors.left == factors.right) {
      return signature_of(operation, [](Left a, Right b) -> Result { return Result{a} + sign * Result{b}; });
    } else {
      const auto left = static_cast<Result>(factors.left);
      const auto right = static_cast<Result>(sign * factors.right);
      return signature_of(operation, [left, right](Left a, Right b) -> Result { return a * left + b * right; });
    }
  });
}

Signature sum(const ArithmeticCall& call, SqlType a, SqlType b) {
  const int scale = std::max(a.scale(), b.scale());
  const int precision = std::max(whole_digits(a), whole_digits(b)) + scale + 1;
  const SqlType result = adjusted_decimal(precision, scale);
  if (precision <= max_precision) {
    // A constant gets its zeros once, by its cast.
    if (call.left.constant) a = SqlType::decimal(whole_digits(a) + scale, scale);
    if (call.right.constant) b = SqlType::decimal(whole_digits(b) + scale, scale);
    const Operation operation = call.operation(a, b, result).certain();
    return call.op == Operator::add ? exact_sum<1>(operation, {a, b}) : exact_sum<-1>(operation, {a, b});
  }
  Alignment factors(a, b);
  if (call.op == Operator::subtract) factors.right = -factors.right;
  const Int128 divisor = power_of_ten(scale - result.scale());
  return widely(call.operation(a, b, result), [factors, divisor](Int128 x, Int128 y) -> std::optional<Int128> {
    Int128 left = 0;
    Int128 right = 0;
    if (__builtin_mul_overflow(x, factors.left, &left) || __builtin_mul_overflow(y, factors.right, &right) ||
        __builtin_add_overflow(left, right, &left)) [[unlikely]] {
      return (Int256::product(x, factors.left) + Int256::product(y, factors.right)).divided_by(divisor);
    }
    return divisor == 1 ? left : rounded_quotient(left, divisor);
  });
}

/// The product without its last digits, of which at most 39 are dropped.
std::optional<Int128> rounded_product(Int128 a, Int128 b, int dropped) {
  if (Int128 product = 0; dropped <= max_precision && !__builtin_mul_overflow(a, b, &product)) {
    if (dropped > 0) product = rounded_quotient(product, power_of_ten(dropped));
    return fits_precision(product, max_precision) ? std::optional(product) : std::nullopt;
  }
  if (dropped <= max_precision) return Int256::product(a, b).divided_by(power_of_ten(dropped));
  return Int256::product(a, b).divided_by(power_of_ten(max_precision), false).transform([](Int128 digits) {
    return rounded_quotient(digits, 10);
  });
}

Signature product(const ArithmeticCall& call, SqlType a, SqlType b) {
  const int scale = a.scale() + b.scale();
  const SqlType result = adjusted_decimal(a.precision() + b.precision() + 1, scale);
  const Operation general = call.operation(a, b, result);
  const int dropped = scale - result.scale();
  const bool always_fits = whole_digits(a) + whole_digits(b) + (dropped > 0) <= whole_digits(result);
  const Operation operation = always_fits ? general.certain() : general;
  return visit_operation(operation, [&]<class Left, class Right, class Result>() -> Signature {
    if constexpr (sizeof(Result) < std::max(sizeof(Left), sizeof(Right))) {
      std::unreachable();
    } else {
      if constexpr (std::is_same_v<Result, Int128>) {
        if (dropped > 0) {
          return signature_of(operation, [dropped](Left x, Right y) { return rounded_product(x, y, dropped); });
        }
        if (!always_fits) {
          return signature_of(operation, [](Left x, Right y) -> std::optional<Int128> {
            // The product of two 64-bit numbers is below 2^126, which has 38 digits.
            if (!fits_int64(x) || !fits_int64(y)) [[unlikely]] {
              return rounded_product(x, y, 0);
            }
            return Int128{static_cast<std::int64_t>(x)} * static_cast<std::int64_t>(y);
          });
        }
      }
      return signature_of(operation, [](Left x, Right y) -> Result { return Result{x} * y; });
    }
  });
}

Signature fraction(const ArithmeticCall& call, SqlType a, SqlType b) {
  const int scale = std::max(6, a.scale() + b.precision() + 1);
  const int whole = whole_digits(a) + b.scale();
  const SqlType result = adjusted_decimal(whole + scale, scale);
  // It is never negative: the result keeps at least as many digits after the point as 38 less those before it.
  const int exponent = result.scale() - a.scale() + b.scale();
  return widely(whole <= whole_digits(result) ? call.division(a, b, result) : call.operation(a, b, result),
                [exponent](Int128 x, Int128 y) { return y == 0 ? std::nullopt : scaled_quotient(x, exponent, y); });
}

Signature whole_quotient(const ArithmeticCall& call, SqlType a, SqlType b) {
  return widely(call.operation(a, b, SqlType::Id::bigint),
                [factors = Alignment(a, b)](Int128 x, Int128 y) -> std::optional<Int128> {
                  if (y == 0) return std::nullopt;
                  if (__builtin_mul_overflow(y, factors.right, &y)) return 0;
                  return Int256::product(x, factors.left).divided_by(y, false);
                });
}

Signature remainder(const ArithmeticCall& call, SqlType a, SqlType b) {
  const Alignment factors(a, b);
  const SqlType result = SqlType::decimal(std::min(whole_digits(a), whole_digits(b)) + factors.scale, factors.scale);
  const bool is_positive = call.op == Operator::positive_remainder;
  return widely(is_positive ? call.operation(a, b, result) : call.division(a, b, result),
                [factors, is_positive](Int128 x, Int128 y) -> std::optional<Int128> {
                  if (y == 0) return std::nullopt;
                  Int128 divisor = 0;
                  const bool exceeds_all = __builtin_mul_overflow(y, factors.right, &divisor);
                  const Int128 rest = exceeds_all ? x : Int256::product(x, factors.left).remainder(divisor);
                  if (!is_positive || rest >= 0 || y < 0) return rest;
                  return (Int256::product(y, factors.right) + Int256::product(rest, 1)).divided_by(1);
                });
}

}  // namespace

Signature decimal_arithmetic(const ArithmeticCall& call) {
  const SqlType a = operand_type(call.left);
  const SqlType b = operand_type(call.right);
  switch (call.op) {
    case Operator::add:
    case Operator::subtract:
      return sum(call, a, b);
    case Operator::multiply:
      return product(call, a, b);
    case Operator::divide:
      return fraction(call, a, b);
    case Operator::quotient:
      return whole_quotient(call, a, b);
    default:
      return remainder(call, a, b);
  }
}

}  // namespace galley::kernels
