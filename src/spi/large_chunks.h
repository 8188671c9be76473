#pragma once

#include <cstddef>

namespace galley {

/// A further base for a `Sink` that can encode a chunk in parallel only if it is large, such as a whole row group. It
/// gets such chunks if there is one partition, whose lane would otherwise do all the work.
struct PrefersLargeChunks {
  static constexpr std::size_t chunk_bytes = 32 << 20;
};

}  // namespace galley
