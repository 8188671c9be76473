#pragma once

#include <functional>
#include <memory>
#include <string>

#include "data/vector.h"

namespace galley {

class WindowRows;

/// A function that only a window has, such as `rank` or `lag`. Any aggregate works over a window too.
struct WindowFunction {
  std::string name;
  Type result;
  bool uses_frame = false;
  /// A result for each of the rows (spi/window_rows.h). Any thread may call it.
  Portable<Vector(WindowRows&)> compute;

  static constexpr auto code = &WindowFunction::compute;
};

using WindowPtr = std::shared_ptr<const WindowFunction>;

}  // namespace galley
