#pragma once

#include "plan/builder.h"

namespace galley {

/// A test of `covers_point` or `within_distance` between two inputs: the shape and the position, or the two positions,
/// each come from one of them.
struct SpatialCondition {
  static bool is_meant_by(const Expr& test) {
    return test.means(Meaning::covers_point) || test.means(Meaning::within_distance);
  }

  /// Nothing for any other test.
  static std::optional<SpatialCondition> of(const ExprPtr& test, const ColumnSet& left, const ColumnSet& right);

  /// Whether each argument is a column or a constant, as an index needs.
  bool is_plain() const;

  ExprPtr call;
  /// For each argument, whether the left input has it. A constant goes with the argument beside it.
  std::vector<bool> is_left;
};

/// A conjunct of a join's condition as a test that drops pairs. For a mark join, one that can be NULL is none.
ExprPtr as_test(const op::Join& join, const ExprPtr& conjunct);

/// The first conjunct that a spatial index could serve, and the others in their order.
struct IndexedCondition {
  SpatialCondition spatial;
  ExprPtr conjunct;
  Conditions others;
};
std::optional<IndexedCondition> indexed_condition(const op::Join& join, const Node& left, const Node& right);

}  // namespace galley
