#include "translate/result.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/unicode.h"
#include "sql/grammar.h"

namespace galley::translate {
namespace {

using sql::Expr;
using Form = Expr::Form;

bool have_own_names(std::span<const Column> columns) {
  std::set<std::string_view> seen;
  // A name that ends so could be taken for the variable of a lambda.
  return std::ranges::all_of(columns, [&](const Column& column) {
    return !column.name.empty() && !column.name.ends_with('_') && seen.insert(column.name).second;
  });
}

/// The select list, if an item of it can be changed with no effect on the rows.
std::vector<Expr>* free_items(sql::Query& query) {
  auto* const select = std::get_if<sql::Select>(&query.body);
  const bool is_free = select && !select->distinct && select->group_by.empty() && query.order_by.empty() &&
                       !std::ranges::contains(select->items, Form::star, &Expr::form);
  return is_free ? &select->items : nullptr;
}

}  // namespace

Value proofs_of(const Value& value) {
  Value proofs = Value({}, value.type).held_as(value.held).within(value.range.low, value.range.high);
  return std::move(proofs).never_null(!value.may_be_null).never_nan(!value.may_be_nan).ascii(value.is_ascii);
}

Expr named(Expr expr, const std::string& name) {
  if (name.empty()) return expr;
  if (expr.form == Form::name && lower_cased(expr.names.back().text) == name) {
    expr.names.back().text = name;
    return expr;
  }
  Expr item{.form = Form::alias, .span = expr.span, .names = {identifier(name)}};
  item.args.push_back(std::move(expr));
  return item;
}

sql::Relation derived_table(sql::Query query, std::string alias) {
  const Span span = query.span;
  return {sql::Derived{std::move(query)}, span, identifier(std::move(alias))};
}

sql::Query select_from(sql::Relation from, std::vector<Expr> items) {
  const Span span = from.span;
  return {.body = sql::Select{.items = std::move(items), .from = std::move(from)}, .span = span};
}

std::vector<Expr> enclose(Context& context, Result& result) {
  if (result.unknown_star) context.need(*result.unknown_star, "this query");
  std::vector<sql::CommonTable> with = std::exchange(result.query.with, {});
  sql::Relation inner = derived_table(std::move(result.query), "q");
  const bool keeps_names = have_own_names(result.columns);
  std::vector<Expr> names;
  std::vector<Expr> items;
  for (const Column& column : result.columns) {
    const sql::Name name = identifier(keeps_names ? column.name : formatted("c{}", names.size() + 1));
    if (!keeps_names) inner.column_aliases.push_back(name);
    items.push_back(named(names.emplace_back(name_expr({name})), column.name));
  }
  result.query = select_from(std::move(inner), std::move(items));
  result.query.with = std::move(with);
  return names;
}

void rewrite_columns(Context& context, Result& result, const std::function<Value(std::size_t, Value)>& rewrite) {
  const auto rewritten = [&](std::size_t index, Expr expr) {
    Value value = result.columns[index].value;
    value.expr = std::move(expr);
    return rewrite(index, std::move(value));
  };
  std::vector<Value> trials;
  trials.reserve(result.columns.size());
  for (std::size_t at = 0; at < result.columns.size(); ++at) trials.push_back(rewritten(at, name_expr({{"c"}})));
  const auto is_unchanged = [](const Value& trial) { return trial.expr.form == Form::name; };
  if (!std::ranges::all_of(trials, is_unchanged) && !free_items(result.query)) enclose(context, result);
  for (std::size_t at = 0; at < trials.size(); ++at) {
    if (!is_unchanged(trials[at])) {
      Expr& item = (*free_items(result.query))[at];
      const Span span = item.span;
      item =
          named(rewritten(at, std::move(item.form == Form::alias ? item.args[0] : item)).expr, result.columns[at].name);
      item.span = span;
    }
    result.columns[at].value = proofs_of(trials[at]);
  }
}

}  // namespace galley::translate
