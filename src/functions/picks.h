#pragma once

#include "spi/aggregate.h"

// Aggregates that give the value of one row, NULL or not, for plans that are built without a name being looked up.
namespace galley::kernels {

/// That of the first row.
AggregatePtr first_value(Type type);
/// Of (value, key): that of the last row with the least key.
AggregatePtr value_by_least_key(Type type);

}  // namespace galley::kernels
