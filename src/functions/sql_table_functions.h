#pragma once

#include "functions/sql_collections.h"
#include "spi/row_maker.h"

namespace galley {

/// A table function from code for one row of boxed arguments, NULLs included. Threads share the code.
Signature boxed_table(std::vector<SqlType> parameters, std::span<const SqlType::Member> columns,
                      std::function<void(BoxedRow arguments, const AddRow& add)> code, double usual_rows = 4);

}  // namespace galley
