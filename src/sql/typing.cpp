#include "sql/typing.h"

#include <algorithm>

#include "base/error.h"
#include "eval/evaluator.h"
#include "formats/sql_text.h"
#include "functions/sql_casts.h"
#include "functions/sql_logic.h"
#include "plan/builder.h"
#include "spi/sql_coercion.h"

namespace galley::sql {
namespace {

using Id = SqlType::Id;

bool holds_map(SqlType type) {
  return type.is(Id::map) || std::ranges::any_of(type.members(), holds_map, &SqlType::Member::type);
}

/// Structs are compared field by field, whatever the fields are called.
SqlType with_names_of(SqlType model, SqlType type) {
  if (model.id() != type.id() || model.members().size() != type.members().size()) return type;
  if (type.is(Id::array)) return SqlType::array(with_names_of(model.element(), type.element()));
  if (!type.is(Id::structure)) return type;
  std::vector<SqlType::Member> fields(std::from_range, model.members());
  for (std::size_t i = 0; i < fields.size(); ++i)
    fields[i].type = with_names_of(fields[i].type, type.members()[i].type);
  return SqlType::structure(std::move(fields));
}

SqlType as_shortest_decimal(const Term& integer) {
  const std::string text = sql_text(integer.value->value, integer.type());
  return SqlType::decimal(static_cast<int>(text.size()) - text.starts_with('-'), 0);
}

}  // namespace

ExprPtr folded(const ExprPtr& expr) {
  const auto is_constant = [](const ExprPtr& argument) { return argument->is_constant(); };
  if (!expr->is_call() || expr->is_random || !std::ranges::all_of(expr->arguments, is_constant)) return expr;
  try {
    return constant(evaluate(expr), expr->type);
  } catch (const Error& error) {
    if (error.code() == Code::cancelled) throw;
    return expr;
  }
}

ExprPtr null_of(SqlType type) { return constant(Value(), type); }

ExprPtr cast(const ExprPtr& value, SqlType type, const Span& span, bool gives_null) {
  const SqlType from = value->type.sql;
  if (from == type) return value;
  FunctionPtr function = kernels::sql_cast(from, type, gives_null);
  if (!function) throw Error(Code::script, "cannot cast {} to {}", from.name(), type.name()).at(span);
  return folded(call(std::move(function), {value}, span));
}

SqlType unified_type(std::span<const SqlType> types, std::string_view what) {
  if (const std::optional<SqlType> type = common_type(types)) return *type;
  std::vector<SqlType> seen;
  std::string names;
  for (const SqlType type : types) {
    if (type.is(Id::null) || std::ranges::contains(seen, type)) continue;
    names += (seen.empty() ? "" : " and ") + type.name();
    seen.push_back(type);
  }
  throw Error(Code::script, "{} have no common type: {}", what, names).hint("CAST one of them");
}

void unify(std::span<ExprPtr> values, std::string_view what, const Span& span) {
  std::vector<SqlType> types;
  for (const ExprPtr& value : values) types.push_back(value->type.sql);
  const SqlType type = unified_type(types, what);
  for (ExprPtr& value : values) value = cast(value, type, span);
}

ExprPtr as_condition(const ExprPtr& value, std::string_view what, const Span& span) {
  const SqlType type = value->type.sql;
  if (!type.is(Id::boolean) && !type.is(Id::null)) {
    throw Error(Code::script, "{} needs a BOOLEAN, not {}", what, type.name()).at(span);
  }
  return cast(value, Id::boolean, span);
}

void check_comparable(SqlType type, std::string_view use, const Span& span) {
  if (holds_map(type)) throw Error(Code::script, "cannot {} {}: a MAP has no order", use, type.name()).at(span);
}

std::vector<ExprPtr> comparable(std::span<const Term> terms, const Span& span) {
  const bool has_decimal = std::ranges::any_of(terms, [](const Term& term) { return term.type().is(Id::decimal); });
  std::vector<SqlType> types;
  for (const Term& term : terms) {
    const bool shrinks = has_decimal && term.is_literal && term.type().is_integral();
    types.push_back(shrinks ? as_shortest_decimal(term) : with_names_of(terms[0].type(), term.type()));
  }
  const SqlType type = unified_type(types, "the values to compare");
  check_comparable(type, "compare", span);
  std::vector<ExprPtr> values;
  for (const Term& term : terms) values.push_back(cast(term.value, type, span));
  return values;
}

ExprPtr compared(Meaning meaning, const Term& a, const Term& b, const Span& span) {
  const std::vector<ExprPtr> operands = comparable(std::array{a, b}, span);
  return folded(compare(meaning, operands[0], operands[1]));
}

ExprPtr choice(const ExprPtr& condition, const ExprPtr& value, const ExprPtr& otherwise) {
  return folded(call(kernels::sql_if(value->type.sql), {condition, value, otherwise}));
}

ExprPtr first_not_null(std::span<const ExprPtr> values) {
  if (values.size() == 1) return values[0];
  const std::size_t half = values.size() / 2;
  return folded(call(kernels::sql_coalesce(values[0]->type.sql),
                     {first_not_null(values.first(half)), first_not_null(values.subspan(half))}));
}

bool must_not_repeat(const ExprPtr& value) {
  // Small ones are better written out, where the optimizer sees into them. But copies of copies grow exponentially.
  constexpr std::uint64_t largest_repeated = 200;
  return value->is_random || value->size > largest_repeated;
}

}  // namespace galley::sql
