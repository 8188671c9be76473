#include "plan/spatial_condition.h"

#include <algorithm>

namespace galley {

std::optional<SpatialCondition> SpatialCondition::of(const ExprPtr& test, const ColumnSet& left,
                                                     const ColumnSet& right) {
  if (!is_meant_by(*test)) return std::nullopt;
  const std::span arguments(test->arguments);
  const auto come_from = [](std::span<const ExprPtr> some, const ColumnSet& columns) {
    return std::ranges::all_of(some, [&](const ExprPtr& argument) { return reads_only(*argument, columns); }) &&
           std::ranges::any_of(some, [&](const ExprPtr& argument) { return reads_any(*argument, columns); });
  };
  const std::size_t first_size = test->means(Meaning::covers_point) ? 1 : 2;
  const bool starts_left = come_from(arguments.first(first_size), left);
  const ColumnSet& first = starts_left ? left : right;
  const ColumnSet& second = starts_left ? right : left;
  if (!come_from(arguments.first(first_size), first) || !come_from(arguments.subspan(first_size, 2), second))
    return std::nullopt;
  SpatialCondition condition{test, std::vector(arguments.size(), !starts_left)};
  std::fill_n(condition.is_left.begin(), first_size, starts_left);
  if (test->means(Meaning::covers_point) || reads_only(*arguments.back(), second)) return condition;
  condition.is_left.back() = starts_left;
  return reads_only(*arguments.back(), first) ? std::optional(condition) : std::nullopt;
}

bool SpatialCondition::is_plain() const { return std::ranges::none_of(call->arguments, &Expr::is_call); }

ExprPtr as_test(const op::Join& join, const ExprPtr& conjunct) {
  if (conjunct->means(Meaning::is_true)) return conjunct->arguments[0];
  return join.kind == op::Join::Kind::mark && conjunct->type.nullable ? nullptr : conjunct;
}

std::optional<IndexedCondition> indexed_condition(const op::Join& join, const Node& left, const Node& right) {
  if (join.is_lateral || !join.keys.empty()) return std::nullopt;
  Conditions conjuncts = conjuncts_of(join.condition);
  for (auto conjunct = conjuncts.begin(); conjunct != conjuncts.end(); ++conjunct) {
    ExprPtr test = as_test(join, *conjunct);
    while (test && test->means(Meaning::is_true)) test = test->arguments[0];
    if (!test || !SpatialCondition::is_meant_by(*test)) continue;
    const auto spatial = SpatialCondition::of(test, ids_of(left.columns), ids_of(right.columns));
    if (!spatial || !spatial->is_plain()) continue;
    ExprPtr indexed = std::move(*conjunct);
    conjuncts.erase(conjunct);
    return IndexedCondition{*spatial, std::move(indexed), std::move(conjuncts)};
  }
  return std::nullopt;
}

}  // namespace galley
