#pragma once

#include "data/value.h"

namespace galley {

/// The whole numbers from one bound to the other, both included: Integers if both bounds are, else Longs.
/// More than `max_array_length` of them is an error.
Value range_array(Number from, Number to);

}  // namespace galley
