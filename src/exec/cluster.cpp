#include <numeric>

#include "exec/key_table.h"
#include "exec/lanes.h"
#include "exec/operators.h"
#include "exec/step.h"

namespace galley {
namespace {

/// An order of the rows in which equal values are adjacent, and otherwise as early as they were.
std::vector<std::uint32_t> adjacent_order(const Vector& values) {
  std::vector<std::uint32_t> first_rows;
  const std::vector<std::uint32_t> groups = KeyTable().number(Keys::of({&values, 1}), first_rows);
  std::vector<std::uint32_t> starts(first_rows.size());
  for (const std::uint32_t group : groups) ++starts[group];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  std::vector<std::uint32_t> order(groups.size());
  for (std::uint32_t row = 0; row < groups.size(); ++row) order[starts[groups[row]]++] = row;
  return order;
}

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Cluster& cluster, const Outlet& out) {
  const Node& input = *node.input();
  const std::size_t partition = place_of(cluster.partition, input.columns);
  Reservation memory(job.budget());
  std::vector<std::vector<Batch>> partitions;
  Lanes in_order(job);
  run_in_chunks(job, input, [&](std::size_t morsel, const Batch& chunk, bool last) {
    std::vector<PartitionRows> parts = split_by_partition(chunk, chunk.columns[partition]);
    memory.grow(bytes_of(chunk), "putting partitions in order");
    for (PartitionRows& part : parts) part.rows = detached(part.rows);
    std::vector<Lanes::Task> tasks;
    tasks.push_back({0, [&partitions, parts = std::move(parts)](std::size_t) {
                       for (const auto& [number, rows] : parts) {
                         partitions.resize(std::max<std::size_t>(partitions.size(), number + 1));
                         partitions[number].push_back(rows);
                       }
                     }});
    in_order.submit(morsel, std::move(tasks), last);
  });

  const std::vector<std::size_t> output = places_of(node.columns, input.columns);
  job.make_morsels(out, partitions.size(), [&](std::size_t number, Inlet& inlet) {
    if (partitions[number].empty()) return;
    const Batch all = concatenate(std::exchange(partitions[number], {}));
    Batch rows = pick(all, output);
    rows.label = number;
    if (!cluster.group) return job.emit(rows, inlet);
    const std::vector<std::uint32_t> order = adjacent_order(all.columns[place_of(*cluster.group, input.columns)]);
    for (std::size_t done = 0; done < order.size(); done += job.settings().batch_rows) {
      job.check();
      inlet.push(take(rows, Rows(order).subspan(done, std::min(job.settings().batch_rows, order.size() - done))));
    }
  });
  return partitions.size();
}

}  // namespace galley
