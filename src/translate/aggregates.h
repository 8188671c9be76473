#pragma once

#include "translate/function.h"

namespace galley::translate {

/// No count is greater, which lets arithmetic on counts leave its guards out.
inline constexpr long double most_rows = 1e15L;

/// Spark's aggregate or window function, with the DISTINCT and the window of Impala's call.
Value over_rows(const Call& call, const Type& type, std::string_view name, std::vector<Operand> operands);

/// One that picks a value of the call's first argument, and so has its proofs but may be NULL. `more` follow that.
Value one_of_rows(const Call& call, std::string_view name, std::vector<Operand> more = {});

/// ndv().
Value estimated_count(Call& call);

}  // namespace galley::translate
