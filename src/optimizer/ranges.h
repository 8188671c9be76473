#pragma once

#include <map>

#include "plan/builder.h"

namespace galley {

/// Some rows, told by the values that each of their columns can have. A column that is not named can have any.
struct Ranges {
  std::map<ColumnId, ValueSet> columns;
  /// Whether every row with such values is one of them. Otherwise the ranges only cover them.
  bool is_exact = true;
  /// No row at all. It need not show in any column.
  bool is_empty = false;

  static Ranges of(ColumnId column, ValueSet values);
  static Ranges none() { return {.is_empty = true}; }
  static Ranges unknown() { return {.is_exact = false}; }

  static Ranges in_all(std::vector<Ranges> parts);
  static Ranges in_any(std::vector<Ranges> parts);
};

/// The rows for which an expression of either language has one of these values, and those for which it fails. So to
/// skip the others hides none of its errors, but for those in a side of a comparison of which only the bounds are used.
/// The ranges of what can fail are never exact.
Ranges ranges_where(const ExprPtr& expr, const ValueSet& values);

/// The same for a condition that is TRUE.
Ranges ranges_of(const ExprPtr& condition);

/// For estimates: without the rows for which it fails.
Ranges ranges_that_pass(const ExprPtr& condition);

}  // namespace galley
