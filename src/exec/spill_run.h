#pragma once

#include <limits>

#include "exec/job.h"
#include "exec/spill_file.h"

// What joins and aggregations spill into. They give each row its position as a last column, a Long, and merge by it in
// the end. So their rows come in the same order whether they spilled or not.
namespace galley {

/// A sequence of rows on disk, in pieces so small that many runs can be written or read side by side.
class SpillRun {
 public:
  /// Runs that share a file, which goes away with the last of them.
  static std::vector<SpillRun> several(const Job& job, std::size_t count);

  /// Batches with different labels never share a piece, so they may have different columns.
  void append(const Batch& batch);
  /// Comes after the last `append`.
  void flush();

  std::size_t pieces() const { return entries_.size(); }
  Batch read(std::size_t piece) const { return file_->read(entries_[piece]); }

  std::size_t rows() const { return rows_; }
  /// That the rows would take in memory.
  std::size_t bytes() const { return bytes_; }
  /// Whether there is nothing to gain from splitting it.
  bool is_tiny() const { return bytes_ <= 2 * piece_bytes_; }

 private:
  explicit SpillRun(const Job& job);

  std::shared_ptr<SpillFile> file_;
  std::size_t piece_bytes_;
  std::vector<SpillFile::Entry> entries_;
  std::vector<Batch> pending_;
  std::size_t pending_bytes_ = 0;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

/// The rows with a last column that counts up from `first`.
Batch with_positions(Batch batch, std::int64_t first);

/// Spreads a run over `shard_count` new ones, by the keys at these places.
std::vector<SpillRun> split_run(const Job& job, const SpillRun& run, const std::vector<std::size_t>& keys,
                                std::size_t depth);

/// Reads runs that ascend by position as one. Of rows with the same position, those of the earlier run come first.
class RunMerger {
 public:
  RunMerger(const Job& job, std::vector<SpillRun> runs);

  /// Some of the next rows whose positions are below `end`. Nothing if there are none.
  std::optional<Batch> next(std::int64_t end = std::numeric_limits<std::int64_t>::max());

 private:
  struct Cursor {
    SpillRun run;
    std::size_t next_piece = 0;
    /// What is left of the piece before that.
    Batch rows;
  };

  const Job& job_;
  std::vector<Cursor> cursors_;
};

/// Appends all that a `RunMerger` gives, and flushes.
void merge_runs(const Job& job, std::vector<SpillRun> runs, SpillRun& into);

/// Tells EXPLAIN ANALYZE.
void note_spill(const Job& job, const Node& node, std::size_t bytes);

}  // namespace galley
