#include "optimizer/conditions.h"

#include "functions/operators.h"
#include "functions/sql_keys.h"
#include "functions/sql_logic.h"

namespace galley {
namespace {

void add_tests(const ExprPtr& condition, Conditions& tests) {
  if (!condition->calls(kernels::logical_and()) || !is_safe(condition)) return tests.push_back(condition);
  for (const ExprPtr& part : condition->arguments) add_tests(part, tests);
}

bool is_null_with(const Expr& expr, const ColumnSet& columns) {
  if (!expr.is_call()) return expr.is_column() ? columns.contains(expr.column) : expr.value.is_null();
  const auto is_null = [&](const ExprPtr& argument) { return is_null_with(*argument, columns); };
  if (expr.means(Meaning::choice)) return is_null(expr.arguments[1]) && is_null(expr.arguments[2]);
  if (is_lazy(expr.meaning())) return std::ranges::all_of(expr.arguments, is_null);
  for (std::size_t i = 0; i < expr.arguments.size(); ++i) {
    if (!expr.function->parameter(i).takes_null && is_null(expr.arguments[i])) return true;
  }
  return false;
}

ExprPtr wrapped(const ExprPtr& value) {
  if (is_safe(value)) return value;
  const auto counts = [&](const ExprPtr& part) {
    const SqlType type = part->type.sql;
    return type && (type.is_integral() || type.is(SqlType::Id::date)) && type.kind() == value->type.kind;
  };
  const std::string& called = value->function->name;
  const std::string name = called == "date_add" ? "+" : called == "date_sub" ? "-" : called;
  if (value->arguments.size() != 2 || (name != "+" && name != "-" && name != "*")) return nullptr;
  if (!counts(value) || !std::ranges::all_of(value->arguments, counts)) return nullptr;
  const ExprPtr a = wrapped(value->arguments[0]);
  const ExprPtr b = wrapped(value->arguments[1]);
  return a && b ? call(kernels::wrapping(name[0], value->type.sql), {a, b}) : nullptr;
}

}  // namespace

ExprPtr wrapping_twin(const Expr& equality) {
  if (!equality.means(Meaning::equal) || !equality.may_fail) return nullptr;
  const ExprPtr a = wrapped(equality.arguments[0]);
  const ExprPtr b = wrapped(equality.arguments[1]);
  return a && b ? compare(Meaning::equal, a, b) : nullptr;
}

Conditions tests_of(const op::Filter& filter) {
  Conditions tests;
  for (const ExprPtr& conjunct : conjuncts_of(filter.condition)) add_tests(conjunct, tests);
  return tests;
}

Conditions take_if(Conditions& conditions, const std::function<bool(const ExprPtr&)>& wanted) {
  Conditions taken;
  std::erase_if(conditions, [&](const ExprPtr& condition) {
    if (!wanted(condition)) return false;
    taken.push_back(condition);
    return true;
  });
  return taken;
}

Conditions take_testable(Conditions& conditions, const ColumnSet& columns) {
  return take_if(conditions, [&](const ExprPtr& test) { return is_safe(test) && reads_only(*test, columns); });
}

void add_new(Conditions& conditions, const ExprPtr& condition) {
  const auto is_same = [&](const ExprPtr& known) { return same_expression(*known, *condition); };
  if (std::ranges::none_of(conditions, is_same)) conditions.push_back(condition);
}

ExprPtr two_valued(const ExprPtr& condition) {
  return condition->type.nullable ? call(kernels::sql_is_true(), {condition}) : condition;
}

ExprPtr only_if(const ExprPtr& condition, const ExprPtr& value) {
  return call(kernels::sql_if(value->type.sql), {condition, value, constant(Value(), value->type)});
}

bool rejects_nulls(const Expr& condition, const ColumnSet& columns) {
  const auto rejects = [&](const ExprPtr& part) { return rejects_nulls(*part, columns); };
  if (condition.means(Meaning::disjunction)) return std::ranges::all_of(condition.arguments, rejects);
  if (condition.means(Meaning::conjunction) || condition.means(Meaning::is_true)) {
    return std::ranges::any_of(condition.arguments, rejects);
  }
  if (condition.means(Meaning::negation) && condition.arguments[0]->means(Meaning::is_null)) {
    return is_null_with(*condition.arguments[0]->arguments[0], columns);
  }
  return is_null_with(condition, columns);
}

ExprPtr implied_for(const ExprPtr& disjunction, const ColumnSet& columns) {
  if (!disjunction->means(Meaning::disjunction)) return nullptr;
  Conditions alternatives;
  for (const ExprPtr& alternative : disjuncts_of(disjunction)) {
    Conditions parts = conjuncts_of(alternative);
    const Conditions own = take_testable(parts, columns);
    if (own.empty()) return nullptr;
    add_new(alternatives, all_of(own));
  }
  return any_of(alternatives);
}

Meaning mirrored(Meaning comparison) {
  using enum Meaning;
  switch (comparison) {
    case less:
      return greater;
    case less_or_equal:
      return greater_or_equal;
    case greater:
      return less;
    case greater_or_equal:
      return less_or_equal;
    default:
      return comparison;
  }
}

Meaning opposite(Meaning comparison) {
  using enum Meaning;
  switch (comparison) {
    case equal:
      return not_equal;
    case not_equal:
      return equal;
    case less:
      return greater_or_equal;
    case less_or_equal:
      return greater;
    case greater:
      return less_or_equal;
    default:
      return less;
  }
}

std::optional<Equality> as_equality(const Expr& condition, const ColumnSet& left, const ColumnSet& right) {
  if ((!condition.means(Meaning::equal) && !condition.means(Meaning::same)) || condition.is_random) return std::nullopt;
  const auto is_of = [](const ExprPtr& half, const ColumnSet& side) {
    return reads_any(*half, side) && reads_only(*half, side);
  };
  for (const bool is_mirrored : {false, true}) {
    const ExprPtr& a = condition.arguments[is_mirrored];
    const ExprPtr& b = condition.arguments[!is_mirrored];
    if (is_of(a, left) && is_of(b, right)) return Equality{a, b, condition.means(Meaning::same)};
  }
  return std::nullopt;
}

}  // namespace galley
