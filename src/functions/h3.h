#pragma once

#include "spi/function.h"

namespace galley::kernels {

/// H3 of (level, latitude, longitude).
const FunctionPtr& cell_of_position();
/// GEO_H3 of (boxed geometry, level).
const FunctionPtr& cell_of_centroid();

}  // namespace galley::kernels
