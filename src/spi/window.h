#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "data/vector.h"

namespace galley {

/// Some rows of a window operator, each with the rows that belong to it. Ranges are places in `arguments`, and leave
/// out their end.
struct WindowRows {
  std::span<const Vector> arguments;
  /// The first of the rows to compute, and their number. Each of the lists below has that many entries.
  std::size_t first = 0;
  std::size_t count = 0;
  Rows partition_begin, partition_end;
  /// The rows of the partition that ORDER BY cannot tell from this one.
  Rows peers_begin, peers_end;
  /// Only for a function that `uses_frame`.
  Rows frame_begin, frame_end;
};

/// A function that only a window has, such as `rank` or `lag`. Any aggregate works over a window too.
struct WindowFunction {
  std::string name;
  Type result;
  bool uses_frame = false;
  std::function<Vector(const WindowRows&)> compute;
};

using WindowPtr = std::shared_ptr<const WindowFunction>;

}  // namespace galley
