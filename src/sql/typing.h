#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/expr.h"

// Builds typed expressions, with the conversions that SQL makes unasked. Calls of constants are folded.
namespace galley::sql {

/// An expression, with what its spelling tells a function that it is given to.
struct Term {
  ExprPtr value;
  /// As in `SqlArgument`.
  std::string name;
  bool is_literal = false;

  SqlType type() const { return value->type.sql; }
};

/// The value of a call of constants. If it fails the call stays, since it may never be reached.
ExprPtr folded(const ExprPtr& expr);

ExprPtr null_of(SqlType type);

/// CAST, or with `gives_null` TRY_CAST.
ExprPtr cast(const ExprPtr& value, SqlType type, const Span& span = {}, bool gives_null = false);

/// The type that all of `types` convert to. `what` names the values in the error.
SqlType unified_type(std::span<const SqlType> types, std::string_view what);
/// Casts the values to that type.
void unify(std::span<ExprPtr> values, std::string_view what, const Span& span);

/// The value as a BOOLEAN, which it must be unless it is a bare NULL.
ExprPtr as_condition(const ExprPtr& value, std::string_view what, const Span& span);

/// Refuses a type that has no order, and so no equality. `use` completes "cannot ...".
void check_comparable(SqlType type, std::string_view use, const Span& span);
/// The terms in one type that can be compared.
std::vector<ExprPtr> comparable(std::span<const Term> terms, const Span& span);
ExprPtr compared(Meaning meaning, const Term& a, const Term& b, const Span& span);

// The values of these two are of one type.
ExprPtr choice(const ExprPtr& condition, const ExprPtr& value, const ExprPtr& otherwise);
ExprPtr first_not_null(std::span<const ExprPtr> values);

/// Whether an expression must be computed once, however often its value is used.
bool must_not_repeat(const ExprPtr& value);

}  // namespace galley::sql
