#include "exec/settings.h"

#include <algorithm>
#include <random>
#include <thread>

#include "base/memory_budget.h"
#include "data/batch.h"

namespace galley {

Settings Settings::for_this_machine() {
  std::random_device entropy;
  return {.threads = std::max(1U, std::thread::hardware_concurrency()),
          .batch_rows = default_batch_rows,
          .memory_limit = MemoryBudget::machine_memory(),
          .seed = std::uint64_t{entropy()} << 32 | entropy()};
}

}  // namespace galley
