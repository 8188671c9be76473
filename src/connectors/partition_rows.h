#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "data/batch.h"

namespace galley {

/// Rows that each know their folder.
struct RowsForFolders {
  std::vector<Batch> batches;
  std::size_t bytes = 0;
  std::vector<std::string> folders;
  /// For each row of all the batches, a place in `folders`.
  std::vector<std::uint32_t> folder_of_row;
};

/// Gathers the rows of any number of files, which come in any order, so that each file can be written in one go. Those
/// that exceed the memory go to one temporary file.
class GatheredRows {
 public:
  struct Target {
    std::string folder;
    std::int32_t partition = 0;

    auto operator<=>(const Target&) const = default;
  };

  explicit GatheredRows(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  /// Several threads may call it, for different partitions.
  void add(std::int32_t partition, RowsForFolders rows);

  /// Comes after the last `add`. Those that have rows, in order.
  std::vector<Target> finish();

  /// Gives the rows as they came, in batches that do not depend on what was spilled. Several threads may read at once.
  void read(const Target& target, const std::function<void(const Batch&)>& consume) const;

 private:
  /// A piece on disk begins with the `Extent` of the target's piece before it, so no list of them grows in memory.
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  struct Gathered {
    Extent last_piece;
    /// Places among all the rows that are held.
    std::vector<std::uint32_t> held;
  };

  void join_held();
  void spill();
  Batch read_piece(Extent piece) const;

  const std::size_t most_bytes_;
  std::mutex mutex_;
  std::map<Target, Gathered> targets_;
  /// Those that have rows in memory.
  std::vector<Gathered*> holders_;
  std::vector<Batch> held_;
  std::uint32_t held_rows_ = 0;
  std::size_t held_bytes_ = 0;
  std::optional<File> file_;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace galley
