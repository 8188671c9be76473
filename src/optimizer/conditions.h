#pragma once

#include <algorithm>

#include "plan/builder.h"

// What the rules need to know of expressions. While they run, the conjuncts of a Filter or a Join count as tests in
// turn: each sees only the rows for which those before it were TRUE.
namespace galley {

/// Whether it is sound to compute it for any row, at any time.
inline bool is_safe(const ExprPtr& expr) { return !expr->may_fail && !expr->is_random; }

/// The tests of a Filter. TDL's AND does not short-circuit, so it is taken apart only if no part can fail.
Conditions tests_of(const op::Filter& filter);

/// Takes out the conditions that `wanted` accepts. Both lists keep their order.
Conditions take_if(Conditions& conditions, const std::function<bool(const ExprPtr&)>& wanted);

/// Takes out the safe conditions that read only these columns.
Conditions take_testable(Conditions& conditions, const ColumnSet& columns);

/// Adds a condition, unless it is there.
void add_new(Conditions& conditions, const ExprPtr& condition);

/// Null for none.
inline ExprPtr as_join_condition(const Conditions& conditions) {
  return conditions.empty() ? nullptr : all_of(conditions);
}

/// FALSE where the condition is NULL.
ExprPtr two_valued(const ExprPtr& condition);

/// The value where the condition is TRUE, and else NULL without computing it.
ExprPtr only_if(const ExprPtr& condition, const ExprPtr& value);

/// Whether the condition cannot be TRUE when all these columns are NULL.
bool rejects_nulls(const Expr& condition, const ColumnSet& columns);

/// A safe condition on just these columns that follows from an OR. Null if there is none.
ExprPtr implied_for(const ExprPtr& disjunction, const ColumnSet& columns);

/// For an equality that can fail only by overflow in `+`, `-` and `*` of integers or days, the same with arithmetic
/// that wraps. It is safe, and TRUE wherever the two sides are equal as numbers. Null for any other condition.
ExprPtr wrapping_twin(const Expr& equality);

/// An expression of SQL in a plainer form that gives the same values, or the same object if there is none.
ExprPtr simplified(const ExprPtr& expr);

/// The comparison that holds with the operands exchanged, and the one that holds when this is FALSE.
Meaning mirrored(Meaning comparison);
Meaning opposite(Meaning comparison);

/// An equality of something from one side with something from the other.
struct Equality {
  ExprPtr left, right;
  bool nulls_match;
};
std::optional<Equality> as_equality(const Expr& condition, const ColumnSet& left, const ColumnSet& right);

}  // namespace galley
