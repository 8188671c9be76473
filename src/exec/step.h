#pragma once

#include "exec/chunk_meter.h"
#include "exec/job.h"

namespace galley {

/// An operator that streams: it turns a batch into any number of batches. One thread uses it at a time.
class Step {
 public:
  virtual ~Step() = default;

  /// Comes before the first batch of each morsel.
  virtual void start(std::uint64_t /*label*/) {}
  virtual void process(Batch batch, Inlet& out) = 0;
};

/// Runs `input` through steps made by `make_step`. They are used again for later morsels, with all that they prepared.
std::size_t run_through(Job& job, const Node& input, const std::function<std::unique_ptr<Step>()>& make_step,
                        const Outlet& out);

/// The rows of one morsel, or of a long stretch of one, as one batch. `last` comes once for each morsel, maybe with no
/// rows.
using ChunkHandler = std::function<void(std::size_t morsel, Batch chunk, bool last)>;

/// Runs `input` for an operator that works better on more rows at once than a batch has.
std::size_t run_in_chunks(Job& job, const Node& input, const ChunkHandler& handle,
                          std::size_t most_bytes = ChunkMeter::usual_bytes);

/// All the rows of `input`, by morsel, less the empty ones. `keep` turns a chunk into what is held of it, in memory of
/// its own.
std::vector<std::vector<Batch>> gather(Job& job, const Node& input, const std::function<Batch(Batch)>& keep);

/// Some rows, and the partition that they all belong to.
struct PartitionRows {
  std::int32_t partition;
  Batch rows;
};

/// By ascending partition, each with its rows in order. `partitions` has an Integer for each row.
std::vector<PartitionRows> split_by_partition(const Batch& batch, const Vector& partitions);

/// Whether morsel n of the node has exactly the rows of partition n, so that no morsel need wait for another.
bool morsels_are_partitions(const Node& node, ColumnId partition);

/// The rows for which a Boolean is TRUE.
std::vector<std::uint32_t> true_rows(const Vector& conditions);

}  // namespace galley
