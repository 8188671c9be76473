#pragma once

#include <mutex>
#include <optional>
#include <set>

#include "base/file.h"
#include "exec/job.h"

namespace galley {

/// The rows of a plan, to be read again and again: in memory as far as the budget allows, and beyond that in a
/// temporary file. They come back in the same morsels, so they are dealt and sampled as if they had been computed anew.
class KeptRows {
 public:
  KeptRows(Job& job, const Node& plan);

  const std::vector<Column>& columns() const { return columns_; }

  std::size_t replay(Job& job, const std::vector<Column>& wanted, const Outlet& out) const;

 private:
  struct Chunk {
    std::size_t rows = 0;
    std::size_t origins = 0;
    std::uint64_t label = 0;
    std::optional<Batch> in_memory;
    /// In the file, where each vector starts and the last ends: the columns, then the origins.
    std::vector<std::uint64_t> offsets;
  };

  Chunk store(const Batch& batch);
  Batch load(const Chunk& chunk, const std::vector<std::size_t>& places) const;
  Vector load_vector(const Chunk& chunk, std::size_t index) const;

  std::vector<Column> columns_;
  Reservation memory_;
  std::mutex mutex_;
  std::vector<std::vector<Chunk>> morsels_;
  std::optional<File> file_;
  std::uint64_t file_size_ = 0;
  /// What the origins in the file point at.
  std::shared_ptr<std::set<Backing>> locators_ = std::make_shared<std::set<Backing>>();
};

}  // namespace galley
