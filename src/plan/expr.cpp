#include "plan/expr.h"

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "plan/salts.h"

namespace galley {
namespace {

std::uint32_t unique_number() {
  static std::atomic<std::uint32_t> last = 0;
  return ++last;
}

ExprPtr make_call(FunctionPtr function, std::vector<ExprPtr> arguments, Span span, std::uint32_t salt) {
  const Effect effect = function->effect;
  Expr expr{.form = Expr::Form::call,
            .type = function->result,
            .span = std::move(span),
            .salt = salt,
            .may_fail = effect == Effect::may_fail || effect == Effect::mutates,
            .is_random = effect == Effect::random};
  require(arguments.size() + function->variadic >= function->parameters.size(), "a call lacks an argument");
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Expr& argument = *arguments[i];
    require(argument.type.kind == function->parameter(i).kind, "an argument is of the wrong kind");
    expr.type.nullable |= argument.type.nullable && !function->parameter(i).takes_null;
    expr.may_fail |= argument.may_fail;
    expr.is_random |= argument.is_random;

    expr.depth = std::max(expr.depth, argument.depth + 1);
    expr.size += argument.size;
  }
  if (is_lazy(function->meaning)) {
    const auto is_nullable = [](const ExprPtr& argument) { return argument->type.nullable; };
    expr.type.nullable = function->meaning == Meaning::fallback
                             ? std::ranges::all_of(arguments, is_nullable)
                             : std::any_of(arguments.end() - 2, arguments.end(), is_nullable);
  }
  if (expr.depth > max_expression_depth) {
    throw Error(Code::limit, "an expression is more than {} operations deep", max_expression_depth).at(expr.span);
  }
  expr.function = std::move(function);
  expr.arguments = std::move(arguments);
  return std::make_shared<const Expr>(std::move(expr));
}

}  // namespace

Column new_column(std::string name, Type type) { return {unique_number(), std::move(name), type}; }

ExprPtr constant(const Value& value) { return constant(value, kind_of(value.tag())); }

ExprPtr constant(const Value& value, Kind kind) { return constant(value, Type{kind}); }

ExprPtr constant(const Value& value, SqlType type) { return constant(value, Type::of(type)); }

ExprPtr constant(const Value& value, Type type) {
  type.nullable = value.is_null();
  return std::make_shared<const Expr>(Expr{.form = Expr::Form::constant, .type = type, .value = value});
}

ExprPtr reference(const Column& column) {
  return std::make_shared<const Expr>(Expr{.form = Expr::Form::column, .type = column.type, .column = column.id});
}

ExprPtr call(FunctionPtr function, std::vector<ExprPtr> arguments, Span span) {
  const std::uint32_t salt = function->effect == Effect::random ? new_salt() : 0;
  return make_call(std::move(function), std::move(arguments), std::move(span), salt);
}

ExprPtr with_arguments(const Expr& call, std::vector<ExprPtr> arguments) {
  const ExprPtr result = make_call(call.function, std::move(arguments), call.span, call.salt);
  // For SQL it follows from the arguments, which an outer join can make NULL.
  return call.type.nullable || call.type.sql ? result : never_null(result);
}

ExprPtr never_null(const ExprPtr& expr) {
  if (!expr->type.nullable) return expr;
  Expr copy = *expr;
  copy.type.nullable = false;
  return std::make_shared<const Expr>(std::move(copy));
}

ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& change) {
  std::vector<ExprPtr> arguments;
  arguments.reserve(expr->arguments.size());
  for (const ExprPtr& argument : expr->arguments) arguments.push_back(rewrite(argument, change));
  if (arguments == expr->arguments) return change(expr);
  return change(with_arguments(*expr, std::move(arguments)));
}

void add_columns_of(const Expr& expr, ColumnSet& columns) {
  if (expr.is_column()) columns.insert(expr.column);
  for (const ExprPtr& argument : expr.arguments) add_columns_of(*argument, columns);
}

}  // namespace galley
