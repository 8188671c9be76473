#pragma once

#include <cstddef>
#include <cstdint>

#include "eval/jit_policy.h"

namespace galley {

/// How plans are run. Only the seed can change a result.
struct Settings {
  std::size_t threads = 1;
  std::size_t batch_rows = 1;
  std::size_t memory_limit = 0;
  bool optimize = true;
  JitPolicy jit;
  std::uint64_t seed = 0;

  /// Every core that the process may use, the machine's memory, and a fresh seed.
  static Settings for_this_machine();
};

}  // namespace galley
