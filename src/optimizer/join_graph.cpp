#include "optimizer/join_graph.h"

#include <ranges>

#include "optimizer/conditions.h"
#include "optimizer/product.h"
#include "plan/spatial_condition.h"

namespace galley {
namespace {

using Part = JoinGraph::Part;
using enum op::Join::Kind;

Part bit(std::size_t index) { return Part{1} << index; }
bool is_within(Part inner_part, Part outer_part) { return (inner_part & ~outer_part) == 0; }

}  // namespace

bool JoinGraph::starts_at(const Node& node) {
  const auto* pairs = node.as<op::Join>();
  if (!pairs || pairs->is_lateral || pairs->keeps_order || pairs->nearest) return false;
  ColumnSet own = ids_of(node.inputs[0]->columns);
  own.merge(ids_of(node.inputs[1]->columns));
  if (pairs->condition && (!is_safe(pairs->condition) || !reads_only(*pairs->condition, own))) return false;
  return pairs->kind == inner || pairs->kind == left || pairs->kind == left_semi || pairs->kind == left_anti;
}

JoinGraph::JoinGraph(const Rel& root, const std::function<Rel(const Rel&)>& prepare, Metadata& metadata)
    : output_(root->columns) {
  std::vector<op::Join::Key> keys;
  take_apart(root, most_inputs, {}, keys);
  for (std::size_t index = 0; index < size(); ++index) {
    inputs_[index].plan = prepare(inputs_[index].plan);
    for (const Column& column : input(index)->columns) input_of_[column.id] = index;
    if (inputs_[index].attachment) attached_ |= bit(index);
  }
  for (const op::Join::Key& key : keys) add_key(key);
  for (const EqualColumns& equal : classes_) {
    for (const EqualColumns::Member& member : equal.members) inputs_[member.input].neighbours |= equal.inputs;
  }
  for (Residual& residual : residuals_) {
    ColumnSet read;
    add_columns_of(*residual.condition, read);
    residual.reads = readers_of(read);
    if (std::popcount(residual.reads) == 2 && SpatialCondition::is_meant_by(*residual.condition))
      link_by_index(residual);
    // One that reads a single input, or none, is tested at the end.
    if (std::popcount(residual.reads) < 2) residual.reads = all() & ~attached_;
  }
  for (std::size_t index = 0; index < size(); ++index) {
    if (!inputs_[index].attachment) continue;
    ColumnSet read;
    add_columns_read(*inputs_[index].attachment, read);
    inputs_[index].reads = readers_of(read) & ~bit(index);
  }
  estimate(metadata);
  find_needs(*root);
}

// An inner join that tests what a left join has filled with NULLs must come after it, so that one stays whole.
void JoinGraph::take_apart(const Rel& node, std::size_t room, ColumnSet tested, std::vector<op::Join::Key>& keys) {
  const auto is_tested = [&](const Column& column) { return tested.contains(column.id); };
  const auto* pairs = node->as<op::Join>();
  if (room < 2 || !starts_at(*node) ||
      (pairs->kind == left && std::ranges::any_of(node->inputs[1]->columns, is_tested))) {
    return inputs_.push_back({node});
  }
  if (pairs->kind != inner) {
    take_apart(node->inputs[0], room - 1, std::move(tested), keys);
    return inputs_.push_back({.plan = node->inputs[1], .attachment = *pairs});
  }
  add_columns_read(*pairs, tested);
  keys.append_range(pairs->keys);
  for (const ExprPtr& condition : conjuncts_of(pairs->condition)) residuals_.push_back({condition});
  const std::size_t before = size();
  take_apart(node->inputs[0], room - 1, tested, keys);
  take_apart(node->inputs[1], room - (size() - before), std::move(tested), keys);
}

// A class has one column of an input at most: nothing would test that two of them are equal.
void JoinGraph::add_key(const op::Join::Key& key) {
  const std::size_t first = input_of_.at(key.left);
  const std::size_t second = input_of_.at(key.right);
  EqualColumns added{{{key.left, first}, {key.right, second}}, bit(first) | bit(second), key.nulls};
  std::erase_if(classes_, [&](const EqualColumns& known) {
    Part common = 0;
    for (const EqualColumns::Member& member : known.members) {
      if (std::ranges::contains(added.members, member.column, &EqualColumns::Member::column))
        common |= bit(member.input);
    }
    if (common == 0 || known.nulls != added.nulls || common != (known.inputs & added.inputs)) return false;
    std::ranges::copy_if(known.members, std::back_inserter(added.members),
                         [&](const EqualColumns::Member& member) { return !(bit(member.input) & common); });
    added.inputs |= known.inputs;
    return true;
  });
  std::ranges::sort(added.members, {}, &EqualColumns::Member::input);
  classes_.push_back(std::move(added));
}

void JoinGraph::link_by_index(const Residual& residual) {
  Input& first = inputs_[std::countr_zero(residual.reads)];
  Input& second = inputs_[std::bit_width(residual.reads) - 1];
  const auto spatial =
      SpatialCondition::of(residual.condition, ids_of(first.plan->columns), ids_of(second.plan->columns));
  if (!spatial || !spatial->is_plain()) return;
  first.neighbours |= residual.reads;
  second.neighbours |= residual.reads;
  has_spatial_links_ = true;
}

Part JoinGraph::readers_of(const ColumnSet& columns) const {
  Part part = 0;
  for (const ColumnId id : columns) part |= bit(input_of_.at(id));
  return part;
}

const JoinGraph::EqualColumns::Member& JoinGraph::EqualColumns::first_in(Part part) const {
  return *std::ranges::find_if(members, [&](const Member& member) { return bit(member.input) & part; });
}

void JoinGraph::estimate(Metadata& metadata) {
  const EstimateOf column = [&](ColumnId id) { return metadata.column(input(input_of_.at(id)), id); };
  double most_rows = 1;
  for (std::size_t index = 0; index < size(); ++index) {
    inputs_[index].rows = metadata.rows(input(index));
    most_rows = std::max(most_rows, inputs_[index].rows);
    if (metadata.facts(input(index)).has_at_most(1)) single_rows_ |= bit(index);
  }
  for (EqualColumns& equal : classes_) {
    for (EqualColumns::Member& member : equal.members) member.distinct = column(member.column).distinct;
  }
  for (Residual& residual : residuals_) residual.selectivity = selectivity({residual.condition}, column, most_rows);

  composites_.resize(size());
  for (std::size_t later = 0; later < size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      std::vector<KeyEstimate> keys;
      double independent = 1;
      for (const EqualColumns& equal : classes_) {
        if (!is_within(bit(earlier) | bit(later), equal.inputs)) continue;
        keys.push_back({equal.first_in(bit(earlier)).distinct, equal.first_in(bit(later)).distinct});
        independent *= std::max(keys.back().left_distinct, keys.back().right_distinct);
      }
      if (keys.size() < 2) continue;
      composites_[later].push_back(
          {bit(earlier), independent * key_selectivity(keys, inputs_[earlier].rows, inputs_[later].rows)});
    }
  }

  for (Input& attached : inputs_) {
    if (!attached.attachment) continue;
    const op::Join& pairs = *attached.attachment;
    std::vector<KeyEstimate> keys;
    double left_rows = 1;
    for (const op::Join::Key& key : pairs.keys) {
      keys.push_back({column(key.left).distinct, column(key.right).distinct});
      left_rows = std::max(left_rows, metadata.rows(input(input_of_.at(key.left))));
    }
    const double residual = selectivity(conjuncts_of(pairs.condition), column, most_rows);
    attached.factor = rows_for_each_left(pairs.kind, keys, left_rows, attached.rows, residual);
  }
}

void JoinGraph::find_needs(const Node& root) {
  std::unordered_map<ColumnId, Part> readers;
  const auto note = [&](const ColumnSet& columns, Part part) {
    for (const ColumnId id : columns) readers[id] |= part;
  };
  for (const EqualColumns& equal : classes_) {
    for (const EqualColumns::Member& member : equal.members) readers[member.column] |= equal.inputs;
  }
  for (const Residual& residual : residuals_) {
    ColumnSet read;
    add_columns_of(*residual.condition, read);
    note(read, residual.reads);
  }
  for (std::size_t index = 0; index < size(); ++index) {
    ColumnSet read;
    if (inputs_[index].attachment) add_columns_read(*inputs_[index].attachment, read);
    note(read, bit(index));
  }
  const ColumnSet output = ids_of(root.columns);
  for (std::size_t index = 0; index < size(); ++index) {
    for (Column column : input(index)->columns) {
      column.type.nullable |= is_attached(bit(index));
      needs_.push_back({column, bit(index), readers[column.id], output.contains(column.id), row_bytes({column})});
    }
  }
}

bool JoinGraph::can_join(Part first, Part second) const {
  return !is_attached(first) && (!is_attached(second) || is_within(inputs_[std::countr_zero(second)].reads, first));
}

Part JoinGraph::neighbours(Part part) const {
  Part found = 0;
  for (Part rest = part; rest != 0; rest &= rest - 1) found |= inputs_[std::countr_zero(rest)].neighbours;
  return found & ~part;
}

bool JoinGraph::needs_spatial_index(Part first, Part second) const {
  const auto is_key = [&](const EqualColumns& equal) { return (equal.inputs & first) && (equal.inputs & second); };
  return has_spatial_links_ && (neighbours(first) & second) && std::ranges::none_of(classes_, is_key);
}

Volume JoinGraph::volume(Part part) const {
  if (std::has_single_bit(part)) {
    const Input& only = inputs_[std::countr_zero(part)];
    return {only.rows, row_bytes(only.plan->columns)};
  }
  // The product of 64 large numbers overflows a double.
  long double rows = 1;
  for (Part rest = part; rest != 0; rest &= rest - 1) {
    const std::size_t index = std::countr_zero(rest);
    double composite = 1;
    for (const auto& [earlier, factor] : composites_[index])
      composite = earlier & part ? std::max(composite, factor) : composite;
    rows *= composite * (inputs_[index].attachment ? inputs_[index].factor : inputs_[index].rows);
  }
  for (const EqualColumns& equal : classes_) {
    if (std::popcount(equal.inputs & part) < 2) continue;
    double fewest = std::numeric_limits<double>::max();
    for (const EqualColumns::Member& member : equal.members) {
      if (!(bit(member.input) & part)) continue;
      rows /= member.distinct;
      fewest = std::min(fewest, member.distinct);
    }
    rows *= fewest;
  }
  for (const Residual& residual : residuals_) rows *= is_within(residual.reads, part) ? residual.selectivity : 1;
  Volume volume{static_cast<double>(std::clamp(rows, 1.0L, 1e30L))};
  for (const Need& need : needs_) volume.bytes += need.holds_in(part) ? need.bytes : 0;
  return volume;
}

Rel JoinGraph::join(Part first, const Rel& left_plan, Part second, const Rel& right_plan) const {
  const Part both = first | second;
  op::Join pairs = is_attached(second) ? *inputs_[std::countr_zero(second)].attachment : op::Join();
  if (!is_attached(second)) {
    for (const EqualColumns& equal : classes_) {
      if (!(equal.inputs & first) || !(equal.inputs & second)) continue;
      pairs.keys.push_back({equal.first_in(first).column, equal.first_in(second).column, equal.nulls});
    }
    Conditions conditions;
    for (const auto& [condition, reads, share] : residuals_) {
      if (is_within(reads, both) && !is_within(reads, first) && !is_within(reads, second))
        conditions.push_back(condition);
    }
    pairs.condition = as_join_condition(conditions);
  }
  std::vector<Column> columns;
  for (const Need& need : needs_) {
    if (need.holds_in(both)) columns.push_back(need.column);
  }
  return make_node(std::move(pairs), {left_plan, right_plan}, both == all() ? output_ : columns);
}

}  // namespace galley
