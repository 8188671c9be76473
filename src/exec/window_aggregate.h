#pragma once

#include <map>

#include "exec/held_rows.h"

namespace galley {

/// One aggregate call of a window, over the rows of one segment. Threads may use it at once.
///
/// The bounds of some frames cut the rows into stretches, of which each frame is a range. Each stretch gets a state.
/// The state of whole blocks is remembered, so a frame costs little however far it reaches.
class WindowAggregate {
 public:
  WindowAggregate(const Job& job, const HeldRows& rows, const op::Window::Call& call,
                  const std::vector<Column>& columns);

  /// A result for each frame.
  Vector compute(Rows begins, Rows ends);

 private:
  Vector compute_alone(RowRange frame);
  Vector compute_spilling(RowRange frame) const;
  Vector compute_different(std::span<const RowRange> frames);
  Vector compute_in_pieces(std::span<const RowRange> frames, std::size_t piece);
  std::size_t bytes_of_widest(const Vector& states, std::span<const RowRange> ranges) const;

  Vector states_between(Rows cuts);
  void add_rows(Accumulator& accumulator, const Batch& rows, std::vector<std::uint32_t> groups,
                std::size_t count) const;
  /// `count` is a power of two, and `first` a multiple of it.
  Vector state_of_blocks(std::size_t first, std::size_t count);

  const Job& job_;
  const HeldRows& rows_;
  const AggregateFunction& function_;
  /// The arguments, and then the filter if there is one.
  std::vector<std::size_t> places_;
  const bool has_filter_;
  /// Whether the frames are whole partitions, and the function can get its result from values on the disk.
  const bool can_spill_;

  std::mutex states_mutex_;
  std::map<std::pair<std::size_t, std::size_t>, Vector> block_states_;
  /// The last frame that all the rows of a block had, and its result.
  std::mutex shared_mutex_;
  std::optional<std::pair<RowRange, Vector>> shared_;
};

}  // namespace galley
