#pragma once

#include <string>

#include "data/sql_type.h"
#include "data/value.h"

namespace galley {

/// A text for a terminal, in which nothing can move the cursor or turn the direction of writing.
struct Cell {
  explicit Cell(std::string_view bytes);
  /// Bytes need not be a text, so they are shown as their literal.
  Cell(const Value& value, SqlType type);

  std::string text;
  std::size_t width;
};

/// The columns that valid UTF-8 without control characters takes on a screen.
std::size_t screen_width(std::string_view text);

}  // namespace galley
