#pragma once

#include <memory>

#include "cluster/scheduler.h"
#include "exec/cluster.h"

namespace galley {

/// How work is cut into tasks. It can change the order of rows where a script is promised none.
struct TaskSizes {
  /// Of the input of a task that scans.
  std::uint64_t least_bytes = std::uint64_t{4} << 20;
  /// The same, and as far as estimates tell, of one that reads a shuffle.
  std::uint64_t most_bytes = std::uint64_t{128} << 20;
  /// If a join's side is expected to be larger and all tasks need it, each fetches it from a shuffle.
  std::uint64_t most_broadcast_bytes = std::uint64_t{32} << 20;
  /// The tasks that read a shuffle, or 0 to go by the estimates.
  std::size_t partitions = 0;
};

/// Cuts plans into stages for the scheduler, which outlives it.
std::unique_ptr<Cluster> make_driver(Scheduler& scheduler, TaskSizes sizes);

}  // namespace galley
