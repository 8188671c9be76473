#pragma once

#include "spi/aggregate.h"
#include "spi/function.h"

// The aggregates that plans are also built from, without a name being looked up.
namespace galley::kernels {

/// The number of rows in which no argument is NULL. It takes any arguments, or none.
const AggregatePtr& sql_count();

/// Of a type that has an order.
AggregatePtr sql_min(SqlType type);
AggregatePtr sql_max(SqlType type);

/// Of integers, DECIMALs or DOUBLEs.
AggregatePtr sql_sum(SqlType type);

// For sum and avg of numbers of this type that are added up elsewhere, some at a time.

/// It holds the sum of any of them.
SqlType type_of_subtotal(SqlType type);
/// (total): what sum would give.
FunctionPtr sum_from_total(SqlType type);
/// (total, count): what avg would give.
FunctionPtr mean_from_total(SqlType type);

}  // namespace galley::kernels
