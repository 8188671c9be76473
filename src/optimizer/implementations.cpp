// The rules that offer ways to run each logical operator.
#include <algorithm>
#include <ranges>

#include "optimizer/memo.h"
#include "optimizer/rule.h"
#include "optimizer/same_order.h"
#include "optimizer/source_rules.h"
#include "plan/body.h"
#include "plan/extension.h"
#include "plan/spatial_condition.h"

namespace galley {
namespace {

using Candidates = std::vector<Candidate>;
using enum Distribution::Form;

Distribution on_one(const Demand& demand) { return {demand.is_for_cluster() ? single : any}; }

/// What is wanted of the node, in the columns of one input. Nothing if that lacks some. Only an Exchange broadcasts.
std::optional<Traits> passed_down(const Demand& demand, std::size_t index = 0) {
  const auto* project = demand.node->as<op::Project>();
  const auto* join = demand.node->as<op::Join>();
  const Node& input = *demand.node->inputs[index];
  bool is_there = demand.wanted.distribution.form != broadcast;
  const auto lower = [&](ColumnId& id, bool is_for_order) {
    for (std::size_t i = project ? project->definitions.size() : 0; i-- > 0;) {
      const auto& [column, expr] = project->definitions[i];
      const Expr& source = is_for_order ? *with_same_order(*expr) : *expr;
      if (column.id == id && source.is_column()) id = source.column;
    }
    for (std::size_t i = 0; join && join->kind == op::Join::Kind::inner && i < join->keys.size(); ++i) {
      const op::Join::Key& key = join->keys[i];
      if (id == (index == 0 ? key.right : key.left)) id = index == 0 ? key.left : key.right;
    }
    is_there &= has_column(input, id);
  };
  Traits traits = demand.wanted;
  for (SortKey& key : traits.order) lower(key.column, true);
  for (ColumnId& id : traits.distribution.columns) lower(id, false);
  return is_there ? std::optional(std::move(traits)) : std::nullopt;
}

/// The ways to ask for rows that are the same in these columns to be together. The first asks nothing, and does if they
/// happen to be.
std::vector<Distribution> placements(const Demand& demand, const std::vector<ColumnId>& columns) {
  std::vector<Distribution> ways(1);
  if (!demand.is_for_cluster() || demand.group.is_partial) return ways;
  const Distribution& wanted = demand.wanted.distribution;
  const auto is_among = [&](ColumnId id) { return std::ranges::contains(columns, id); };
  if (wanted.form == hashed && std::ranges::all_of(wanted.columns, is_among)) return {wanted};
  ways.push_back({columns.empty() ? single : hashed, columns});
  return ways;
}

/// The order that a source under the plan declares for the first of these columns. Empty if there is none.
Order declared_order(const Node& plan, const std::vector<ColumnId>& columns) {
  const auto* sorted = plan.as<op::Sorted>();
  if (sorted && std::ranges::contains(columns, sorted->order.front().column)) return sorted->order;
  for (const Rel& input : plan.inputs) {
    if (Order order = declared_order(*input, columns); !order.empty()) return order;
  }
  return {};
}

/// An order by all the columns that starts like `model`, as far as that goes by them.
Order order_like(const Order& model, const std::vector<ColumnId>& columns) {
  ColumnSet left(std::from_range, columns);
  Order order(model.begin(),
              std::ranges::find_if(model, [&](const SortKey& key) { return !left.contains(key.column); }));
  for (const SortKey& key : order) left.erase(key.column);
  for (const ColumnId id : columns) {
    if (left.erase(id) > 0) order.push_back({id});
  }
  return order;
}

/// Whether a hash of the keys brings partners together, and spreads the rows.
bool can_hash(const Demand& demand, const op::Join& join) {
  const Node& left = *demand.node->inputs[0];
  return std::ranges::any_of(join.keys, [&](const op::Join::Key& key) {
    return key.nulls != op::Join::Key::Nulls::unknown && column_at(left, key.left).type.kind != Kind::boolean;
  });
}

double bytes_of_side(const Demand& demand, std::size_t side) {
  return demand.input(side)->volume.rows * demand.input(side)->volume.bytes;
}

/// Every task that reads a broadcast builds its own table of it, and there can be many more tasks than workers.
bool may_broadcast(const Demand& demand, const op::Join& join, std::size_t side) {
  constexpr double most_bytes = 256 << 20;
  const bool would_stream = join.keeps_order && join.builds_left != (side == 0);
  return !can_hash(demand, join) || (!would_stream && bytes_of_side(demand, side) <= most_bytes);
}

/// The order of TDL's rows is that of the side that streams, so that side stays where it is if that costs little.
bool must_broadcast_held_side(const Demand& demand, const op::Join& join) {
  constexpr double most_bytes = 32 << 20;
  const bool keeps_held_rows =
      join.builds_left ? join.keeps_unmatched_left() || !join.gives_right() : join.keeps_unmatched_right();
  return join.keeps_order && !keeps_held_rows &&
         (!can_hash(demand, join) || bytes_of_side(demand, join.builds_left ? 0 : 1) <= most_bytes);
}

/// What to ask of the two inputs of a join so that partners meet.
std::vector<std::array<Distribution, 2>> meetings(const Demand& demand, const op::Join& join) {
  if (!demand.is_for_cluster()) return {{}};
  std::vector<std::array<Distribution, 2>> ways;
  const auto keeping = [&](std::size_t side) { return passed_down(demand, side).value_or(Traits()).distribution; };
  const std::size_t smaller = demand.input(0)->volume.rows < demand.input(1)->volume.rows ? 0 : 1;
  for (const std::size_t moved : {1, 0}) {
    // To gather a whole input for a join would leave the other workers idle, so `single` is not passed down.
    std::array<Distribution, 2> way;
    if (demand.wanted.distribution.form == hashed) way[1 - moved] = keeping(1 - moved);
    way[moved] = {broadcast};
    if (join.builds_left == (moved == 0) && must_broadcast_held_side(demand, join)) return {way};
    if (may_broadcast(demand, join, moved)) ways.push_back(way);
    way[moved] = {single};
    if (moved == smaller) ways.push_back(way);
  }
  const auto by = [&](std::span<const op::Join::Key> keys) {
    std::array<Distribution, 2> way{Distribution{hashed}, Distribution{hashed}};
    for (const op::Join::Key& key : keys) {
      way[0].columns.push_back(key.left);
      way[1].columns.push_back(key.right);
    }
    ways.push_back(std::move(way));
  };
  // More keys would spread the rows no better, and each choice of them is another search of both inputs.
  constexpr std::size_t most_keys = 4;
  if (!join.keys.empty()) by(std::span(join.keys).first(std::min(join.keys.size(), most_keys)));
  for (std::size_t i = 0; join.keys.size() > 1 && join.keys.size() <= most_keys && i < join.keys.size(); ++i) {
    // An input may be placed by one key already. One with few values would leave workers idle.
    const double values = demand.planning.metadata.column(demand.node->inputs[0], join.keys[i].left).distinct;
    if (values >= std::min(10.0 * static_cast<double>(demand.planning.workers), demand.input(0)->volume.rows))
      by(std::span(join.keys).subspan(i, 1));
  }
  if (join.keys.empty() && join.kind == op::Join::Kind::full)
    ways.push_back({Distribution{single}, Distribution{single}});
  return ways;
}

void offer_either_side_held(const Demand& demand, op::Join join, Candidates& candidates) {
  const bool is_settled = join.keeps_order || join.nearest;
  const std::vector<bool> choices = is_settled ? std::vector{join.builds_left} : std::vector{false, true};
  for (const auto& [left, right] : meetings(demand, join)) {
    for (const bool builds_left : choices) {
      join.builds_left = builds_left;
      candidates.push_back({join, {{demand.input(0), {{}, left}}, {demand.input(1), {{}, right}}}});
    }
  }
}

std::optional<IndexedCondition> indexed_condition(const Demand& demand, const op::Join& join) {
  return galley::indexed_condition(join, *demand.node->inputs[0], *demand.node->inputs[1]);
}

// An index costs little even for few rows, and a nested loop is ruinous if they turn out to be many.
void hash_or_nested_loop_join(const Demand& demand, Candidates& candidates) {
  const auto* logical = demand.node->as<op::Join>();
  if (!logical || logical->is_lateral || !demand.wanted.order.empty() || indexed_condition(demand, *logical)) return;
  op::Join join = *logical;
  join.method = join.keys.empty() ? op::Join::Method::nested_loop : op::Join::Method::hash;
  offer_either_side_held(demand, std::move(join), candidates);
}

void spatial_join(const Demand& demand, Candidates& candidates) {
  const auto* logical = demand.node->as<op::Join>();
  std::optional<IndexedCondition> indexed = logical ? indexed_condition(demand, *logical) : std::nullopt;
  if (!indexed || !demand.wanted.order.empty()) return;
  op::Join join = *logical;
  join.method = op::Join::Method::spatial;
  indexed->others.insert(indexed->others.begin(), indexed->conjunct);
  join.condition = all_of(indexed->others);
  offer_either_side_held(demand, std::move(join), candidates);
}

void merge_join(const Demand& demand, Candidates& candidates) {
  using enum op::Join::Kind;
  const auto* logical = demand.node->as<op::Join>();
  if (!logical || logical->keys.empty() || logical->keeps_order) return;
  if (!std::ranges::contains(std::array{inner, left, left_semi, left_anti}, logical->kind)) return;
  op::Join join = *logical;
  join.method = op::Join::Method::merge;
  const auto left_keys = join.keys | std::views::transform(&op::Join::Key::left) | std::ranges::to<std::vector>();
  const Order model =
      demand.wanted.order.empty() ? declared_order(*demand.node->inputs[0], left_keys) : demand.wanted.order;
  // Nothing is likely to be in the order of so many keys already, and sorting for them never wins.
  constexpr std::size_t most_keys_to_sort_by = 4;
  if (model.empty() && join.keys.size() > most_keys_to_sort_by) return;
  std::ranges::stable_sort(
      join.keys, {}, [&](const op::Join::Key& key) { return std::ranges::find(model, key.left, &SortKey::column); });
  std::array<Order, 2> orders;
  for (const op::Join::Key& key : join.keys) {
    orders[0].push_back({key.left});
    orders[1].push_back({key.right});
  }
  for (const auto& [first, second] : meetings(demand, join)) {
    candidates.push_back({join, {{demand.input(0), {orders[0], first}}, {demand.input(1), {orders[1], second}}}});
  }
}

// Its right input runs anew for each row, as it was written.
void lateral_join(const Demand& demand, Candidates& candidates) {
  const auto* join = demand.node->as<op::Join>();
  if (join && join->is_lateral) candidates.push_back({*join, {{demand.input(), {}}}});
}

void offer_aggregate(const Demand& demand, op::Aggregate aggregate, op::Aggregate::Method method, const Order& order,
                     Candidates& candidates) {
  aggregate.method = method;
  std::vector<Distribution> ways = placements(demand, aggregate.keys);
  // States are gathered, and never all the rows.
  if (aggregate.keys.empty() && aggregate.step == op::Aggregate::Step::whole) ways.resize(1);
  for (Distribution& way : ways) candidates.push_back({aggregate, {{demand.input(), {order, std::move(way)}}}});
}

void hash_aggregate(const Demand& demand, Candidates& candidates) {
  const auto* aggregate = demand.node->as<op::Aggregate>();
  if (aggregate && demand.wanted.order.empty())
    offer_aggregate(demand, *aggregate, op::Aggregate::Method::hash, {}, candidates);
}

void streaming_aggregate(const Demand& demand, Candidates& candidates) {
  const auto* aggregate = demand.node->as<op::Aggregate>();
  if (!aggregate || aggregate->keys.empty() || aggregate->keeps_order) return;
  const Order model =
      demand.wanted.order.empty() ? declared_order(*demand.node->input(), aggregate->keys) : demand.wanted.order;
  offer_aggregate(demand, *aggregate, op::Aggregate::Method::streaming, order_like(model, aggregate->keys), candidates);
}

// A logical Sort only asks for an order. Whether anything must be sorted for it is up to the group below.
void ordered_input(const Demand& demand, Candidates& candidates) {
  const auto* sort = demand.node->as<op::Sort>();
  if (!sort) return;
  // To stop after the first rows would leave a declared order unchecked, and the least row could be among the rest.
  if (sort->limit && any_node(*demand.node, [](const Node& node) { return node.as<op::Sorted>(); })) return;
  const Traits wanted{sort->order, demand.group.is_partial ? Distribution() : on_one(demand)};
  candidates.push_back({sort->limit ? Operator(op::Limit{0, sort->limit}) : op::Project(), {{demand.input(), wanted}}});
}

void top_n(const Demand& demand, Candidates& candidates) {
  const auto* sort = demand.node->as<op::Sort>();
  if (!sort || !sort->limit) return;
  for (Distribution& way : placements(demand, {}))
    candidates.push_back({*sort, {{demand.input(), {{}, std::move(way)}}}});
}

void sorted_window(const Demand& demand, Candidates& candidates) {
  const auto* logical = demand.node->as<op::Window>();
  if (!logical) return;
  op::Window window = *logical;
  window.is_sorted = true;
  Order order = order_like(declared_order(*demand.node->input(), window.partition), window.partition);
  order.append_range(window.order);
  for (Distribution& way : placements(demand, window.partition))
    candidates.push_back({window, {{demand.input(), {order, std::move(way)}}}});
}

void as_it_is(const Demand& demand, Candidates& candidates) {
  const Node& node = *demand.node;
  if (node.as<op::Join>() || node.as<op::Aggregate>() || node.as<op::Sort>() || node.as<op::Window>()) return;
  const bool takes_some = node.as<op::Sample>() || node.as<op::Limit>();
  const bool needs_all = is_whole_extension(node.op) || (takes_some && !demand.group.is_partial);
  Candidate plain{node.op};
  for (std::size_t index = 0; index < node.inputs.size(); ++index) {
    plain.inputs.push_back({demand.input(index), {{}, needs_all ? on_one(demand) : Distribution()}});
  }
  candidates.push_back(plain);
  if (const std::optional<Distribution> by_partition = placement_by_partition(node.op);
      by_partition && demand.is_for_cluster()) {
    candidates.push_back({node.op, {{demand.input(), {{}, *by_partition}}}});
  }
  const bool is_row_by_row =
      node.as<op::Filter>() || node.as<op::Project>() || node.as<op::Generate>() || node.as<op::Unpack>();
  // What is drawn before rows are moved is what a local run draws.
  const bool moves_draws = is_random(node.op) && demand.wanted.distribution.form == partitioned;
  if (!is_row_by_row || demand.wanted == Traits() || moves_draws) return;
  if (const std::optional<Traits> wanted = passed_down(demand))
    candidates.push_back({node.op, {{demand.input(), *wanted}}});
}

void enforce_order(const Demand& demand, Candidates& candidates) {
  if (demand.node != demand.group.representative() || demand.wanted.order.empty()) return;
  Group* const self = &demand.planning.memo.group_of(demand.node);
  candidates.push_back({op::Sort{demand.wanted.order}, {{self, {{}, demand.wanted.distribution}}}});
}

void enforce_distribution(const Demand& demand, Candidates& candidates) {
  const auto& [order, distribution] = demand.wanted;
  if (demand.node != demand.group.representative() || distribution.form == any) return;
  Group* const self = &demand.planning.memo.group_of(demand.node);
  if (order.empty() || distribution.form == single)
    candidates.push_back({op::Exchange{distribution, order}, {{self, {order, {}}}}});
}

}  // namespace

std::vector<Implementation> standard_implementations() {
  return {
      {"HashOrNestedLoopJoin", hash_or_nested_loop_join},
      {"SpatialJoin", spatial_join},
      {"MergeJoin", merge_join},
      {"LateralJoin", lateral_join},
      {"HashAggregate", hash_aggregate},
      {"StreamingAggregate", streaming_aggregate},
      {"TopN", top_n},
      {"OrderedInput", ordered_input},
      {"SortedWindow", sorted_window},
      {"OrderedScan", ordered_scan},
      {"AsItIs", as_it_is},
      {"EnforceOrder", enforce_order},
      {"EnforceDistribution", enforce_distribution},
  };
}

}  // namespace galley
