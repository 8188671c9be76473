// Rules that take out work which changes nothing.
#include <ranges>

#include "optimizer/conditions.h"
#include "optimizer/rule.h"

namespace galley {
namespace {

using enum op::Join::Kind;

bool is_empty(const Rel& node) {
  const auto* values = node->as<op::Values>();
  return values && values->rows.rows == 0;
}

Rel simplify_expressions(const Match& match) {
  if (!match.node->as<op::Filter>() && !match.node->as<op::Project>() && !match.node->as<op::Join>()) return nullptr;
  bool has_changed = false;
  Operator op = with_expressions(match.node->op, [&](const ExprPtr& expr) {
    ExprPtr simple = simplified(expr);
    has_changed |= simple != expr;
    return simple;
  });
  return has_changed ? rebuilt(std::move(op), match.node->inputs) : nullptr;
}

// Any node can give a choice of its columns.
Rel drop_empty_project(const Match& match, const op::Project& project) {
  return project.definitions.empty() ? match.input() : nullptr;
}

Rel decide_constant_filter(const Match& match, const op::Filter& filter) {
  const Conditions tests = conjuncts_of(filter.condition);
  if (tests.empty()) return match.input();
  const auto is_false = [](const ExprPtr& test) { return test->is_constant() && test->type.sql; };
  return std::ranges::any_of(tests, is_false) ? no_rows(match.node->columns) : nullptr;
}

// Unsound for an aggregation without keys, a transform and a plug-in's node, which make rows of none.
Rel propagate_emptiness(const Match& match) {
  const Node& node = *match.node;
  if (std::ranges::none_of(node.inputs, is_empty)) return nullptr;
  const bool gives_none = std::visit(Overloaded{
                                         [&](const op::Join& join) {
                                           return (is_empty(match.left()) || !join.keeps_unmatched_left()) &&
                                                  (is_empty(match.right()) || !join.keeps_unmatched_right());
                                         },
                                         [&](const op::Union&) { return std::ranges::all_of(node.inputs, is_empty); },
                                         [](const op::Aggregate& aggregate) { return !aggregate.keys.empty(); },
                                         [](const op::Transform&) { return false; },
                                         [](const op::Extension&) { return false; },
                                         [](const auto&) { return true; },
                                     },
                                     node.op);
  return gives_none ? no_rows(node.columns) : nullptr;
}

Rel drop_distinct_of_unique_rows(const Match& match, const op::Aggregate& aggregate) {
  if (!aggregate.calls.empty() || aggregate.keys.empty() || aggregate.keeps_order) return nullptr;
  return match.metadata.facts(match.input()).is_unique_in({std::from_range, aggregate.keys}) ? match.input() : nullptr;
}

/// The plan without a Sort at its top. Null if there is none.
Rel unsorted(const Rel& node) {
  if (const auto* sort = node->as<op::Sort>()) return sort->limit ? nullptr : select(node->input(), node->columns);
  if ((!node->as<op::Project>() && !node->as<op::Filter>()) || is_random(node->op)) return nullptr;
  const Rel input = unsorted(node->input());
  return input ? with_inputs(node, {input}) : nullptr;
}

// A sort's ties stay as they were, so the order under it counts.
Rel drop_unneeded_sort(const Match& match) {
  const auto* join = match.node->as<op::Join>();
  const auto* aggregate = match.node->as<op::Aggregate>();
  const auto needs_order = [](const op::Aggregate::Call& call) {
    return call.function->meaning == AggregateFunction::Meaning::ordered;
  };
  const bool ignores_order = (join && !join->keeps_order) || (aggregate && !aggregate->keeps_order &&
                                                              std::ranges::none_of(aggregate->calls, needs_order));
  if (!ignores_order) return nullptr;
  std::vector<Rel> inputs = match.node->inputs;
  for (Rel& input : inputs) {
    if (Rel plain = unsorted(input)) input = std::move(plain);
  }
  return inputs == match.node->inputs ? nullptr : with_inputs(match.node, std::move(inputs));
}

}  // namespace

Rules simplification_rules() {
  return {
      {"SimplifyExpressions", simplify_expressions},
      rule("DropEmptyProject", drop_empty_project),
      rule("DecideConstantFilter", decide_constant_filter),
      {"PropagateEmptiness", propagate_emptiness},
      rule("DropDistinctOfUniqueRows", drop_distinct_of_unique_rows),
      {"DropUnneededSort", drop_unneeded_sort},
  };
}

}  // namespace galley
