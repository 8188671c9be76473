#pragma once

#include "exec/chunk_meter.h"
#include "exec/held_rows.h"
#include "exec/row_order.h"

namespace galley {

/// Where the partition and the peers of each row of a block are.
struct WindowLayout {
  std::uint32_t first = 0;
  std::vector<std::uint32_t> partition_begin, partition_end, peers_begin, peers_end, peer_group;
};

/// One or more whole partitions of a window, in order. They are kept in blocks, each of which can be computed by itself
/// with a few others in memory.
class WindowSegment {
 public:
  WindowSegment(const Job& job, const RowOrder& partition, const RowOrder& order);

  /// For rows that may have long to wait.
  void append(const Batch& rows);
  /// Adds the last rows, if there are any. All that follows here comes after it.
  void finish(const Batch& rows);

  const HeldRows& rows() const { return rows_; }
  WindowLayout layout_of(std::size_t block) const;

  /// For each row of a block, the row at which a frame begins, or before which it ends.
  std::vector<std::uint32_t> find_bounds(std::size_t block, const WindowLayout& layout, const op::Window::Bound& bound,
                                         bool is_end, const std::vector<Column>& columns) const;

 private:
  /// What a block must know of the rows around it.
  struct Surroundings {
    /// Those of the row before it.
    std::uint32_t partition_begin = 0;
    std::uint32_t peers_begin = 0;
    std::uint32_t peer_group = 0;
    /// The first rows of it, or after it, that start a partition and a group of peers.
    std::uint32_t next_partition = no_row;
    std::uint32_t next_peers = no_row;
  };

  Batch take_pending();
  Batch with_marks(Batch block);

  const RowOrder& partition_;
  const RowOrder& order_;
  const std::size_t block_rows_;
  HeldRows rows_;
  /// Two more follow in each block: whether a row starts a partition, and whether it starts a group of peers.
  std::size_t columns_ = 0;
  /// One for each block, and one for the next.
  std::vector<Surroundings> surroundings_{1};
  std::vector<Batch> pending_;
  std::size_t pending_rows_ = 0;
  ChunkMeter pending_meter_{std::numeric_limits<std::size_t>::max()};
  Batch last_row_;
};

}  // namespace galley
