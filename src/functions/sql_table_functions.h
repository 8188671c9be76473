#pragma once

#include "functions/sql_collections.h"

namespace galley {

/// Takes one row of a table function. Its texts are copied.
using Yield = std::function<void(BoxedRow row)>;

/// A table function from code for one row of boxed arguments, NULLs included. Threads share the code.
Signature boxed_table(std::vector<SqlType> parameters, std::span<const SqlType::Member> columns,
                      std::function<void(BoxedRow arguments, const Yield& yield)> code, double usual_rows = 4);

}  // namespace galley
