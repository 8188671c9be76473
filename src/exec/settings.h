#pragma once

#include <cstddef>
#include <cstdint>

#include "eval/jit_policy.h"

namespace galley {

class Cluster;
struct Knowledge;

/// How plans are run. Only the seed can change a result.
struct Settings {
  std::size_t threads = 1;
  std::size_t batch_rows = 1;
  std::size_t memory_limit = 0;
  bool optimize = true;
  /// If false, sources are given no ranges, limits or aggregations, and are asked for no order.
  bool pushes_down = true;
  /// All that the planners know, if plug-ins have added to it.
  const Knowledge* knowledge = nullptr;
  /// Where plans run, unless it is on this process's threads.
  Cluster* cluster = nullptr;
  /// For tests. Unless it is 0, it bends the costs at random, so that plans win that otherwise never would.
  std::uint64_t shaken_costs = 0;
  /// For tests: all that can spill does.
  bool always_spills = false;
  JitPolicy jit;
  std::uint64_t seed = 0;
  /// Is added to the labels of new morsels, so that no two tasks of a cluster draw the same random numbers.
  std::uint64_t first_label = 0;

  /// Every core that the process may use, the machine's memory, and a fresh seed.
  static Settings for_this_machine();
};

}  // namespace galley
