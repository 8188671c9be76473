#include "optimizer/rule.h"

#include <algorithm>
#include <limits>

namespace galley {

Rel rebuilt(Operator op, std::vector<Rel> inputs) {
  if (auto* pairs = std::get_if<op::Join>(&op)) return join(std::move(*pairs), inputs[0], inputs[1]);
  if (auto* groups = std::get_if<op::Aggregate>(&op)) return aggregate(std::move(*groups), inputs[0]);
  if (!std::holds_alternative<op::Union>(op) && !std::holds_alternative<op::Extension>(op))
    return extend(inputs[0], std::move(op));
  std::vector<Column> columns = defined_columns(op);
  return make_node(std::move(op), std::move(inputs), std::move(columns));
}

Order take_order(Rel& plan) {
  if (const auto* sort = plan->as<op::Sort>()) {
    Order order = sort->order;
    plan = sort->limit ? extend(plan->input(), *sort) : plan->input();
    return order;
  }
  if (!plan->as<op::Project>() && !plan->as<op::Filter>() && !plan->as<op::Limit>()) return {};
  Rel input = plan->input();
  Order order = take_order(input);
  if (order.empty()) return order;
  if (plan->as<op::Limit>()) input = extend(input, op::Sort{order});
  plan = extend(input, plan->op);
  return order;
}

std::optional<std::uint64_t> rows_read(const op::Limit& limit) {
  if (!limit.count || *limit.count > std::numeric_limits<std::int64_t>::max() - limit.offset) return std::nullopt;
  return limit.offset + *limit.count;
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
