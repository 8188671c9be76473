#pragma once

#include "spi/aggregate.h"

// The aggregates that plans are also built from, without a name being looked up.
namespace galley::kernels {

/// The number of rows in which no argument is NULL. It takes any arguments, or none.
const AggregatePtr& sql_count();

/// Of a type that has an order.
AggregatePtr sql_min(SqlType type);
AggregatePtr sql_max(SqlType type);

}  // namespace galley::kernels
