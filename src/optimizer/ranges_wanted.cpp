#include "optimizer/ranges_wanted.h"

#include <ranges>

#include "optimizer/conditions.h"
#include "optimizer/rule.h"

namespace galley {
namespace {

Ranges narrowed_by(Ranges wanted, const Conditions& tests) {
  std::vector<Ranges> parts(std::from_range, tests | std::views::transform(ranges_of));
  parts.push_back(std::move(wanted));
  return Ranges::in_all(std::move(parts));
}

Ranges below_project(const op::Project& project, Ranges wanted) {
  for (const auto& [column, expr] : project.definitions | std::views::reverse) {
    const auto defined = wanted.columns.extract(column.id);
    if (defined) wanted = Ranges::in_all({std::move(wanted), ranges_where(expr, defined.mapped())});
  }
  return wanted;
}

// A row without a partner comes out alone, so a side that gives partners to such rows must stay whole.
Ranges below_join(const op::Join& join, std::size_t input, Ranges wanted) {
  if (join.keeps_order || join.nearest || join.is_lateral) return {};
  if (join.kind == op::Join::Kind::inner) return narrowed_by(std::move(wanted), conjuncts_of(join.condition));
  return (input == 0 ? join.keeps_unmatched_right() : join.kind != op::Join::Kind::right) ? Ranges()
                                                                                          : std::move(wanted);
}

Ranges below_union(const op::Union& both, std::size_t input, const Ranges& wanted) {
  std::vector<Ranges> parts{{.is_empty = wanted.is_empty}};
  for (const auto& [column, sources] : both.outputs) {
    const auto found = wanted.columns.find(column.id);
    if (found != wanted.columns.end()) parts.push_back(Ranges::of(sources[input], found->second));
  }
  return Ranges::in_all(std::move(parts));
}

}  // namespace

// In TDL a test that can fail is put to every row that comes to it.
Ranges passing_through(const op::Filter& filter, Ranges wanted) {
  return filter.condition->may_fail && !filter.condition->type.sql ? Ranges() : std::move(wanted);
}

Ranges wanted_of_input(const Node& node, std::size_t input, Ranges wanted) {
  if (is_random(node.op)) return {};
  Ranges below = std::visit(Overloaded{
                                [&](const op::Filter& filter) {
                                  return narrowed_by(passing_through(filter, std::move(wanted)), tests_of(filter));
                                },
                                [&](const op::Project& project) { return below_project(project, std::move(wanted)); },
                                [&](const op::Join& join) { return below_join(join, input, std::move(wanted)); },
                                [&](const op::Union& both) { return below_union(both, input, wanted); },
                                [&](const op::Sorted&) { return std::move(wanted); },
                                [&](const op::Sort& sort) { return sort.limit ? Ranges() : std::move(wanted); },
                                [](const auto&) { return Ranges(); },
                            },
                            node.op);
  std::erase_if(below.columns, [&](const auto& entry) { return !has_column(*node.inputs[input], entry.first); });
  return below;
}

}  // namespace galley
