#include "translate/queries.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/unicode.h"
#include "sql/grammar.h"
#include "translate/conversions.h"
#include "translate/sorting.h"

// WITH, VALUES and the set operators.
namespace galley::translate {
namespace {

using sql::Expr;
using sql::Query;
using Form = Expr::Form;

sql::CommonTable translate_common_table(Scope& scope, const sql::CommonTable& written) {
  Result result = translate_query(scope, *written.query, scope.naming);
  scope.context.offset = written.name.span.begin;
  sql::CommonTable table{written.name, written.columns, std::move(result.query)};
  if (!written.columns.empty() && result.unknown_star) {
    result.columns.clear();
    for (const sql::Name& name : written.columns)
      result.columns.push_back({{}, Value({}, Type::unknown(dotted({{written.name, name}})))});
    result.unknown_star.reset();
  }
  if (written.columns.size() > result.columns.size())
    scope.context.reject(formatted("{} has more names than columns", written.name.text));
  for (std::size_t at = 0; !written.columns.empty() && at < result.columns.size(); ++at) {
    // Impala takes names for only the first columns too.
    if (at == table.columns.size()) table.columns.push_back(identifier(result.columns[at].name));
    result.columns[at].name = table.columns[at].text = lower_cased(table.columns[at].text);
  }
  const std::string name = lower_cased(written.name.text);
  if (scope.common_table(name)) table.name.text += formatted("_{}", written.name.span.begin);
  scope.common_tables.push_back({name, table.name, std::move(result.columns), result.unknown_star.has_value()});
  return table;
}

/// Brings each column of the inputs to one type, and gives the columns of all their rows.
std::vector<Column> unify_columns(Context& context, std::span<Result> inputs, std::string_view what) {
  std::vector<Column> columns = inputs[0].columns;
  if (const auto open =
          std::ranges::find_if(inputs, [](const Result& input) { return input.unknown_star.has_value(); });
      open != inputs.end()) {
    for (Column& column : columns) column.value = Value({}, *open->unknown_star);
    return columns;
  }
  for (const Result& input : inputs) {
    context.offset = input.query.span.begin;
    if (input.columns.size() != columns.size())
      context.reject(formatted("the parts of {} have {} and {} columns", what, columns.size(), input.columns.size()));
  }
  std::vector<bool> needs_casts;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    std::vector<Value> values;
    for (const Result& input : inputs) values.emplace_back(input.columns[at].value).expr = name_expr({{"c"}});
    const Type type = common_type_of(context, values, what);
    Value any = unify(context, values, type);
    needs_casts.push_back(
        std::ranges::any_of(values, [](const Value& value) { return value.expr.form != Form::name; }));
    columns[at].value = needs_casts.back() ? std::move(any).held_as(in_spark(type)) : std::move(any);
    columns[at].needs_padding = false;
  }
  for (Result& input : inputs) {
    rewrite_columns(context, input, [&](std::size_t at, Value value) {
      return needs_casts[at] ? exact(convert(context, std::move(value), columns[at].value.type)) : value;
    });
  }
  return columns;
}

Result combine(Context& context, std::vector<Result> inputs, sql::SetOperation operation, std::string_view what) {
  Result result{.columns = unify_columns(context, inputs, what), .unknown_star = inputs[0].unknown_star};
  for (Result& input : inputs) {
    auto* const select = std::get_if<sql::Select>(&input.query.body);
    // It would take UNION for the alias: SPARK-42552.
    if (context.target.is_3_1() && select && !select->from && select->items.back().form != Form::alias) {
      const std::string& name = input.columns.back().name;
      select->items.back() = named(std::move(select->items.back()), name.empty() ? "c" : name);
    }
    operation.inputs.push_back(std::move(input.query));
  }
  result.query.body = std::move(operation);
  return result;
}

Result translate_set_operation(Scope& scope, const sql::SetOperation& written, Naming naming) {
  std::vector<Result> inputs;
  inputs.reserve(written.inputs.size());
  for (const Query& input : written.inputs)
    inputs.push_back(translate_query(scope, input, inputs.empty() ? naming : Naming::none));
  constexpr std::array words{"UNION", "INTERSECT", "EXCEPT"};
  return combine(scope.context, std::move(inputs), {written.form, written.all},
                 words[std::to_underlying(written.form)]);
}

/// Spark takes only what it can fold in VALUES.
bool is_plain_constant(const Expr& expr) {
  return expr.form <= Form::typed ||
         ((expr.form == Form::cast || expr.form == Form::alias) && is_plain_constant(expr.args[0]));
}

Result translate_values(Scope& scope, const sql::Values& written, Naming naming) {
  std::vector<Result> rows(written.rows.size());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    rows[at].query.span = written.rows[at][0].span;
    translate_items(scope, written.rows[at], at == 0 ? naming : Naming::none,
                    rows[at].query.body.emplace<sql::Select>(), rows[at]);
  }
  if (rows.size() == 1) return std::move(rows[0]);
  Result result = combine(scope.context, std::move(rows), {.all = true}, "VALUES");
  std::vector<Query>& selects = std::get<sql::SetOperation>(result.query.body).inputs;
  const auto items_of = [](Query& row) -> auto& { return std::get<sql::Select>(row.body).items; };
  if (!std::ranges::all_of(selects, [&](Query& row) { return std::ranges::all_of(items_of(row), is_plain_constant); }))
    return result;
  sql::Values values;
  for (Query& row : selects) {
    for (Expr& item : values.rows.emplace_back(std::move(items_of(row)))) {
      if (item.form == Form::alias) item = Expr(std::move(item.args[0]));
    }
  }
  if (std::ranges::any_of(result.columns, [](const Column& column) { return !column.name.empty(); })) {
    values.alias = {"v"};
    for (const Column& column : result.columns)
      values.column_aliases.push_back(identifier(column.name.empty() ? "c" : column.name));
  }
  result.query.body = std::move(values);
  return result;
}

Result translate_body(Scope& scope, const Query& query, Naming naming, Order order) {
  if (std::holds_alternative<sql::Select>(query.body)) return translate_select(scope, query, naming, order);
  // A sort key may be an expression over the names of the columns.
  if (naming == Naming::none && !query.order_by.empty()) naming = scope.naming;
  const auto* const values = std::get_if<sql::Values>(&query.body);
  const auto* const operation = std::get_if<sql::SetOperation>(&query.body);
  Result result = values      ? translate_values(scope, *values, naming)
                  : operation ? translate_set_operation(scope, *operation, naming)
                              : translate_query(scope, *std::get<sql::Box<Query>>(query.body), naming);
  if (query.order_by.empty() && !query.limit && !query.offset) return result;
  if (sql::has_clauses(result.query) || std::holds_alternative<sql::Select>(result.query.body))
    result.query = {.body = sql::Box<Query>(std::move(result.query))};
  Scope outputs = scope.inner();
  outputs.sources.push_back({.columns = result.columns, .is_open = result.unknown_star.has_value()});
  sort_and_limit(outputs, query, order, {}, result);
  return result;
}

bool prints_alike_in_json(const Type& type) {
  if (!type.is_complex()) return !type.is_floating() && !type.is(Kind::timestamp) && !type.is(Kind::binary);
  return (!type.is(Kind::map) || type.fields->front().type.is_text()) &&
         std::ranges::all_of(*type.fields, prints_alike_in_json, &Field::type);
}

}  // namespace

Result translate_query(Scope& outer, const Query& query, Naming naming, Order order) {
  Scope scope = outer.inner();
  std::vector<sql::CommonTable> with;
  with.reserve(query.with.size());
  for (const sql::CommonTable& table : query.with) with.push_back(translate_common_table(scope, table));
  Result result = translate_body(scope, query, naming, order);
  if (!with.empty()) {
    if (!result.query.with.empty()) result.query = {.body = sql::Box<Query>(std::move(result.query))};
    result.query.with = std::move(with);
  }
  result.query.span = query.span;
  return result;
}

Result translate_query(Context& context, const Query& query, Naming naming) {
  Scope scope{.context = context, .naming = std::max(naming, Naming::texts)};
  return translate_query(scope, query, naming);
}

Result translate_outermost(Context& context, const Query& query) {
  Scope scope{context};
  Result result = translate_query(scope, query, Naming::texts, Order::kept);
  rewrite_columns(context, result, [&](std::size_t index, Value value) {
    if (!value.type.is_complex()) return value;
    if (!prints_alike_in_json(value.type)) {
      context.refuse(
          "nested result",
          formatted("Impala gives {} as JSON in a form that Spark does not have", result.columns[index].name),
          "select its elements or fields");
    }
    context.remark("Impala gives a nested value as JSON");
    return spark(Kind::string, "to_json($1, map('ignoreNullFields', 'false'))", value);
  });
  return result;
}

}  // namespace galley::translate
