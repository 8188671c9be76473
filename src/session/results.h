#pragma once

#include "exec/engine.h"
#include "session/result_format.h"

namespace galley {

/// Runs a prepared plan, and prints its rows as they come. If it fails before its first row, nothing is printed.
void print_result(Engine& engine, const Rel& plan, const std::vector<Field>& columns, ResultFormat format,
                  Console& console);

/// What DESCRIBE gives: the name and the type of each column.
Rel description_of(const std::vector<Column>& columns);

}  // namespace galley
