#pragma once

#include <deque>
#include <mutex>

#include "exec/job.h"
#include "exec/row_order.h"
#include "exec/spill_file.h"

namespace galley {

/// Sorted rows in a temporary file.
struct SortedRun {
  /// Adds a block.
  void append(SpillFile& file, const Batch& block, const RowOrder& order);

  std::vector<SpillFile::Entry> blocks;
  /// Where each block begins, and the last ends.
  std::vector<std::uint64_t> starts{0};
  /// The keys of each block's first row, in any number of batches.
  std::vector<Batch> first_keys;
};

/// Several runs as one. The first keys of their blocks cut the order into slabs, each of which fits in memory and is
/// put together by itself, so that all threads can merge. No two rows may be tied.
class MergedRuns {
 public:
  MergedRuns(Job& job, const SpillFile& file, std::vector<SortedRun> runs, const RowOrder& order, bool in_parallel);

  std::uint64_t rows() const { return starts_.back(); }

  /// Hands over the rows from `begin` to `end`, `step` or fewer at a time. Any thread may call it.
  void read(Job& job, std::uint64_t begin, std::uint64_t end, const std::vector<std::size_t>& places, std::size_t step,
            const std::function<void(Batch)>& take_rows);

 private:
  struct Loaded {
    Batch rows;
    std::vector<std::uint32_t> order;
  };

  struct Slab {
    std::mutex mutex;
    /// From when the first of its rows is read until the last is.
    std::shared_ptr<const Loaded> loaded;
    std::uint64_t unread = 0;
  };

  Batch choose_bounds(Job& job) const;
  std::vector<std::uint64_t> find_cuts(const Job& job, const SortedRun& run, const Batch& bounds) const;
  std::shared_ptr<const Loaded> claim(Job& job, std::size_t slab, std::uint64_t rows);
  Loaded load(Job& job, std::size_t slab) const;

  const SpillFile& file_;
  std::vector<SortedRun> runs_;
  RowOrder order_;
  /// For each run, where each slab begins in it and the last ends.
  std::vector<std::vector<std::uint64_t>> cuts_;
  /// The same for all together.
  std::vector<std::uint64_t> starts_;
  std::deque<Slab> slabs_;
};

}  // namespace galley
