#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "spi/source.h"

namespace galley {

/// Gives any number of rows for one row of arguments, as `explode` does.
struct TableFunction {
  /// Takes some rows: a vector for each column, and for each row the row of arguments that it came from, ascending.
  using Emit = std::function<void(std::vector<Vector> columns, Rows sources)>;

  std::string name;
  std::vector<Field> columns;
  /// For estimates.
  double usual_rows = 4;
  /// Calls `emit` with at most `most_rows` at a time. Any thread may call it.
  Portable<void(std::span<const Vector> arguments, std::size_t rows, std::size_t most_rows, const Emit& emit)> run;

  static constexpr auto code = &TableFunction::run;
};

using TableFunctionPtr = std::shared_ptr<const TableFunction>;

}  // namespace galley
