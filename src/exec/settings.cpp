#include "exec/settings.h"

#include <algorithm>
#include <random>
#include <thread>

#include "base/process_memory.h"
#include "data/batch.h"

namespace galley {

Settings Settings::for_this_machine() {
  std::random_device entropy;
  return {.threads = std::max(1U, std::thread::hardware_concurrency()),
          .batch_rows = default_batch_rows,
          .memory_limit = default_memory_limit(),
          .seed = std::uint64_t{entropy()} << 32 | entropy()};
}

}  // namespace galley
