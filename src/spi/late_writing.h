#pragma once

#include <cstddef>
#include <functional>
#include <set>

#include "spi/sink.h"

namespace galley {

/// A further base for a `Sink` whose parts only gather rows, because its files can be written only when all have come.
class WritesLate {
 public:
  /// Calls the work for 0 to `count` - 1 on all threads, and throws the earliest error.
  using ParallelFor = std::function<void(std::size_t count, const std::function<void(std::size_t)>& work)>;

  virtual ~WritesLate() = default;

  // Each process that writes parts calls these two, before the first is opened and after the last has finished.
  virtual void start_gathering(const WriteContext& context) const = 0;
  virtual void write_files(Transaction& transaction, const ParallelFor& parallel_for) const = 0;

  /// Called once, when the transaction, which `KnowsFolders`, has the files of all processes.
  virtual void complete(Transaction& transaction, Console& console) const = 0;
};

/// A further base for a `Transaction` of files.
class KnowsFolders {
 public:
  virtual ~KnowsFolders() = default;

  /// Those below the destination that have files so far, each as `day=1/hour=2/`.
  virtual std::set<std::string> written_folders() const = 0;
};

}  // namespace galley
