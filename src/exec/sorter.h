#pragma once

#include <limits>

#include "exec/sorted_runs.h"

namespace galley {

/// Sorts any number of rows: in memory as far as the budget allows, and beyond that through a temporary file. Tied
/// rows stay in the order of their morsels, and come out in the same morsels either way.
class Sorter {
 public:
  static constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();

  /// With a `limit`, which is not 0, it keeps only the rows that can still be among so many first ones.
  Sorter(Job& job, RowOrder order, std::uint64_t limit = no_limit);

  /// For a morsel of the input. Threads may fill theirs at once.
  std::unique_ptr<Inlet> open(std::size_t morsel);

  /// Comes after all inlets are closed, and before all that follows here, which any job may do. A note that it
  /// has spilled goes to `node`.
  void finish(const Node& node, bool in_parallel = true);

  std::uint64_t rows() const { return rows_; }

  /// Pushes the columns at `places`, in morsels, and returns their number. If there are rows enough, that is at least
  /// about `least_morsels`.
  std::size_t emit(Job& job, const std::vector<std::size_t>& places, const Outlet& out,
                   std::uint64_t least_morsels = 1);
  /// Hands over some of the rows, in batches, on this thread.
  void read(Job& job, std::uint64_t begin, std::uint64_t end, const std::vector<std::size_t>& places,
            const std::function<void(Batch)>& take_rows);

 private:
  class Input;

  struct Chunk {
    Batch rows;
    /// Tells where its first row was in the input. Wherever chunks get mixed, each row's is in a last column.
    std::int64_t sequence = 0;
    std::size_t bytes = 0;
    bool is_reserved = false;
  };

  /// A row that has `limit` - 1 others before it, and the morsel that it came from.
  struct Threshold {
    Batch row;
    std::size_t morsel = 0;
  };

  struct Sorted {
    Batch rows;
    std::vector<std::uint32_t> order;
    std::size_t reserved = 0;
  };

  bool is_limited() const { return limit_ != no_limit; }
  std::shared_ptr<const Threshold> threshold();
  RowOrder order_with_sequence(const Batch& rows) const;

  void add(Chunk chunk);
  std::vector<Chunk> take_chunks(std::size_t bytes);
  Sorted sort(std::vector<Chunk> chunks, bool in_parallel);
  void keep_first_rows(std::vector<Chunk> chunks);
  void spill(std::vector<Chunk> chunks);
  void merge_runs(bool in_parallel);

  Job& job_;
  const RowOrder order_;
  const std::uint64_t limit_;
  Reservation memory_;
  SpillFile file_;

  std::mutex mutex_;
  std::vector<Chunk> chunks_;
  std::size_t chunk_rows_ = 0;
  std::size_t chunk_bytes_ = 0;
  /// The average in the chunk where it is greatest.
  std::size_t row_bytes_ = 1;
  std::shared_ptr<const Threshold> threshold_;
  std::vector<SortedRun> runs_;
  RowOrder run_order_;
  std::size_t block_rows_ = 1;

  std::uint64_t rows_ = 0;
  Sorted sorted_;
  std::optional<MergedRuns> merged_;
};

}  // namespace galley
