#include <algorithm>

#include "base/error.h"
#include "sql/printer.h"
#include "translate/operators.h"
#include "translate/sorting.h"

// One SELECT, clause by clause.
namespace galley::translate {
namespace {

using sql::Expr;
using Form = Expr::Form;

Expr translate_condition(Scope& scope, const Expr& written, std::string_view clause) {
  Expr expr = condition(scope.context, translate_expression(scope, written), clause).expr;
  expr.span = written.span;
  return expr;
}

Expr translate_having(Scope& scope, const Expr& written, std::span<const Item> items, const Result& result) {
  const std::optional<std::size_t> index =
      written.form == Form::name ? find_item(scope, written, items, result) : std::nullopt;
  return translate_condition(scope, index ? items[*index].written : written, "HAVING");
}

/// In HAVING Spark finds a key of `grouping` only if it is a column, so the others are read from the bits of all keys.
void read_grouping_from_bits(Expr& expr, const sql::Grouping& sets) {
  for (Expr& part : expr.args) read_grouping_from_bits(part, sets);
  if (expr.form != Form::call || expr.text != "grouping" || expr.args[0].form == Form::name) return;
  std::vector<std::string> keys;
  for (const sql::Grouping& set : sets.parts) {
    for (const Expr& key : set.keys) {
      if (std::string text = sql::print(key); !std::ranges::contains(keys, text)) keys.push_back(std::move(text));
    }
  }
  const auto key = std::ranges::find(keys, sql::print(expr.args[0]));
  if (key != keys.end())
    expr = spark(Kind::tinyint, "CAST(shiftright(grouping_id(), $1) & 1 AS TINYINT)", keys.end() - key - 1).expr;
}

bool is_outer_column(const Scope& scope, const Expr& name) {
  Scope probe = scope;
  probe.is_correlated = false;
  probe.resolve(name.names);
  return probe.is_correlated;
}

bool has_column(const Scope& scope, const Expr& expr, bool of_outer_query) {
  return any_part(expr, [&](const Expr& part) {
    return part.form == Form::name && is_outer_column(scope, part) == of_outer_query;
  });
}

/// Whether each condition that ties the rows to the outer query is `column = value`, with no cast of the column.
bool ties_only_columns(Scope& scope, const Expr& test) {
  if (test.form == Form::operation && test.text == "AND")
    return std::ranges::all_of(test.args, [&](const Expr& part) { return ties_only_columns(scope, part); });
  if (!has_column(scope, test, true) || !has_column(scope, test, false)) return true;
  if (test.form != Form::operation || (test.text != "=" && test.text != "<=>")) return false;
  const std::size_t own = has_column(scope, test.args[0], false) ? 0 : 1;
  const Expr translated = translate_expression(scope, test).expr;
  if (translated.text != test.text || translated.args[own].form != Form::name) return false;
  const Value column = translate_expression(scope, test.args[own]);
  const Value other = translate_expression(scope, test.args[1 - own]);
  return !column.held.is_number() || range_of(other.held).is_within(range_of(column.held));
}

}  // namespace

void add_condition(std::optional<Expr>& conditions, Expr condition) {
  if (!conditions) {
    conditions = std::move(condition);
    return;
  }
  Expr both{.form = Form::operation, .span = condition.span, .text = "AND"};
  for (Expr* part : {&*conditions, &condition}) {
    const bool is_conjunction = part->form == Form::operation && part->text == "AND";
    std::ranges::move(is_conjunction ? std::span(part->args) : std::span(part, 1), std::back_inserter(both.args));
  }
  conditions = std::move(both);
}

Result translate_select(Scope& outer, const sql::Query& query, Naming naming, Order order) {
  const auto& written = std::get<sql::Select>(query.body);
  Scope scope = outer.inner();
  Result result{{.span = query.span}};
  auto& select = result.query.body.emplace<sql::Select>(written.distinct);
  for (const Expr& hint : written.hints) {
    scope.context.offset = hint.span.begin;
    scope.context.remark(formatted("without Impala's hint {}", hint.text));
  }
  if (written.from) translate_from(scope, written, select);
  if (written.where) add_condition(select.where, translate_condition(scope, *written.where, "WHERE"));

  scope.has_grouping_sets = std::ranges::any_of(
      written.group_by, [](const sql::Grouping& key) { return key.form != sql::Grouping::Form::set; });
  const std::vector<Item> items = translate_items(scope, written.items, naming, select, result);
  select.group_by = translate_group_by(scope, written, items, result);

  for (const Expr& item : select.items) {
    if (item.form == Form::alias) scope.hiding_aliases.insert(item.names[0].text);
  }
  if (written.having) {
    Expr having = translate_having(scope, *written.having, items, result);
    if (scope.has_grouping_sets) read_grouping_from_bits(having, select.group_by[0]);
    // With nothing to aggregate it filters rows, where Spark would make one group of them.
    add_condition(scope.aggregates == 0 && select.group_by.empty() ? select.where : select.having, std::move(having));
  }
  if (scope.has_lost_aggregate && select.group_by.empty() && !select.having) {
    scope.context.remark("one row, as for an aggregate");
    select.having = spark(Kind::boolean, "count(*) >= 0").expr;
  }
  if (scope.context.target.is_3_1() && scope.is_correlated && written.where &&
      (scope.aggregates > 0 || !select.group_by.empty()) && !ties_only_columns(scope, *written.where)) {
    scope.context.refuse("correlated subquery",
                         "Spark 3.1 aggregates in a correlated subquery only if its conditions are column = value",
                         "group the rows in FROM, and join them");
  }
  sort_and_limit(scope, query, order, items, result);
  return result;
}

}  // namespace galley::translate
