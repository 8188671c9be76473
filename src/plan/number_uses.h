#pragma once

#include "functions/number_uses.h"
#include "plan/expr.h"

// Where a value that is not a number deserves a warning. TDL computes every operand, but a script that tests first, as
// in `kind = 'speed' AND reading > 5` or `reading * 1 IS NULL`, has made no mistake.
namespace galley {

inline bool is_number_use(const Expr& expr) { return expr.is_call() && kernels::is_number_use(*expr.function); }
bool has_number_use(const Expr& expr);

/// Whether it is the use of a constant that is not a number. To fold that would lose the warning.
bool uses_doubtful_constant(const Expr& expr);

/// Whether the uses within an argument count, in a row where the call's first argument has this value.
bool uses_count(const Expr& call, std::size_t argument, const Value& first);
/// The same for any row.
bool uses_always_count(const Expr& call, std::size_t argument);

}  // namespace galley
