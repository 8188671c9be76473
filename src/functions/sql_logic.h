#pragma once

#include "spi/function.h"

// SQL's comparisons and its logic of three values. The optimizer knows these by their `Meaning`, and builds them too.
// The same arguments give the same object, but for `sql_in`.
namespace galley::kernels {

/// Of two operands of one type. `meaning` is one of those from `equal` to `same`.
const FunctionPtr& sql_compare(Meaning meaning, Kind kind);
/// `x IN (values)`. They are of x's type, and may hold NULL.
FunctionPtr sql_in(Kind kind, std::vector<Value> values);

const FunctionPtr& sql_and();
const FunctionPtr& sql_or();
const FunctionPtr& sql_not();
const FunctionPtr& sql_is_null(Kind kind);
/// FALSE for NULL.
const FunctionPtr& sql_is_true();

/// (condition, x, y): x if the condition is TRUE, else y.
const FunctionPtr& sql_if(SqlType type);
/// (x, y): x unless it is NULL, else y.
const FunctionPtr& sql_coalesce(SqlType type);

/// Whether equal values of the type can differ in their cells, so that a key must go through `sql_normalize`.
bool needs_normalizing(SqlType type);
const FunctionPtr& sql_normalize(SqlType type);

}  // namespace galley::kernels
