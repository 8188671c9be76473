#pragma once

#include "functions/sql_operation.h"

namespace galley::kernels {

/// The cast that changes no cell.
FunctionPtr relabeling(const Operation& cast);

/// A cast between two different types that are held as numbers or booleans. Null if SQL has no such cast.
FunctionPtr number_cast(const Operation& cast);

}  // namespace galley::kernels
