#pragma once

#include "plan/expr.h"

namespace galley {

/// What is under the casts that widen a number, as for a join of an INT with a BIGINT. Its hash is another.
inline const Expr* with_same_order(const Expr& expr) {
  const bool is_lossless = expr.means(Meaning::widening) || expr.means(Meaning::relabel);
  const auto is_exact = [](SqlType type) { return type && type.is_numeric() && !type.is_floating(); };
  return is_lossless && is_exact(expr.type.sql) && is_exact(expr.arguments[0]->type.sql)
             ? with_same_order(*expr.arguments[0])
             : &expr;
}

}  // namespace galley
