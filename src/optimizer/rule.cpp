#include "optimizer/rule.h"

#include <algorithm>

namespace galley {

Rel rebuilt(Operator op, std::vector<Rel> inputs) {
  if (auto* pairs = std::get_if<op::Join>(&op)) return join(std::move(*pairs), inputs[0], inputs[1]);
  if (auto* groups = std::get_if<op::Aggregate>(&op)) return aggregate(std::move(*groups), inputs[0]);
  if (!std::holds_alternative<op::Union>(op)) return extend(inputs[0], std::move(op));
  std::vector<Column> columns = defined_columns(op);
  return make_node(std::move(op), std::move(inputs), std::move(columns));
}

bool any_node(const Node& plan, const std::function<bool(const Node&)>& test) {
  return test(plan) || std::ranges::any_of(plan.inputs, [&](const Rel& input) { return any_node(*input, test); });
}

bool is_random(const Operator& op) {
  if (const auto* filter = std::get_if<op::Filter>(&op)) return filter->condition->is_random;
  if (const auto* pairs = std::get_if<op::Join>(&op)) return pairs->condition && pairs->condition->is_random;
  const auto* project = std::get_if<op::Project>(&op);
  return project && std::ranges::any_of(project->definitions, [](const auto& made) { return made.expr->is_random; });
}

}  // namespace galley
