#pragma once

#include "plan/expr.h"
#include "sql/syntax.h"

namespace galley::sql {

/// The constant for an expression of a form from `null` to `interval`.
ExprPtr bind_literal(const Expr& literal);

}  // namespace galley::sql
