// Rules that turn a subquery, which would run once for each outer row, into a join.
#include <ranges>

#include "functions/sql_keys.h"
#include "functions/sql_logic.h"
#include "optimizer/conditions.h"
#include "optimizer/decorrelation.h"
#include "optimizer/rule.h"

namespace galley {
namespace {

using enum op::Join::Kind;

/// The join, no longer lateral, with tests before its own condition.
op::Join with_tests(op::Join pairs, Conditions tests) {
  if (pairs.kind == mark) std::ranges::transform(tests, tests.begin(), two_valued);
  tests.append_range(conjuncts_of(pairs.condition));
  pairs.condition = as_join_condition(tests);
  pairs.is_lateral = false;
  return pairs;
}

// EXISTS asks only whether there is a row.
Rel drop_limit_under_exists(const Match& match, const op::Join& pairs) {
  const auto* limit = match.right()->as<op::Limit>();
  if (!pairs.is_lateral || pairs.gives_right() || pairs.condition || !limit) return nullptr;
  return limit->offset == 0 && limit->count != 0 ? join(pairs, match.left(), match.right()->input()) : nullptr;
}

// What the subquery computes last is computed after the join: then it can read outer columns, and it is computed for no
// row that the subquery would not have had.
Rel lift_project_from_subquery(const Match& match, const op::Join& pairs) {
  const auto* project = match.right()->as<op::Project>();
  if (!pairs.is_lateral || !project || is_random(*project)) return nullptr;
  const ColumnSet outer = ids_of(match.left()->columns);
  if (!is_correlated(*match.right(), outer)) return nullptr;
  const bool fills_nulls = pairs.kind == left || pairs.kind == left_single;
  const auto hinders = [&](const op::Definition& made) { return made.expr->may_fail || reads_any(*made.expr, outer); };
  const auto has_sql_type = [](const op::Definition& made) { return static_cast<bool>(made.expr->type.sql); };
  const auto& definitions = project->definitions;
  if (fills_nulls && (std::ranges::none_of(definitions, hinders) || !std::ranges::all_of(definitions, has_sql_type))) {
    return nullptr;
  }
  Replacements inlined;
  for (const auto& [column, expr] : definitions) inlined[column.id] = substituted(expr, inlined);
  const Operator lowered = with_expressions(pairs, [&](const ExprPtr& expr) { return substituted(expr, inlined); });
  // Each such step could double the condition.
  constexpr std::uint64_t largest_condition = 1000;
  const ExprPtr& condition = std::get<op::Join>(lowered).condition;
  if (condition && condition->size > std::max(largest_condition, pairs.condition->size)) return nullptr;
  Rel input = match.right()->input();
  if (!pairs.gives_right()) return rebuilt(lowered, {match.left(), input});
  op::Project lifted = *project;
  if (fills_nulls) {
    Column found = column_for(input, sql_boolean(true), "found");
    found.type.nullable = true;
    for (auto& [column, expr] : lifted.definitions) {
      expr = only_if(reference(found), expr);
      column.type.nullable = true;
    }
  }
  return extend(rebuilt(lowered, {match.left(), input}), std::move(lifted));
}

Rel pull_tests_from_subquery(const Match& match, const op::Join& pairs) {
  if (!pairs.is_lateral) return nullptr;
  const std::optional<Pulled> pulled = pull_tests(match.right(), ids_of(match.left()->columns));
  return pulled ? join(with_tests(pairs, pulled->tests), match.left(), pulled->plan) : nullptr;
}

// An aggregation without keys has a row even for an outer row that matches nothing: `count` is then 0, not NULL.
Rel group_aggregating_subquery(const Match& match, const op::Join& pairs) {
  const auto* groups = match.right()->as<op::Aggregate>();
  if (!pairs.is_lateral || pairs.kind != inner || !groups || !groups->keys.empty()) return nullptr;
  const ColumnSet outer = ids_of(match.left()->columns);
  const std::optional<Pulled> grouped = pull_tests(match.right()->input(), outer).and_then([&](Pulled input) {
    return pull_through_aggregate(*groups, std::move(input), outer);
  });
  if (!grouped) return nullptr;
  return filter(join_with_results(with_tests({}, grouped->tests), match.left(), grouped->plan),
                conjuncts_of(pairs.condition));
}

/// The lowest part of a plan that has the same values of these columns or, with `may_have_more`, at least those.
Rel source_of(const Rel& plan, const std::vector<Column>& columns, bool may_have_more) {
  const auto* pairs = plan->as<op::Join>();
  const bool keeps_rows = plan->as<op::Project>() || plan->as<op::Window>() ||
                          (pairs && (pairs->kind == left || pairs->kind == left_single || pairs->kind == mark));
  const bool drops_rows = plan->as<op::Filter>() || plan->as<op::Limit>() || plan->as<op::Sort>() ||
                          plan->as<op::Aggregate>() || (pairs && !pairs->keeps_unmatched_right());
  const auto is_below = [&](const Column& column) { return has_column(*plan->input(), column.id); };
  const bool goes_on = (keeps_rows || (drops_rows && may_have_more)) && std::ranges::all_of(columns, is_below);
  return goes_on ? source_of(plan->input(), columns, may_have_more) : plan;
}

bool is_lateral(const Node& node) { return node.as<op::Join>() && node.as<op::Join>()->is_lateral; }

bool can_fail(const Node& node) {
  bool fails = node.as<op::Generate>() || node.as<op::Extension>() ||
               (node.as<op::Join>() && node.as<op::Join>()->kind == left_single);
  with_expressions(node.op, [&](const ExprPtr& expr) {
    fails |= expr->may_fail;
    return expr;
  });
  return fails;
}

/// Whether two runs of a plan, each optimized its own way, could give different values.
bool may_vary(const Node& plan) {
  return any_node(plan, [](const Node& node) {
    const auto* sort = node.as<op::Sort>();
    const auto* groups = node.as<op::Aggregate>();
    const auto is_loose = [](const op::Aggregate::Call& result) {
      const AggregateFunction& function = *result.function;
      return function.meaning == AggregateFunction::Meaning::ordered ||
             (function.meaning == AggregateFunction::Meaning::other && function.result.kind == Kind::float64);
    };
    return is_random(node.op) || node.as<op::Limit>() || node.as<op::Window>() || node.as<op::Transform>() ||
           node.as<op::Extension>() || (sort && sort->limit) ||
           (groups && std::ranges::any_of(groups->calls, is_loose));
  });
}

/// The plan to take the outer values from. Null if there is none that gives the same values each time and is worth a
/// copy: each subquery that copies those before it doubles the plan.
Rel outer_source(const Match& match, const std::vector<Column>& outer) {
  const auto will_do = [](const Rel& source) {
    constexpr std::size_t most_copied_steps = 500;
    std::size_t steps = 0;
    return !any_node(*source, [&](const Node& node) { return is_lateral(node) || ++steps > most_copied_steps; }) &&
           !may_vary(*source);
  };
  Rel source = source_of(match.left(), outer, false);
  if (!will_do(source) && !any_node(*match.right(), can_fail)) source = source_of(source, outer, true);
  return will_do(source) ? source : nullptr;
}

// The outer query is computed a second time, for its different values.
Rel join_subquery_with_outer_values(const Match& match, const op::Join& pairs) {
  if (!pairs.is_lateral) return nullptr;
  const ColumnSet read = outer_columns(*match.right());
  std::vector<Column> outer = match.left()->columns;
  std::erase_if(outer, [&](const Column& column) { return !read.contains(column.id); });
  const Rel source = outer_source(match, outer);
  if (outer.empty() || !source) return nullptr;
  // Steps that go by order would take -0.0 for 0.0, and steps that go by hash would not.
  op::Project signs;
  for (const Column& column : outer) {
    if (!kernels::needs_normalizing(column.type.sql)) continue;
    if (column.type.sql.is_nested()) return nullptr;
    const ExprPtr sign = call(kernels::is_minus_zero(), {reference(column)});
    signs.definitions.push_back({new_column("sign", sign->type), sign});
  }
  outer.append_range(defined_columns(signs));
  const std::optional<Unnested> unnested =
      unnest(match.right(), aggregate({ids_in_order(outer)}, extend(source, signs)));
  if (!unnested) return nullptr;
  op::Join keyed = with_tests(pairs, {});
  for (const auto& [column, value] : std::views::zip(outer, unnested->values)) {
    keyed.keys.push_back({column.id, value.id, op::Join::Key::Nulls::match});
  }
  return join(std::move(keyed), extend(match.left(), signs), unnested->plan);
}

}  // namespace

Rules subquery_rules() {
  return {
      rule("DropLimitUnderExists", drop_limit_under_exists),
      rule("LiftProjectFromSubquery", lift_project_from_subquery),
      rule("PullTestsFromSubquery", pull_tests_from_subquery),
      rule("GroupAggregatingSubquery", group_aggregating_subquery),
      rule("JoinSubqueryWithOuterValues", join_subquery_with_outer_values),
  };
}

}  // namespace galley
