#pragma once

#include "exec/job.h"

namespace galley {

/// Where the rows of a stage go.
struct Route {
  /// Unless it is hashed or partitioned, all go to target 0, in their morsels.
  Distribution distribution;
  std::size_t targets = 1;
  bool keeps_origins = false;
  /// If there is one, each target gets a range of it instead, as in ranges.h.
  Order order;
  Batch bounds;
};

/// The first of TDL's partitions that a task has, or for the one after the last task, their number.
constexpr std::int32_t first_partition_of(std::size_t task, std::size_t tasks, std::int32_t partitions) {
  return static_cast<std::int32_t>((task * static_cast<std::size_t>(partitions) + tasks - 1) / tasks);
}

/// Runs a plan and makes blocks of its rows. They are the same, and come in the same order, on any number of threads.
void send_rows(Job& job, const Node& plan, const Route& route, std::uint32_t sender,
               const std::function<void(std::uint32_t target, std::string block)>& emit);

}  // namespace galley
