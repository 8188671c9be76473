// The rules that put other logical plans for the same rows into the memo.
#include <deque>

#include "optimizer/join_order.h"
#include "optimizer/memo.h"
#include "plan/sequential.h"

namespace galley {
namespace {

using Part = JoinGraph::Part;

class JoinInserter {
 public:
  JoinInserter(const Rel& plan, Planning& planning)
      : planning_(planning),
        graph_(
            plan, [&](const Rel& input) { return planning.insert(input).representative(); }, planning.metadata),
        orders_(graph_, planning.shake) {}

  /// The best order goes in whole. Then come the runners-up, from the top down, while there is room.
  Group& insert() {
    const std::size_t room = 40 + 4 * graph_.size();
    Group& root = group_for(graph_.all());
    for (; !unexplored_.empty() && groups_.size() < room; unexplored_.pop_front()) {
      const Part part = unexplored_.front();
      const std::vector<JoinOrders::Split>& splits = orders_.splits(part);
      for (const JoinOrders::Split& split : std::span(splits).subspan(1)) {
        // Sorted inputs or a cheaper exchange do not make up for more than this.
        constexpr double most_worse = 4;
        if (split.cost > most_worse * splits.front().cost) break;
        Rel expression = expression_for(split);
        groups_.at(part)->expressions.push_back(std::move(expression));
      }
    }
    return root;
  }

 private:
  Rel expression_for(const JoinOrders::Split& split) {
    const Rel left = group_for(split.left).representative();
    return graph_.join(split.left, left, split.right, group_for(split.right).representative());
  }

  Group& group_for(Part part) {
    if (std::has_single_bit(part)) return planning_.memo.group_of(graph_.input(std::countr_zero(part)));
    if (const auto known = groups_.find(part); known != groups_.end()) return *known->second;
    unexplored_.push_back(part);
    const Rel best = expression_for(orders_.splits(part).front());
    planning_.metadata.assume_rows(best, orders_.rows(part));
    return *(groups_[part] = &planning_.memo.add(best));
  }

  Planning& planning_;
  JoinGraph graph_;
  JoinOrders orders_;
  std::unordered_map<Part, Group*> groups_;
  std::deque<Part> unexplored_;
};

Group* reorder_joins(const Rel& plan, Planning& planning) {
  return JoinGraph::starts_at(*plan) ? &JoinInserter(plan, planning).insert() : nullptr;
}

/// A group for a node, and as its second expression `second` over each worker's own run of `first`.
Group* with_halves(const Rel& plan, Planning& planning, const std::function<Rel(const Rel&)>& first, Operator second) {
  const Rel input = planning.insert(plan->input()).representative();
  Group& whole = planning.memo.add(with_inputs(plan, {input}));
  const Rel partial = first(input);
  const double rows = whole.volume.rows * static_cast<double>(planning.workers);
  planning.metadata.assume_rows(partial, std::min(rows, planning.metadata.rows(input)));
  planning.memo.add(partial).is_partial = true;
  whole.expressions.push_back(make_node(std::move(second), {partial}, plan->columns));
  return &whole;
}

Group* split_aggregate(const Rel& plan, Planning& planning) {
  const auto* whole = plan->as<op::Aggregate>();
  if (!whole || planning.workers == 1 || is_sequential(*whole)) return nullptr;
  op::Aggregate partial = *whole;
  op::Aggregate final = *whole;
  partial.step = op::Aggregate::Step::partial;
  final.step = op::Aggregate::Step::final;
  for (std::size_t i = 0; i < whole->calls.size(); ++i) {
    partial.calls[i].column = new_column("state", {whole->calls[i].function->state});
    final.calls[i].arguments = {partial.calls[i].column.id};
    final.calls[i].filter.reset();
  }
  return with_halves(plan, planning, [&](const Rel& input) { return aggregate(partial, input); }, std::move(final));
}

Group* split_limit(const Rel& plan, Planning& planning) {
  const auto* sort = plan->as<op::Sort>();
  const auto* limit = plan->as<op::Limit>();
  if (planning.workers == 1 || !((sort && sort->limit) || (limit && limit->count) || plan->as<op::Sample>()))
    return nullptr;
  const Operator partial = limit ? op::Limit{0, limit->offset + *limit->count} : plan->op;
  return with_halves(plan, planning, [&](const Rel& input) { return extend(input, partial); }, plan->op);
}

}  // namespace

std::vector<Exploration> standard_explorations() {
  return {{"ReorderJoins", reorder_joins}, {"SplitAggregate", split_aggregate}, {"SplitLimit", split_limit}};
}

}  // namespace galley
