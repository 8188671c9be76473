#include <algorithm>
#include <ranges>

#include "optimizer/optimizer.h"
#include "plan/body.h"

namespace galley {
namespace {

void keep_needed(auto& items, const ColumnSet& needed) {
  std::erase_if(items, [&](const auto& item) { return !needed.contains(item.column.id); });
}

void narrow_transform(op::Transform& transform, const ColumnSet& needed) {
  Body body = *transform.body;
  std::vector<bool> wanted;
  wanted.reserve(transform.outputs.size());
  for (const Column& output : transform.outputs) wanted.push_back(needed.contains(output.id));
  std::erase_if(transform.outputs, [&](const Column& output) { return !needed.contains(output.id); });
  transform.inputs = keep_outputs(body, wanted) |
                     std::views::transform([&](std::size_t place) { return transform.inputs[place]; }) |
                     std::ranges::to<std::vector>();
  transform.body = std::make_shared<const Body>(std::move(body));
}

/// Takes out of an operator what only unread columns need, and says whether it has any work left.
bool narrow(Operator& op, ColumnSet needed) {
  return std::visit(Overloaded{
                        [&](op::Scan& scan) {
                          add_columns_read(scan, needed);
                          keep_needed(scan.fields, needed);
                          return true;
                        },
                        [&](op::Project& project) {
                          for (const auto& [column, expr] : project.definitions | std::views::reverse) {
                            if (needed.contains(column.id)) add_columns_of(*expr, needed);
                          }
                          keep_needed(project.definitions, needed);
                          return !project.definitions.empty();
                        },
                        [&](op::Unpack& unpack) {
                          keep_needed(unpack.fields, needed);
                          return !unpack.fields.empty();
                        },
                        [&](op::Deal& deal) { return needed.contains(deal.partition.id); },
                        [&](op::Union& both) {
                          keep_needed(both.outputs, needed);
                          return true;
                        },
                        [&](op::Aggregate& aggregate) {
                          keep_needed(aggregate.calls, needed);
                          return true;
                        },
                        [&](op::Expand& expand) {
                          keep_needed(expand.outputs, needed);
                          return true;
                        },
                        [&](op::Window& window) {
                          keep_needed(window.calls, needed);
                          return !window.calls.empty();
                        },
                        [&](op::Transform& transform) {
                          narrow_transform(transform, needed);
                          return true;
                        },
                        [](auto&) { return true; },
                    },
                    op);
}

/// A plan with exactly those columns of `node` that are needed, in any order.
Rel prune(const Rel& node, const ColumnSet& needed) {
  std::vector<Column> columns = node->columns;
  std::erase_if(columns, [&](const Column& column) { return !needed.contains(column.id); });
  ColumnSet read = ids_of(columns);
  Operator op = node->op;
  if (!narrow(op, read)) return prune(node->input(), read);
  add_columns_read(op, read);
  std::vector<Rel> inputs = node->inputs;
  const auto* join = node->as<op::Join>();
  for (Rel& input : inputs | std::views::reverse) {
    input = prune(input, read);
    // The left input must give what the right one still reads of it.
    if (join && join->is_lateral) read.merge(outer_columns(*input));
  }
  return make_node(std::move(op), std::move(inputs), std::move(columns));
}

}  // namespace

Rel prune_columns(const Rel& plan) {
  const Rel pruned = prune(plan, ids_of(plan->columns));
  return make_node(pruned->op, pruned->inputs, plan->columns);
}

}  // namespace galley
