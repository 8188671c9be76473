#include "base/error.h"
#include "sql/grammar.h"
#include "translate/collections.h"
#include "translate/function.h"
#include "translate/operators.h"
#include "translate/queries.h"

// Subqueries in expressions.
namespace galley::translate {
namespace {

using sql::Expr;
using Form = Expr::Form;

constexpr std::string_view needs_aggregate = "a correlated subquery that is used as a value needs an aggregate";

Value only_column(const Context& context, std::span<const Column> columns,
                  const std::optional<Type>& unknown_star = {}) {
  if (unknown_star) return {{}, *unknown_star};
  if (columns.size() != 1) context.reject(formatted("this subquery must have one column, and has {}", columns.size()));
  return columns[0].value;
}

bool aggregates_rows(const sql::Query& query) {
  const auto* const select = std::get_if<sql::Select>(&query.body);
  const auto aggregates = [](const Expr& part) {
    return part.form == Form::call && !(part.clauses && part.clauses->over) && is_aggregate(part.text);
  };
  return select && std::ranges::any_of(select->items, [&](const Expr& item) { return any_part(item, aggregates); });
}

bool is_one_group(const sql::Query& query) {
  if (!aggregates_rows(query)) return false;
  const auto& select = std::get<sql::Select>(query.body);
  return select.group_by.empty() && !select.having && !query.offset;
}

bool has_window(const Expr& expr) {
  return any_part(expr, [](const Expr& part) { return part.clauses && part.clauses->over; });
}

/// It changes nothing where one row is enough, and Spark does not take it in a correlated subquery.
void drop_limit(sql::Query& query) {
  query.limit.reset();
  query.order_by.clear();
}

Value exists(Context& context, const sql::Query& written, sql::Query query, bool is_correlated) {
  if (is_correlated && !written.offset) {
    if (query.limit && query.limit->text == "0") return truth(false);
    if (is_one_group(written)) {
      context.remark("the subquery of an aggregate always has a row");
      return truth(true);
    }
    drop_limit(query);
    if (auto* const select = std::get_if<sql::Select>(&query.body)) {
      std::ranges::replace_if(select->items, has_window, literal(1).expr);
      if (context.target.is_4() && select->having && select->group_by.empty()) {
        context.remark("in Impala there is no group unless a row matches");
        add_condition(select->having, spark(Kind::boolean, "count(*) > 0").expr);
      }
    }
  }
  return Value({.form = Form::exists, .query = std::move(query)}, Kind::boolean).never_null();
}

Value scalar_subquery(const Context& context, const sql::Query& written, Result result, bool is_correlated) {
  Value value = only_column(context, result.columns, result.unknown_star);
  if (is_correlated) {
    if (!aggregates_rows(written)) context.reject(needs_aggregate);
    if (result.query.limit && result.query.limit->text == "0") return null_of(value.type);
    if (is_one_group(written)) drop_limit(result.query);
  }
  value.expr = {.form = Form::subquery, .query = std::move(result.query)};
  value.may_be_null = true;
  return value;
}

Value is_in_query(Context& context, Value subject, Result result) {
  // Spark would take VALUES for a function.
  if (std::holds_alternative<sql::Values>(result.query.body)) enclose(context, result);
  Value column = only_column(context, result.columns, result.unknown_star);
  column.expr = name_expr({{"c"}});
  const Value plain_subject = proofs_of(subject);
  std::vector<Value> sides = comparable(context, std::move(subject), std::move(column));
  if (sides[0].may_be_nan && sides[1].may_be_nan)
    context.warn("IN", "a NaN is found in a subquery that has one, which in Impala it is not");
  if (sides[1].expr.form != Form::name) {
    rewrite_columns(context, result, [&](std::size_t, Value value) {
      return std::move(comparable(context, plain_subject, std::move(value))[1]);
    });
  }
  Expr test = sql::around(std::move(sides[0].expr), Form::in_query);
  test.query = std::move(result.query);
  return {std::move(test), Kind::boolean};
}

Value over_elements(Scope& scope, const Expr& expr, const Elements& elements) {
  Context& context = scope.context;
  if (expr.form == Form::exists) return any_element(elements);
  Value column = only_column(context, elements.source.columns);
  if (expr.form == Form::subquery) {
    if (!elements.is_one_row) context.reject(needs_aggregate);
    column.expr = field_of(context, spark(Kind::unknown, "$1[0]", Value(elements.array, Kind::unknown)),
                           elements.source.columns[0].path[0])
                      .expr;
    return column;
  }
  column = elements.source.qualified(elements.source.columns[0]);
  const Value test = compare(context, "=", translate_expression(scope, expr.args[0]), std::move(column));
  return {mapped("exists", elements, test.expr), Kind::boolean};
}

}  // namespace

Value translate_subquery(Scope& scope, const Expr& expr) {
  Context& context = scope.context;
  if (const std::optional<Elements> elements = select_from_collection(scope, *expr.query, "e"))
    return over_elements(scope, expr, *elements);
  Scope border = scope.inner();
  Result result = translate_query(border, *expr.query, Naming::none);
  context.offset = expr.span.begin;
  if (expr.form == Form::exists) return exists(context, *expr.query, std::move(result.query), border.is_correlated);
  if (expr.form == Form::subquery)
    return scalar_subquery(context, *expr.query, std::move(result), border.is_correlated);
  if (border.is_correlated && expr.query->limit) context.reject("a correlated subquery after IN takes no LIMIT");
  Value subject = translate_expression(scope, expr.args[0]);
  context.offset = expr.span.begin;
  if (!subject.is_null) return is_in_query(context, std::move(subject), std::move(result));
  context.remark("NULL is not in a subquery that has no rows");
  return spark(Kind::boolean, "$1 AND NULL",
               exists(context, *expr.query, std::move(result.query), border.is_correlated));
}

}  // namespace galley::translate
