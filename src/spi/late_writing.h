#pragma once

#include <cstddef>
#include <functional>

#include "spi/sink.h"

namespace galley {

/// A further base for a `Sink` whose parts only gather rows, because its files can be written only when all have come.
class WritesLate {
 public:
  /// Calls the work for 0 to `count` - 1 on all threads, and throws the earliest error.
  using ParallelFor = std::function<void(std::size_t count, const std::function<void(std::size_t)>& work)>;

  virtual ~WritesLate() = default;

  /// Called after every part has finished.
  virtual void write_files(Transaction& transaction, const ParallelFor& parallel_for) const = 0;
};

}  // namespace galley
