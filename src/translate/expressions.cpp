#include <algorithm>

#include "base/error.h"
#include "sql/grammar.h"
#include "translate/collections.h"
#include "translate/conversions.h"
#include "translate/function.h"
#include "translate/nanoseconds.h"
#include "translate/operators.h"
#include "translate/queries.h"
#include "translate/sorting.h"

// The walk over an expression, from its operands up.
namespace galley::translate {
namespace {

using sql::Expr;
using Form = Expr::Form;

Value translate_operand(Scope& scope, const Expr& expr);

/// Afterwards findings are about `whole` again.
std::vector<Value> translate_all(Scope& scope, std::span<const Expr> operands, const Expr& whole) {
  std::vector<Value> values;
  values.reserve(operands.size());
  for (const Expr& operand : operands) values.push_back(translate_operand(scope, operand));
  scope.context.offset = whole.span.begin;
  return values;
}

Expr with_literals_as(Expr expr, const Type& type) {
  for (Expr& operand : expr.args) operand = with_literals_as(std::move(operand), type);
  if (expr.form != Form::number || !number_literal(expr.text).type.is(Kind::decimal)) return expr;
  expr = sql::around(std::move(expr), Form::cast, "CAST");
  expr.type = spark_name(type);
  return expr;
}

/// With DECIMAL_V2 off, arithmetic and comparisons read the literals of a constant DECIMAL as floating-point numbers,
/// unless it is a CAST or stands beside another DECIMAL.
std::vector<Value> translate_operands(Scope& scope, const Expr& whole) {
  std::vector<Value> values = translate_all(scope, whole.args, whole);
  const sql::Words operations{"+", "-", "*", "/", "%", "mod", "=", "<>", "<", "<=", ">", ">=", "<=>"};
  if (scope.context.options.decimal_v2 || values.size() != 2 || !std::ranges::contains(operations, whole.text))
    return values;
  const auto varies = [](const Expr& part) {
    return part.form == Form::name || part.query || is_random(part) ||
           (part.form == Form::call && is_aggregate(part.text));
  };
  const std::size_t side = values[0].type.is(Kind::decimal) ? 0 : 1;
  const Expr& operand = whole.args[side];
  const Type& other = values[1 - side].type;
  if (values[side].type.is(Kind::decimal) && (other.is_integer() || other.is_floating()) &&
      operand.form != Form::cast && !any_part(operand, varies)) {
    values[side] = translate_operand(scope, with_literals_as(operand, other.is_floating() ? other : Kind::float64));
    scope.context.offset = whole.span.begin;
  }
  return values;
}

Value with_interval(Scope& scope, const Expr& whole, const Expr& time, const Expr& interval, bool subtracts) {
  std::vector<Value> operands = values_of(translate_operand(scope, time), translate_operand(scope, interval.args[0]));
  scope.context.offset = whole.span.begin;
  return evaluating_once(scope.context, std::move(operands), [&](std::vector<Value>& both) {
    return settled(add_interval(scope.context, both[0], both[1], interval.args[1].text, subtracts));
  });
}

Value bars(Context& context, std::vector<Value> operands) {
  const auto typed =
      std::ranges::find_if(operands, [](const Value& operand) { return operand.type.kind > Kind::null; });
  if (typed != operands.end() && typed->type.is_text()) return call_function(context, "concat", std::move(operands));
  for (const Value& operand : operands) {
    if (typed == operands.end()) context.need(operand.type, "||");
  }
  return logic(context, "OR", std::move(operands));
}

Value test(Context& context, std::string_view words, Value subject) {
  subject =
      words == "IS NULL" ? without_nanoseconds(std::move(subject)) : condition(context, std::move(subject), words);
  const std::string operation(words == "IS UNKNOWN" ? "IS NULL" : words);
  return Value(sql::around(std::move(subject.expr), Form::operation, operation), Kind::boolean).never_null();
}

Value operate(Context& context, std::string_view operation, std::vector<Value> operands) {
  const auto is = [&](sql::Words words) { return std::ranges::contains(words, operation); };
  if (is({"AND", "OR", "NOT"})) return logic(context, operation, std::move(operands));
  if (is({"=", "<>", "<", "<=", ">", ">=", "<=>"}))
    return compare(context, operation, std::move(operands[0]), std::move(operands[1]));
  if (operation == "||") return bars(context, std::move(operands));
  if (operation == "BETWEEN") return between(context, std::move(operands));
  if (operation == "IN") return is_in(context, std::move(operands));
  if (operation == "IS DISTINCT FROM")
    return logic(context, "NOT", values_of(operate(context, "<=>", std::move(operands))));
  if (operation.starts_with("IS ")) return test(context, operation, std::move(operands[0]));
  return evaluating_once(context, std::move(operands), [&](std::vector<Value>& all) {
    if (all.size() == 1) return operation == "-" ? negated(context, all[0]) : complement(context, all[0]);
    return is({"LIKE", "ILIKE", "RLIKE", "IREGEXP"}) ? match(context, operation, all[0], all[1])
                                                     : arithmetic(context, operation, all[0], all[1]);
  });
}

Value translate_operation(Scope& scope, const Expr& expr) {
  if (expr.args.size() == 2 && (expr.text == "+" || expr.text == "-")) {
    if (expr.args[1].form == Form::interval)
      return with_interval(scope, expr, expr.args[0], expr.args[1], expr.text == "-");
    if (expr.args[0].form == Form::interval && expr.text == "+")
      return with_interval(scope, expr, expr.args[1], expr.args[0], false);
  }
  return operate(scope.context, expr.text, translate_operands(scope, expr));
}

Value translate_call(Scope& scope, const Expr& call) {
  const std::string& name = call.text;
  if (call.args.size() == 2 && call.args[1].form == Form::interval &&
      std::ranges::contains(sql::Words{"date_add", "adddate", "date_sub", "subdate"}, name)) {
    return with_interval(scope, call, call.args[0], call.args[1], name.contains("sub"));
  }
  if (name == "unnest" && call.args.size() == 1) return unnested_item(scope, call.args[0]);
  if ((name == "grouping" || name == "grouping_id") && !scope.has_grouping_sets) {
    return convert(scope.context, literal(0), name == "grouping" ? Kind::tinyint : Kind::bigint);
  }
  CallClauses clauses;
  std::optional<sql::WindowSpec> window;
  if (call.clauses) {
    if (call.clauses->over) window = translate_window(scope, *call.clauses->over);
    clauses = {call.clauses->distinct, call.clauses->ignore_nulls.value_or(false), window ? &*window : nullptr};
  }
  const bool counts_rows = name == "count" && call.args.size() == 1 && call.args[0].form == Form::star;
  std::vector<Value> args = counts_rows ? std::vector<Value>() : translate_operands(scope, call);
  const bool aggregates = !window && is_aggregate(name);
  scope.aggregates += aggregates ? 1 : 0;
  scope.windows += window ? 1 : 0;
  if (scope.elements && (aggregates || window)) return aggregate_elements(scope, name, std::move(args), clauses);
  return call_function(scope.context, name, std::move(args), clauses);
}

/// Impala reads a FORMAT as it is written, with escapes of its own.
std::string_view as_written(const Expr& format) {
  const Span& span = format.span;
  if (!span) return format.text;
  return std::string_view(span.source->text()).substr(span.begin + 1, span.end - span.begin - 2);
}

Value translate_cast(Scope& scope, const Expr& expr) {
  Context& context = scope.context;
  std::vector<Value> operands = translate_all(scope, expr.args, expr);
  const Type type = type_of(*expr.type);
  if (type.is_complex()) context.reject("there is no cast to an ARRAY, a MAP or a STRUCT");
  if (operands.size() == 1 || operands[0].is_null) return cast(context, std::move(operands[0]), type);
  const Type& from = operands[0].type;
  context.need(from, "CAST");
  if (!(from.is_text() && type.is_time()) && !(from.is_time() && type.is_text())) {
    context.reject("FORMAT is for a cast between a text and a TIMESTAMP or a DATE");
  }
  if (!operands[1].text) context.refuse("variable", "the FORMAT holds a variable", "give its value with --var");
  return evaluating_once(context, std::move(operands), [&](std::vector<Value>& both) {
    const Value value = both[0].type.is_text() ? convert(context, both[0], Kind::string) : both[0];
    return cast(context, settled(cast_with_format(context, value, in_spark(type), as_written(expr.args[1]))), type);
  });
}

Value translate_form(Scope& scope, const Expr& expr) {
  Context& context = scope.context;
  context.offset = expr.span.begin;
  switch (expr.form) {
    case Form::null:
      return null_of(Kind::null);
    case Form::boolean:
      return truth(expr.text == "true");
    case Form::number:
      return number_literal(expr.text);
    case Form::string:
      return expr.text.contains(sql::variable_start) ? Value(expr, Kind::string).never_null() : literal(expr.text);
    case Form::typed:
      return cast(context, translate_form(scope, {Form::string, expr.span, expr.text}), Kind::date);
    case Form::name:
      return scope.resolve(expr.names).value;
    case Form::operation:
      return translate_operation(scope, expr);
    case Form::call:
      return translate_call(scope, expr);
    case Form::cast:
      return translate_cast(scope, expr);
    case Form::case_when:
      return case_when(context, translate_all(scope, expr.args, expr));
    case Form::case_value:
      return case_value(context, translate_all(scope, expr.args, expr));
    case Form::subquery:
    case Form::exists:
    case Form::in_query:
      return translate_subquery(scope, expr);
    case Form::interval:
      context.reject("an INTERVAL can only be added to a time, or subtracted from one");
    default:
      context.reject(expr.form == Form::star ? "only count() takes a *" : "an alias cannot stand here");
  }
}

Value translate_operand(Scope& scope, const Expr& expr) {
  const int aggregates_before = scope.aggregates;
  Value value = translate_form(scope, expr);
  if (expr.form != Form::operation || value.type.is(Kind::timestamp)) choose_among_texts(value.expr);
  const bool is_constant = value.is_null || value.text || value.whole();
  if (is_constant && scope.aggregates > aggregates_before) scope.has_lost_aggregate = true;
  if (scope.has_grouping_sets && (!is_constant || expr.form == Form::name)) value.may_be_null = true;
  value.expr.span = {nullptr, expr.span.begin, expr.span.end};
  return value;
}

bool has_subquery_with_lambda(const Expr& expr) {
  return std::ranges::contains(expr.args, Form::lambda, &Expr::form) && has_subquery(expr);
}

}  // namespace

Value translate_expression(Scope& scope, const Expr& expr) {
  Value value = translate_operand(scope, expr);
  if (scope.context.target.is_4() && any_part(value.expr, has_subquery_with_lambda)) {
    scope.context.refuse("subquery in a lambda", "this expression needs a lambda, with which Spark 4 takes no subquery",
                         "compute the subquery in FROM");
  }
  if (value.whole()) value = without_nanoseconds(std::move(value));
  // A rewrite to which these digits do not matter, or that has folded them, leaves no such time.
  if (any_part(value.expr, is_fine_time)) {
    scope.context.refuse("nanoseconds", "this time may have nanoseconds, and Spark keeps only microseconds",
                         "cut it to six digits, or cast it to STRING");
  }
  return value;
}

Value translate_constant(Context& context, const Expr& expr) {
  Scope scope{context};
  return translate_expression(scope, expr);
}

}  // namespace galley::translate
