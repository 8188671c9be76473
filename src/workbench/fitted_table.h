#pragma once

#include <vector>

#include "session/cell.h"

namespace galley {

/// A table for a screen of a certain width.
struct FittedTable {
  struct Column {
    /// The name, and any further lines of the heading, come first.
    std::vector<Cell> cells;
    bool is_number = false;
  };

  /// Long texts are cut short, and if that is not enough the last columns are left out. A number is never cut.
  struct Drawn {
    std::string lines;
    std::size_t columns = 0;
  };
  Drawn drawn(std::size_t width) const;

  std::size_t heading_lines = 1;
  std::vector<Column> columns;
};

}  // namespace galley
