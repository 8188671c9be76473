#pragma once

#include "plan/expr.h"

namespace galley {

/// An expression with the same values and errors, in forms that ranges can be read from. Its constants are computed,
/// and TDL's operators do not box or convert what their operands' types settle. It is not meant to be run.
ExprPtr plain_form(const ExprPtr& expr);

/// That of the function, or of SQL's twin of an operator of TDL. Unlike its twin, TDL's operator computes all its
/// operands, and a comparison is FALSE for NaN.
Meaning meaning_in_either_language(const Expr& expr);

}  // namespace galley
