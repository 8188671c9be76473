#pragma once

#include "spi/table_function.h"

namespace galley {

/// Takes one row of a table function: for each column NULL or a value of its kind. Its texts are copied.
using AddRow = std::function<void(std::span<const Value> row)>;

/// A table function from code for one row of boxed arguments, NULLs included. Threads share the code.
TableFunctionPtr row_maker(std::string name, std::vector<Field> columns,
                           std::function<void(std::span<const Value> arguments, const AddRow& add)> code,
                           double usual_rows = 4);

}  // namespace galley
