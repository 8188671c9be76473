#include "optimizer/product.h"

#include "optimizer/conditions.h"
#include "plan/spatial_condition.h"

namespace galley {

Product::Product(const Rel& joins) { add(joins); }

void Product::add(const Rel& node) {
  const auto* pairs = node->as<op::Join>();
  if (!pairs || !is_product(*pairs)) return inputs_.push_back(node);
  for (const Rel& input : node->inputs) add(input);
  const auto column = [&](std::size_t side, ColumnId id) { return reference(column_at(*node->inputs[side], id)); };
  for (const auto& [left, right, nulls] : pairs->keys) {
    const Meaning meaning = nulls == op::Join::Key::Nulls::match ? Meaning::same : Meaning::equal;
    conditions_.push_back(compare(meaning, column(0, left), column(1, right)));
  }
  conditions_.append_range(conjuncts_of(pairs->condition));
}

Rel Product::take_linked_to(std::span<const ExprPtr> expressions) {
  ColumnSet linked;
  for (const ExprPtr& expr : expressions) add_columns_of(*expr, linked);
  Rel taken;
  const auto is_linked = [&](const Rel& input) {
    return std::ranges::any_of(input->columns, [&](const Column& column) { return linked.contains(column.id); });
  };
  for (auto next = std::ranges::find_if(inputs_, is_linked); next != inputs_.end();
       next = std::ranges::find_if(inputs_, is_linked)) {
    const ColumnSet columns = ids_of((*next)->columns);
    taken = taken ? join({}, taken, *next) : *next;
    inputs_.erase(next);
    for (const ExprPtr& condition : conditions_) {
      const bool is_link = condition->means(Meaning::equal) || condition->means(Meaning::same) ||
                           SpatialCondition::is_meant_by(*condition);
      if (is_link && reads_any(*condition, columns)) add_columns_of(*condition, linked);
    }
  }
  if (!taken) return nullptr;
  const ColumnSet columns = ids_of(taken->columns);
  return filter(taken, take_if(conditions_, [&](const ExprPtr& test) { return reads_only(*test, columns); }));
}

Rel Product::joined_with(Rel plan) const {
  for (const Rel& input : inputs_) plan = join({}, plan, input);
  return filter(std::move(plan), conditions_);
}

}  // namespace galley
