#pragma once

#include "spi/aggregate.h"

namespace galley::kernels {

/// The number of rows. It takes no argument.
const AggregatePtr& count_rows();

/// The least of a column of Longs without NULLs.
const AggregatePtr& least_long();

}  // namespace galley::kernels
