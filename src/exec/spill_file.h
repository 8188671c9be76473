#pragma once

#include <mutex>
#include <optional>
#include <set>

#include "base/file.h"
#include "data/batch.h"

namespace galley {

/// Batches that wait in a temporary file, which is made for the first of them. Threads may use it at once.
class SpillFile {
 public:
  /// Where a batch is.
  struct Entry {
    std::size_t rows = 0;
    std::size_t origins = 0;
    std::uint64_t label = 0;
    /// Where each vector starts and the last ends: the columns, then the origins.
    std::vector<std::uint64_t> offsets;
  };

  Entry write(const Batch& batch);

  Batch read(const Entry& entry) const;
  /// Just the columns at these places.
  Batch read(const Entry& entry, const std::vector<std::size_t>& places) const;

 private:
  std::shared_ptr<char[]> read_bytes(std::uint64_t begin, std::uint64_t end) const;

  std::mutex mutex_;
  std::optional<File> file_;
  std::uint64_t size_ = 0;
  /// What the origins in the file point at.
  std::shared_ptr<std::set<Backing>> locators_ = std::make_shared<std::set<Backing>>();
};

}  // namespace galley
