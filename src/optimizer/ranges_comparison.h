#pragma once

#include "data/value_set.h"
#include "plan/expr.h"

namespace galley {

/// Some of the three values of a condition.
struct Outcomes {
  bool is_true = false, is_false = false, is_null = false;

  static Outcomes in(const ValueSet& values);
  ValueSet values() const;

  auto operator<=>(const Outcomes&) const = default;
};

/// Holds all values of an expression but NULL, by its constants and by what its functions promise.
Interval bounds_of(const Expr& expr);

inline bool is_bounded(const Interval& bounds) { return !bounds.low.is_null() || !bounds.high.is_null(); }

/// The values of x for which `x comparison other` can have such an outcome. If `other` is a constant, it does.
/// In TDL (`nan_is_unordered`) any comparison with NaN is FALSE.
ValueSet values_compared(Meaning comparison, const Expr& other, Outcomes wanted, bool nan_is_unordered);

}  // namespace galley
