// Rules that move tests toward the scans. One that can fail stays above all that guards it.
//
// None passes a step that decides by the rows that it sees: which to deal where, to sample, or to draw a number for.
#include <algorithm>
#include <ranges>

#include "functions/spatial_predicates.h"
#include "optimizer/conditions.h"
#include "optimizer/rule.h"

namespace galley {
namespace {

/// The filter's input with these tests under it and the others over it. Null if none has moved.
Rel with_tests_below(const Match& match, const Conditions& below, const Conditions& above) {
  if (below.empty()) return nullptr;
  return filter(with_inputs(match.input(), {filter(match.below(), below)}), above);
}

Rel pass_tests_on(const Match& match, const op::Filter& filter, const ColumnSet& columns) {
  if (filter.condition->is_random) return nullptr;
  Conditions tests = tests_of(filter);
  const Conditions below = take_testable(tests, columns);
  return with_tests_below(match, below, tests);
}

// In TDL a test that can fail is put to every row that comes to it, so nothing goes ahead of it.
Rel merge_filters(const Match& match, const op::Filter& upper, const op::Filter& lower) {
  const auto stays = [](const ExprPtr& condition) {
    return condition->is_random || (condition->may_fail && !condition->type.sql);
  };
  if (stays(upper.condition) || stays(lower.condition)) return nullptr;
  // A whole run at once, as to take in one after the other would go through their tests again each time.
  std::vector run{&upper, &lower};
  Rel input = match.below();
  for (; input->as<op::Filter>() && !stays(input->as<op::Filter>()->condition); input = input->input())
    run.push_back(input->as<op::Filter>());
  Conditions tests = tests_of(*run.back());
  for (const op::Filter* later : run | std::views::reverse | std::views::drop(1)) {
    Conditions own = tests_of(*later);
    std::erase_if(own, [&](const ExprPtr& test) {
      return std::ranges::any_of(tests, [&](const ExprPtr& known) { return same_expression(*known, *test); });
    });
    tests.append_range(own);
  }
  return filter(input, tests);
}

// Which row gets which draw is up to the plan, so the other tests need not wait for a random one.
Rel test_at_random_last(const Match& match, const op::Filter& tested) {
  if (!tested.condition->is_random) return nullptr;
  Conditions tests = conjuncts_of(tested.condition);
  bool has_passed_one = false;
  const Conditions first = take_if(tests, [&](const ExprPtr& test) {
    has_passed_one |= test->is_random;
    return is_safe(test) || !has_passed_one;
  });
  return first.empty() ? nullptr : filter(filter(match.input(), first), tests);
}

/// Whether the tests that read these columns can go under the step as they are, but for other names. A filter's own
/// go with them. `read` becomes what they read there.
bool lets_tests_through(const Node& step, ColumnSet& read) {
  if (const auto* filter = step.as<op::Filter>()) {
    add_columns_of(*filter->condition, read);
    return is_safe(filter->condition) && filter->condition->depth < max_expression_depth / 2;
  }
  if (!step.as<op::Project>() || is_random(step.op)) return false;
  for (const auto& [column, expr] : step.as<op::Project>()->definitions | std::views::reverse) {
    if (!expr->is_call() && read.erase(column.id) > 0) add_columns_of(*expr, read);
  }
  const ColumnSet available = ids_of(step.input()->columns);
  return std::ranges::all_of(read, [&](ColumnId id) { return available.contains(id); });
}

// A chain of statements alternates filters and projections. Step by step, all the tests gathered so far would be
// rewritten at each projection, which takes quadratic time. Here each is rewritten once.
Rel filters_before_long_run(const Match& match, const op::Filter& /*filter*/, const op::Project& /*project*/) {
  constexpr std::size_t fewest_steps = 16;
  std::vector<Rel> run;
  ColumnSet read;
  for (Rel step = match.node; lets_tests_through(*step, read); step = step->input()) run.push_back(step);
  while (!run.empty() && run.back()->as<op::Filter>()) run.pop_back();
  if (run.size() < fewest_steps) return nullptr;

  Rel plan = run.back()->input();
  Replacements sources;
  for (const Rel& step : run | std::views::reverse) {
    if (const auto* tested = step->as<op::Filter>()) {
      plan = filter(plan, {substituted(tested->condition, sources)});
      continue;
    }
    for (const auto& [column, expr] : step->as<op::Project>()->definitions) {
      if (!expr->is_call()) sources[column.id] = substituted(expr, sources);
    }
  }
  for (const Rel& step : run | std::views::reverse) {
    if (step->as<op::Project>()) plan = with_inputs(step, {plan});
  }
  return plan;
}

Rel filter_before_project(const Match& match, const op::Filter& filter, const op::Project& project) {
  // A test computes again what it takes with it. That pays only for what is small.
  constexpr std::uint64_t largest_copied = 12;
  if (filter.condition->is_random || is_random(project)) return nullptr;
  Replacements definitions;
  for (const auto& [column, expr] : project.definitions) {
    const ExprPtr lowered = substituted(expr, definitions);
    if (!lowered->is_call() || (lowered->type.sql && is_safe(lowered) && lowered->size <= largest_copied)) {
      definitions[column.id] = lowered;
    }
  }
  const ColumnSet available = ids_of(match.below()->columns);
  Conditions below;
  Conditions above;
  for (const ExprPtr& test : tests_of(filter)) {
    const ExprPtr lowered =
        is_safe(test) && test->depth < max_expression_depth / 2 ? substituted(test, definitions) : nullptr;
    const bool moves = lowered && reads_only(*lowered, available);
    (moves ? below : above).push_back(moves ? lowered : test);
  }
  return with_tests_below(match, below, above);
}

// An index can serve a bound on a distance. It may fail, but only where the projection would have.
Rel bound_distance_before_project(const Match& match, const op::Filter& filter, const op::Project& project) {
  if (filter.condition->is_random || is_random(project)) return nullptr;
  Replacements distances;
  for (const auto& [column, expr] : project.definitions) {
    if (expr->calls(kernels::distance())) distances[column.id] = expr;
  }
  if (distances.empty()) return nullptr;
  const ColumnSet available = ids_of(match.below()->columns);
  Conditions below;
  Conditions above;
  for (const ExprPtr& test : tests_of(filter)) {
    const ExprPtr bound =
        is_safe(test) && is_comparison(test->meaning()) ? simplified(substituted(test, distances)) : nullptr;
    const bool moves = bound && bound->means(Meaning::within_distance) && reads_only(*bound, available);
    (moves ? below : above).push_back(moves ? bound : test);
  }
  return with_tests_below(match, below, above);
}

Rel filter_before_union(const Match& match, const op::Filter& tested, const op::Union& both) {
  if (tested.condition->is_random) return nullptr;
  Conditions tests = tests_of(tested);
  const Conditions moved = take_testable(tests, ids_of(match.input()->columns));
  if (moved.empty()) return nullptr;
  std::vector<Rel> members;
  for (const auto& [index, member] : match.input()->inputs | std::views::enumerate) {
    Replacements sources;
    for (const auto& output : both.outputs) {
      sources[output.column.id] = reference({output.sources[index], "", output.column.type});
    }
    members.push_back(filter(member, {substituted(all_of(moved), sources)}));
  }
  return filter(with_inputs(match.input(), std::move(members)), tests);
}

// A test of the keys drops whole groups. Unsound without keys, where no rows still make a group.
Rel filter_before_aggregate(const Match& match, const op::Filter& filter, const op::Aggregate& aggregate) {
  if (aggregate.keys.empty() || aggregate.keeps_order) return nullptr;
  return pass_tests_on(match, filter, {std::from_range, aggregate.keys});
}

// Unsound for any other column: the rows that are left would have other neighbours.
Rel filter_before_window(const Match& match, const op::Filter& filter, const op::Window& window) {
  return pass_tests_on(match, filter, {std::from_range, window.partition});
}

// Unsound for a top-N: filtering first would admit rows that the limit had cut.
Rel filter_before_sort(const Match& match, const op::Filter& filter, const op::Sort& sort) {
  return sort.limit ? nullptr : pass_tests_on(match, filter, ids_of(match.below()->columns));
}

// These treat each row by itself, and pass its columns on.
Rel filter_before_row_step(const Match& match, const op::Filter& filter) {
  const Node& step = *match.input();
  if (!step.as<op::Unpack>() && !step.as<op::Generate>() && !step.as<op::Expand>() && !step.as<op::Sorted>())
    return nullptr;
  return pass_tests_on(match, filter, ids_of(match.below()->columns));
}

}  // namespace

Rules filter_rules() {
  return {
      rule("MergeFilters", merge_filters),
      rule("TestAtRandomLast", test_at_random_last),
      rule("FiltersBeforeLongRun", filters_before_long_run),
      rule("FilterBeforeProject", filter_before_project),
      rule("BoundDistanceBeforeProject", bound_distance_before_project),
      rule("FilterBeforeUnion", filter_before_union),
      rule("FilterBeforeAggregate", filter_before_aggregate),
      rule("FilterBeforeWindow", filter_before_window),
      rule("FilterBeforeSort", filter_before_sort),
      rule("FilterBeforeRowStep", filter_before_row_step),
  };
}

}  // namespace galley
