#pragma once

#include "plan/expr.h"

// TDL's conversions, as typed expressions. What an operand's kind proves is settled here and costs nothing per row.
namespace galley {

inline bool is_null_constant(const ExprPtr& expr) { return expr->is_constant() && expr->value.is_null(); }

/// The same values in a kind that holds them all.
ExprPtr widened(const ExprPtr& value, Kind kind);

/// number(v), in some numeric kind: NULL if it is not a number.
ExprPtr as_number(const ExprPtr& value);
/// number(v) where it is an error not to have one. NULL stays NULL, unless `null_fails`.
ExprPtr as_required_number(const ExprPtr& value, bool null_fails, const Span& span);
/// A number in another numeric kind, as Java casts it.
ExprPtr cast_number(const ExprPtr& number, Kind kind);

/// The text, or NULL.
ExprPtr as_text(const ExprPtr& value);
/// The text, and `null` for NULL.
ExprPtr as_word(const ExprPtr& value);
/// truth(v), or NULL.
ExprPtr as_truth(const ExprPtr& value);

/// `value` unless it is NULL, else `fallback`.
ExprPtr or_else(const ExprPtr& value, const ExprPtr& fallback);
ExprPtr is_null_value(const ExprPtr& value);
ExprPtr is_not_null_value(const ExprPtr& value);
ExprPtr hash_of(const ExprPtr& value);

/// A call of a library function, with each argument converted as the kind of its parameter says.
ExprPtr call_converting(const FunctionPtr& function, std::vector<ExprPtr> arguments, const Span& span);

}  // namespace galley
