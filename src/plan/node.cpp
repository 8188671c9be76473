#include "plan/node.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "base/error.h"

namespace galley {
namespace {

std::vector<Column> columns_in(const auto& items) {
  std::vector<Column> columns;
  columns.reserve(items.size());
  for (const auto& item : items) columns.push_back(item.column);
  return columns;
}

}  // namespace

Rel make_node(Operator op, std::vector<Rel> inputs, std::vector<Column> columns) {
  Node node{std::move(op), std::move(inputs), std::move(columns)};
  if (const auto* scan = node.as<op::Scan>()) node.source_bytes = scan->source->metadata().bytes;
  if (const auto* kept = node.as<op::Kept>()) node.source_bytes = kept->named->source_bytes;
  for (const Rel& input : node.inputs) {
    node.source_bytes += input->source_bytes;
    node.depth = std::max(node.depth, input->depth + 1);
  }
  return std::make_shared<const Node>(std::move(node));
}

Rel extend(Rel input, Operator op) {
  std::vector<Column> columns = input->columns;
  columns.append_range(defined_columns(op));
  return make_node(std::move(op), {std::move(input)}, std::move(columns));
}

Rel with_inputs(const Rel& node, std::vector<Rel> inputs) {
  return inputs == node->inputs ? node : make_node(node->op, std::move(inputs), node->columns);
}

Rel select(Rel input, std::vector<Column> columns) {
  if (std::ranges::equal(input->columns, columns, {}, &Column::id, &Column::id)) return input;
  return make_node(op::Project{}, {std::move(input)}, std::move(columns));
}

std::vector<Column> defined_columns(const Operator& op) {
  return std::visit(Overloaded{
                        [](const op::Scan& scan) {
                          std::vector<Column> columns = columns_in(scan.fields);
                          columns.insert(columns.end(), {scan.partition, scan.source_hash});
                          return columns;
                        },
                        [](const op::Values& values) { return values.columns; },
                        [](const op::Project& project) { return columns_in(project.definitions); },
                        [](const op::Unpack& unpack) { return columns_in(unpack.fields); },
                        [](const op::Deal& deal) { return std::vector{deal.partition}; },
                        [](const op::Union& both) { return columns_in(both.outputs); },
                        [](const op::Aggregate& aggregate) { return columns_in(aggregate.calls); },
                        [](const op::Transform& transform) { return transform.outputs; },
                        [](const op::Join& join) {
                          return join.mark      ? std::vector{*join.mark}
                                 : join.nearest ? std::vector{join.nearest->rank}
                                                : std::vector<Column>();
                        },
                        [](const op::Expand& expand) { return columns_in(expand.outputs); },
                        [](const op::Window& window) { return columns_in(window.calls); },
                        [](const op::Generate& generate) { return generate.outputs; },
                        [](const op::Extension& extension) { return extension.outputs; },
                        [](const auto&) { return std::vector<Column>(); },
                    },
                    op);
}

void add_columns_read(const Operator& op, ColumnSet& columns) {
  const auto add_order = [&](const Order& order) {
    for (const SortKey& key : order) columns.insert(key.column);
  };
  const auto add_call = [&](const auto& call) {
    columns.insert_range(call.arguments);
    if (call.filter) columns.insert(*call.filter);
  };
  std::visit(Overloaded{
                 [&](const op::Scan& scan) {
                   for (const ExprPtr& condition : scan.conditions) add_columns_of(*condition, columns);
                 },
                 [&](const op::Sorted& sorted) { add_order(sorted.order); },
                 [&](const op::Sort& sort) { add_order(sort.order); },
                 [&](const op::Exchange& exchange) {
                   add_order(exchange.order);
                   columns.insert_range(exchange.distribution.columns);
                 },
                 [&](const op::Generate& generate) { columns.insert_range(generate.arguments); },
                 [&](const op::Expand& expand) {
                   for (const auto& output : expand.outputs) {
                     for (const ExprPtr& value : output.values) add_columns_of(*value, columns);
                   }
                 },
                 [&](const op::Window& window) {
                   columns.insert_range(window.partition);
                   add_order(window.order);
                   for (const auto& call : window.calls) {
                     add_call(call);
                     for (const op::Window::Bound& bound : {call.begin, call.end}) {
                       if (bound.form == op::Window::Bound::Form::value) columns.insert(bound.value);
                     }
                   }
                 },
                 [&](const op::Filter& filter) { add_columns_of(*filter.condition, columns); },
                 [&](const op::Project& project) {
                   for (const op::Definition& definition : project.definitions)
                     add_columns_of(*definition.expr, columns);
                 },
                 [&](const op::Unpack& unpack) { columns.insert(unpack.text); },
                 [&](const op::Union& both) {
                   for (const auto& output : both.outputs) columns.insert_range(output.sources);
                 },
                 [&](const op::Join& join) {
                   for (const op::Join::Key& key : join.keys) columns.insert({key.left, key.right});
                   if (join.condition) add_columns_of(*join.condition, columns);
                 },
                 [&](const op::Aggregate& aggregate) {
                   columns.insert_range(aggregate.keys);
                   std::ranges::for_each(aggregate.calls, add_call);
                 },
                 [&](const op::Extension& extension) { columns.insert_range(extension.reads); },
                 [&](const op::Repeat& repeat) { columns.insert(repeat.times); },
                 [&](const op::Sample& sample) { columns.insert(sample.rank); },
                 [&](const op::Cluster& cluster) {
                   columns.insert({cluster.partition, cluster.group.value_or(cluster.partition)});
                 },
                 [&](const op::Transform& transform) {
                   columns.insert_range(transform.inputs);
                   columns.insert({transform.partition.id, transform.key.value_or(transform.partition.id)});
                 },
                 [](const auto&) {},
             },
             op);
}

Operator with_expressions(Operator op, const std::function<ExprPtr(const ExprPtr&)>& change) {
  std::visit(Overloaded{
                 [&](op::Scan& scan) { std::ranges::transform(scan.conditions, scan.conditions.begin(), change); },
                 [&](op::Filter& filter) { filter.condition = change(filter.condition); },
                 [&](op::Project& project) {
                   for (op::Definition& definition : project.definitions) definition.expr = change(definition.expr);
                 },
                 [&](op::Join& join) {
                   if (join.condition) join.condition = change(join.condition);
                 },
                 [&](op::Expand& expand) {
                   for (auto& output : expand.outputs)
                     std::ranges::transform(output.values, output.values.begin(), change);
                 },
                 [](auto&) {},
             },
             op);
  return op;
}

ColumnSet outer_columns(const Node& plan) {
  ColumnSet outer;
  // It reads none, and what is under it may be reached by countless ways.
  if (plan.as<op::Named>()) return outer;
  add_columns_read(plan.op, outer);
  for (const Rel& input : plan.inputs) outer.merge(outer_columns(*input));
  for (const Rel& input : plan.inputs) {
    for (const Column& column : input->columns) outer.erase(column.id);
  }
  for (const Column& column : defined_columns(plan.op)) outer.erase(column.id);
  return outer;
}

ColumnSet ids_of(const std::vector<Column>& columns) {
  ColumnSet ids;
  for (const Column& column : columns) ids.insert(column.id);
  return ids;
}

std::vector<ColumnId> ids_in_order(std::span<const Column> columns) {
  return columns | std::views::transform(&Column::id) | std::ranges::to<std::vector>();
}

std::vector<std::size_t> places_of(const std::vector<Column>& wanted, const std::vector<Column>& columns) {
  std::unordered_map<ColumnId, std::size_t> known;
  for (std::size_t place = 0; place < columns.size(); ++place) known[columns[place].id] = place;
  std::vector<std::size_t> places;
  for (const Column& column : wanted) {
    require(known.contains(column.id), "a plan lacks a column");
    places.push_back(known[column.id]);
  }
  return places;
}

std::size_t place_of(ColumnId id, const std::vector<Column>& columns) {
  // The many columns of a wide table mostly have numbers that follow each other.
  const std::size_t likely = columns.empty() ? 0 : id - columns.front().id;
  if (likely < columns.size() && columns[likely].id == id) return likely;
  const auto found = std::ranges::find(columns, id, &Column::id);
  require(found != columns.end(), "a plan lacks a column");
  return static_cast<std::size_t>(found - columns.begin());
}

const Column& column_at(const Node& node, ColumnId id) { return node.columns[place_of(id, node.columns)]; }

}  // namespace galley
