#include "base/error.h"
#include "eval/evaluator.h"
#include "optimizer/conditions.h"
#include "optimizer/spatial_calls.h"

namespace galley {
namespace {

bool is_boolean(const Expr& expr, bool value) {
  return expr.is_constant() && !expr.value.is_null() && expr.value.as_bool() == value;
}

ExprPtr folded(const ExprPtr& expr) {
  try {
    return constant(evaluate(expr), expr->type);
  } catch (const Error&) {
    // It must fail only if a row gets this far.
    return expr;
  }
}

ExprPtr negated(const ExprPtr& condition) {
  const Conditions& parts = condition->arguments;
  if (condition->means(Meaning::negation)) return parts[0];
  if (is_comparison(condition->meaning())) return compare(opposite(condition->meaning()), parts[0], parts[1]);
  if (condition->means(Meaning::disjunction)) return all_of({negation(parts[0]), negation(parts[1])});
  if (condition->means(Meaning::conjunction)) return any_of({negation(parts[0]), negation(parts[1])});
  return nullptr;
}

/// `(a AND b) OR (a AND c)` is `a AND (b OR c)`, and `a` is often the key of a join.
ExprPtr factored(const ExprPtr& disjunction) {
  Conditions left = conjuncts_of(disjunction->arguments[0]);
  Conditions right = conjuncts_of(disjunction->arguments[1]);
  Conditions common = take_if(left, [&](const ExprPtr& part) {
    return is_safe(part) && std::erase_if(right, [&](const ExprPtr& other) { return same_expression(*part, *other); });
  });
  if (common.empty()) return disjunction;
  if (!left.empty() && !right.empty()) common.push_back(any_of({all_of(left), all_of(right)}));
  return all_of(common);
}

ExprPtr simplified_connective(const ExprPtr& expr) {
  const bool deciding = expr->means(Meaning::disjunction);
  for (const bool second : {false, true}) {
    if (is_boolean(*expr->arguments[second], deciding)) return sql_boolean(deciding);
    if (is_boolean(*expr->arguments[second], !deciding)) return expr->arguments[!second];
  }
  return deciding ? factored(expr) : expr;
}

/// The arguments are simplified already.
ExprPtr simplified_call(const ExprPtr& expr) {
  if (!expr->is_call() || !expr->type.sql) return expr;
  const Conditions& arguments = expr->arguments;
  if (!expr->is_random && std::ranges::all_of(arguments, &Expr::is_constant)) return folded(expr);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_null = arguments[i]->is_constant() && arguments[i]->value.is_null();
    if (is_null && !expr->function->parameter(i).takes_null) return constant(Value(), expr->type);
  }
  if (const ExprPtr lowered = in_coordinates(*expr)) return simplified(lowered);
  switch (expr->meaning()) {
    case Meaning::conjunction:
    case Meaning::disjunction:
      return simplified_connective(expr);
    case Meaning::negation: {
      const ExprPtr pushed = negated(arguments[0]);
      return pushed ? simplified(pushed) : expr;
    }
    case Meaning::equal:
      return arguments[0]->type.sql == SqlType::Id::boolean && arguments[1]->type.sql == SqlType::Id::boolean &&
                     is_boolean(*arguments[1], true)
                 ? arguments[0]
                 : expr;
    case Meaning::is_null:
      return !arguments[0]->type.nullable && !arguments[0]->may_fail ? sql_boolean(false) : expr;
    case Meaning::is_true:
      return arguments[0]->type.nullable ? expr : arguments[0];
    case Meaning::choice:
      return arguments[0]->is_constant() ? arguments[is_boolean(*arguments[0], true) ? 1 : 2] : expr;
    case Meaning::fallback:
      return !arguments[0]->type.nullable ? arguments[0] : arguments[0]->is_constant() ? arguments[1] : expr;
    default:
      return expr;
  }
}

}  // namespace

ExprPtr simplified(const ExprPtr& expr) { return rewrite(expr, simplified_call); }

}  // namespace galley
