#pragma once

#include "functions/sql_operation.h"

// SQL's binary operators on numbers, times and intervals.
namespace galley::kernels {

/// From `divide` on, the right operand must not be zero.
enum class Operator { add, subtract, multiply, divide, quotient, remainder, positive_remainder };

/// An operator with its operands.
struct ArithmeticCall {
  Operator op;
  /// Whether it is the `try_` form, which gives NULL in place of an error.
  bool tries;
  const SqlArgument& left;
  const SqlArgument& right;

  /// For operands that are cast to these types.
  Operation operation(SqlType left_type, SqlType right_type, SqlType result) const;
  /// The same, for one that fails only if the right operand is zero, which a constant can rule out.
  Operation division(SqlType left_type, SqlType right_type, SqlType result) const;
};

/// Both operands are DECIMALs or integral.
Signature decimal_arithmetic(const ArithmeticCall& call);

/// An operand is a date, a timestamp or an interval.
std::optional<Signature> time_arithmetic(const ArithmeticCall& call);

/// On two integral types or two intervals of one sort, whose common type is `type`.
Signature whole_arithmetic(const ArithmeticCall& call, SqlType type);

}  // namespace galley::kernels
