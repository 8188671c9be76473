#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "functions/operators.h"
#include "optimizer/optimizer.h"

namespace galley {
namespace {

/// Conditions on their way down. None can fail or is random, so it is sound to test any row with them, at any time.
using Conditions = std::vector<ExprPtr>;

Rel push(const Rel& node, Conditions conditions);

void add_conjuncts(const ExprPtr& condition, Conditions& conditions) {
  if (!condition->calls(kernels::logical_and())) return conditions.push_back(condition);
  for (const ExprPtr& part : condition->arguments) add_conjuncts(part, conditions);
}

bool reads_only(const Expr& condition, const ColumnSet& columns) {
  return condition.is_column() ? columns.contains(condition.column)
                               : std::ranges::all_of(condition.arguments,
                                                     [&](const ExprPtr& part) { return reads_only(*part, columns); });
}

/// Takes out the conditions that `input` has all the columns for.
Conditions take_testable(Conditions& conditions, const Rel& input) {
  const ColumnSet columns = ids_of(input->columns);
  const auto testable = std::ranges::stable_partition(
      conditions, [&](const ExprPtr& condition) { return !reads_only(*condition, columns); });
  Conditions taken(testable.begin(), testable.end());
  conditions.erase(testable.begin(), testable.end());
  return taken;
}

ExprPtr substituted(const ExprPtr& expr, const std::unordered_map<ColumnId, ExprPtr>& replacements) {
  return rewrite(expr, [&](const ExprPtr& part) {
    const auto found = part->is_column() ? replacements.find(part->column) : replacements.end();
    return found == replacements.end() ? part : found->second;
  });
}

Rel filtered(Rel node, const Conditions& conditions) {
  // A few tests on all rows cost less than a copy of the survivors after each.
  constexpr std::size_t tests_at_once = 4;
  for (const auto& some : conditions | std::views::chunk(tests_at_once)) {
    const auto both = [](const ExprPtr& a, const ExprPtr& b) { return call(kernels::logical_and(), {a, b}); };
    node = extend(std::move(node), op::Filter{*std::ranges::fold_left_first(some, both)});
  }
  return node;
}

/// The conditions stay above the node.
Rel stop_at(const Rel& node, const Conditions& conditions) {
  std::vector<Rel> inputs;
  inputs.reserve(node->inputs.size());
  for (const Rel& input : node->inputs) inputs.push_back(push(input, {}));
  return filtered(with_inputs(node, std::move(inputs)), conditions);
}

// A filter that may fail stays where it is, as the filters below guard it. TDL's AND does not short-circuit, so its
// safe half cannot go ahead either.
Rel through_filter(const Rel& node, const op::Filter& filter, const Conditions& above) {
  if (filter.condition->may_fail || filter.condition->is_random) return stop_at(node, above);
  Conditions conditions;
  add_conjuncts(filter.condition, conditions);
  conditions.append_range(above);
  return select(push(node->input(), std::move(conditions)), node->columns);
}

// A row's random numbers depend on the rows before it, so they would change with the filters of each reader.
Rel through_project(const Rel& node, const op::Project& project, Conditions conditions) {
  std::unordered_map<ColumnId, ExprPtr> renamed;
  for (const auto& [column, expr] : project.definitions) {
    if (expr->is_random) return stop_at(node, conditions);
    if (!expr->is_call()) renamed[column.id] = substituted(expr, renamed);
  }
  const ColumnSet available = ids_of(node->input()->columns);
  Conditions below;
  std::erase_if(conditions, [&](const ExprPtr& condition) {
    const ExprPtr lowered = substituted(condition, renamed);
    if (!reads_only(*lowered, available)) return false;
    below.push_back(lowered);
    return true;
  });
  return filtered(with_inputs(node, {push(node->input(), std::move(below))}), conditions);
}

Rel through_union(const Rel& node, const op::Union& both, const Conditions& conditions) {
  std::vector<Rel> inputs;
  for (const auto& [index, input] : node->inputs | std::views::enumerate) {
    std::unordered_map<ColumnId, ExprPtr> renamed;
    for (const auto& [column, sources] : both.outputs)
      renamed[column.id] = reference({sources[index], "", column.type});
    Conditions below;
    for (const ExprPtr& condition : conditions) below.push_back(substituted(condition, renamed));
    inputs.push_back(push(input, std::move(below)));
  }
  return with_inputs(node, std::move(inputs));
}

// Unsound for a side that the join fills with NULLs: dropping its rows would make unmatched rows, not fewer rows.
Rel through_join(const Rel& node, const op::Join& join, Conditions conditions) {
  using enum op::Join::Kind;
  const std::array may_filter{join.kind != right && join.kind != full, join.kind == inner || join.kind == right};
  std::vector<Rel> inputs;
  for (const auto& [input, allowed] : std::views::zip(node->inputs, may_filter)) {
    inputs.push_back(push(input, allowed ? take_testable(conditions, input) : Conditions()));
  }
  return filtered(with_inputs(node, std::move(inputs)), conditions);
}

Rel push(const Rel& node, Conditions conditions) {
  if (const auto* filter = node->as<op::Filter>()) return through_filter(node, *filter, conditions);
  if (const auto* project = node->as<op::Project>()) return through_project(node, *project, std::move(conditions));
  if (const auto* both = node->as<op::Union>()) return through_union(node, *both, conditions);
  if (const auto* join = node->as<op::Join>()) return through_join(node, *join, std::move(conditions));
  if (node->as<op::Unpack>()) {
    const Rel input = push(node->input(), take_testable(conditions, node->input()));
    return filtered(with_inputs(node, {input}), conditions);
  }
  // The others decide by the rows that they see: which to deal where, to sample, or to change.
  return stop_at(node, conditions);
}

}  // namespace

Rel push_filters(const Rel& plan) { return push(plan, {}); }

}  // namespace galley
