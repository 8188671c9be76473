#pragma once

#include "spi/window.h"

namespace galley::kernels {

/// Gives an INT.
const WindowPtr& row_number();

}  // namespace galley::kernels
