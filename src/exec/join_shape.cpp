#include "exec/join_shape.h"

#include <algorithm>

#include "base/error.h"

namespace galley {
namespace {

JoinShape::Side side_of(const Node& node, const op::Join& join, bool is_left) {
  using Alone = JoinShape::Alone;
  using enum op::Join::Kind;
  JoinShape::Side side{*node.inputs[is_left ? 0 : 1], is_left, {}, Alone::none, is_left && join.kind == left_single};
  for (const op::Join::Key& key : join.keys) {
    side.keys.push_back(place_of(is_left ? key.left : key.right, side.node.columns));
  }
  if (is_left ? join.keeps_unmatched_left() : join.keeps_unmatched_right()) side.alone = Alone::unmatched;
  if (is_left && join.kind == left_semi) side.alone = Alone::matched;
  if (is_left && join.kind == mark) side.alone = Alone::all;
  return side;
}

}  // namespace

JoinShape::JoinShape(const Node& node, const op::Join& join)
    : node(node),
      join(join),
      probe(side_of(node, join, !join.builds_left)),
      build(side_of(node, join, join.builds_left)),
      condition(join.condition) {
  if (join.method == op::Join::Method::spatial) {
    const std::optional<IndexedCondition> indexed = indexed_condition(join, *node.inputs[0], *node.inputs[1]);
    require(indexed.has_value(), "a spatial join has nothing to index");
    spatial = indexed->spatial;
    condition = indexed->others.empty() ? nullptr : all_of(indexed->others);
  }
  require(!join.nearest || (spatial && !condition), "only a spatial index finds the nearest partners");
  const ColumnSet probed = ids_of(probe.node.columns);
  const auto source_of = [&](const Column& column) -> Source {
    if (join.mark && column.id == join.mark->id) return {Source::From::mark, 0, Kind::boolean};
    if (join.nearest && column.id == join.nearest->rank.id) return {Source::From::rank, 0, Kind::int32};
    const bool is_probed = probed.contains(column.id);
    return {is_probed ? Source::From::probe : Source::From::build,
            place_of(column.id, (is_probed ? probe : build).node.columns), column.type.kind};
  };
  std::ranges::transform(node.columns, std::back_inserter(output), source_of);
  if (!condition && !join.nearest) return;
  ColumnSet read;
  add_columns_of(condition ? *condition : *join.condition, read);
  for (const Rel& input : node.inputs) {
    std::ranges::copy_if(input->columns, std::back_inserter(condition_columns),
                         [&](const Column& column) { return read.contains(column.id); });
  }
  std::ranges::transform(condition_columns, std::back_inserter(condition_sources), source_of);
}

void JoinShape::observe(const Side& side, const Batch& rows) {
  if (side.is_left || !has_unknown_nulls() || rows.rows == 0) return;
  right_has_rows = true;
  if (has_null(rows.columns[side.keys[0]])) right_has_null = true;
}

bool has_null(const Vector& column) {
  if (column.kind() == Kind::any) {
    return std::ranges::any_of(std::span(column.cells<Value>(), column.size()), &Value::is_null);
  }
  return column.validity() && std::ranges::contains(std::span(column.validity(), column.size()), false);
}

}  // namespace galley
