#include <algorithm>

#include "base/error.h"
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
    // With nothing to aggregate it filters rows, where Spark would make one group of them.
    add_condition(scope.aggregates == 0 && select.group_by.empty() ? select.where : select.having, std::move(having));
  }
  if (scope.has_lost_aggregate && select.group_by.empty() && !select.having) {
    scope.context.remark("one row, as for an aggregate");
    select.having = spark(Kind::boolean, "count(*) >= 0").expr;
  }
  sort_and_limit(scope, query, order, items, result);
  return result;
}

}  // namespace galley::translate
