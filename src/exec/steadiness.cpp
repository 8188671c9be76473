#include "exec/steadiness.h"

#include <algorithm>

#include "optimizer/rule.h"
#include "plan/body.h"
#include "plan/extension.h"

namespace galley {

Steadiness steadiness_of(const Operator& op, Steadiness inputs, bool is_on_cluster) {
  if (const auto* scan = std::get_if<op::Scan>(&op)) {
    return scan->source->metadata().has_definite_order ? Steadiness::same_order : Steadiness::other_order;
  }
  const auto* join = std::get_if<op::Join>(&op);
  const auto* aggregate = std::get_if<op::Aggregate>(&op);
  const auto is_ordered = [](const op::Aggregate::Call& call) {
    return call.function->meaning == AggregateFunction::Meaning::ordered;
  };
  const auto* deal = std::get_if<op::Deal>(&op);
  const auto* transform = std::get_if<op::Transform>(&op);
  const bool has_state = transform && transform->body->not_parallel;
  const bool draws = transform && std::ranges::any_of(transform->body->code, [](const Instruction& instruction) {
                       return instruction.function && instruction.function->effect == Effect::random;
                     });
  const bool goes_by_order = is_random(op) || (aggregate && std::ranges::any_of(aggregate->calls, is_ordered)) ||
                             (deal && deal->partitions > 1) || std::holds_alternative<op::Limit>(op) ||
                             std::holds_alternative<op::Window>(op) || has_state || draws || is_whole_extension(op);
  if (goes_by_order && inputs != Steadiness::same_order) return Steadiness::other_rows;
  const bool frees_order = (join && !join->keeps_order) || (aggregate && !aggregate->keeps_order) ||
                           std::holds_alternative<op::Window>(op) ||
                           (is_on_cluster && (join || aggregate || has_state));
  return frees_order ? std::max(inputs, Steadiness::other_order) : inputs;
}

}  // namespace galley
