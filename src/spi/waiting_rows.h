#pragma once

#include <algorithm>
#include <cstddef>

namespace galley {

/// A further base for a `Sink` in whose parts rows wait until there are enough for a row group.
class HoldsWaitingRows {
 public:
  /// With less for each open part, the row groups would be so many that their descriptions fill the memory.
  static constexpr std::size_t least_part_bytes = 2 << 20;

  /// For the waiting rows of all parts.
  static constexpr std::size_t share_of(std::size_t memory_limit) {
    return std::clamp<std::size_t>(memory_limit / 4, 16 << 20, 256 << 20);
  }

  virtual ~HoldsWaitingRows() = default;

  /// Comes before any part is opened. No more than `open_parts` will have rows at the same time.
  virtual void limit_waiting_rows(std::size_t bytes, std::size_t open_parts) const = 0;
};

}  // namespace galley
