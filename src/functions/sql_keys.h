#pragma once

#include "spi/function.h"

// Kernels from which the optimizer makes keys. A query cannot name them.
namespace galley::kernels {

/// `+`, `-` or `*` of two integers of the type's kind, which wraps around in place of failing.
FunctionPtr wrapping(char sign, SqlType result);

/// Whether a Double is -0.0, which no order tells from 0.0.
const FunctionPtr& is_minus_zero();

}  // namespace galley::kernels
