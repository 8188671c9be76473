#include "optimizer/costs.h"

#include <algorithm>
#include <cmath>

#include "optimizer/source_rules.h"

namespace galley {
namespace {

double copying(Volume volume) { return volume.rows * (0.5 + volume.bytes / 10); }

/// Of one visit to a hash table, which grows as the table outgrows the caches.
double lookup(double entries) { return 3 + std::min(entries / 50'000, 9.0); }

double cost_of_join(const op::Join& join, std::span<const Volume> inputs, Volume output) {
  if (join.is_lateral) return 1e5 * inputs[0].rows;
  const Volume build = inputs[join.builds_left ? 0 : 1];
  const Volume probe = inputs[join.builds_left ? 1 : 0];
  if (join.method == op::Join::Method::spatial) return spatial_join_cost(build, probe, output);
  if (join.method == op::Join::Method::merge) return 2 * (build.rows + probe.rows) + copying(build) + copying(output);
  return join.keys.empty() ? nested_loop_cost(build, probe, output) : hash_join_cost(build, probe, output);
}

double of_aggregate(const op::Aggregate& aggregate, Volume input, Volume output) {
  const double adding = input.rows * (1 + static_cast<double>(aggregate.calls.size() + aggregate.keys.size()));
  if (aggregate.keys.empty() || aggregate.method == op::Aggregate::Method::streaming) return adding + copying(output);
  return adding + input.rows * lookup(output.rows) + 15 * output.rows + 2 * copying(output);
}

double of_sort(const op::Sort& sort, Volume input, Volume output) {
  const double sorting = output.rows * (20 + 2 * std::log2(output.rows + 1)) + 4 * copying(output);
  return sort.limit ? 3 * input.rows + sorting : sorting;
}

}  // namespace

double row_bytes(const std::vector<Column>& columns) {
  constexpr double text_bytes = 16;
  double bytes = 0;
  for (const Column& column : columns) {
    bytes += visit_cells(column.type.kind, []<class Cell>() { return static_cast<double>(sizeof(Cell)); });
    if (column.type.kind >= Kind::string) bytes += text_bytes;
  }
  return bytes;
}

double hash_join_cost(Volume build, Volume probe, Volume output) {
  return build.rows * (10 + lookup(build.rows)) + 3 * copying(build) + probe.rows * lookup(build.rows) +
         copying(output);
}

double spatial_join_cost(Volume build, Volume probe, Volume output) {
  const double depth = std::log2(build.rows + 1);
  return build.rows * (60 + 15 * depth) + 3 * copying(build) + probe.rows * (20 + 3 * depth) + 50 * output.rows +
         copying(output);
}

double nested_loop_cost(Volume held, Volume streamed, Volume output) {
  return 2 * held.rows * streamed.rows + 3 * copying(held) + copying(output);
}

std::optional<double> standard_cost(const Operator& op, std::span<const Volume> inputs, Volume output) {
  return std::visit(
      Overloaded{
          [&](const op::Scan& scan) {
            return 2 * scan.source->estimated_rows() + cost_of_order(scan) * output.rows + 3 * copying(output);
          },
          [&](const op::Filter& filter) {
            return inputs[0].rows * static_cast<double>(filter.condition->size) / 2 + copying(output);
          },
          [&](const op::Project& project) { return 2 * output.rows * static_cast<double>(project.definitions.size()); },
          [&](const op::Join& join) { return cost_of_join(join, inputs, output); },
          [&](const op::Aggregate& aggregate) { return of_aggregate(aggregate, inputs[0], output); },
          [&](const op::Sort& sort) { return of_sort(sort, inputs[0], output); },
          [&](const op::Window& window) { return 10 * output.rows * static_cast<double>(window.calls.size()); },
          [&](const op::Exchange&) { return inputs[0].rows * (20 + 4 * inputs[0].bytes); },
          [&](const auto&) { return output.rows; },
      },
      op);
}

}  // namespace galley
