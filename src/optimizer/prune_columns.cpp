#include <algorithm>
#include <ranges>

#include "optimizer/optimizer.h"

namespace galley {
namespace {

void keep_needed(auto& items, const ColumnSet& needed) {
  std::erase_if(items, [&](const auto& item) { return !needed.contains(item.column.id); });
}

/// Takes out of an operator what only unread columns need, and says whether it has any work left.
bool narrow(Operator& op, ColumnSet needed) {
  return std::visit(Overloaded{
                        [&](op::Scan& scan) {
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
                        // A Sequential keeps all its definitions: one may change what the next reads.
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
  std::vector<Rel> inputs;
  inputs.reserve(node->inputs.size());
  for (const Rel& input : node->inputs) inputs.push_back(prune(input, read));
  return make_node(std::move(op), std::move(inputs), std::move(columns));
}

}  // namespace

Rel prune_columns(const Rel& plan) {
  const Rel pruned = prune(plan, ids_of(plan->columns));
  return make_node(pruned->op, pruned->inputs, plan->columns);
}

}  // namespace galley
