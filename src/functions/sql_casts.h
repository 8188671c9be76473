#pragma once

#include "spi/function.h"

namespace galley::kernels {

/// CAST, or TRY_CAST if `gives_null` in place of an error. Null if SQL has no such cast. The same arguments give the
/// same object, and the effect is `none` wherever no value can fail.
FunctionPtr sql_cast(SqlType from, SqlType to, bool gives_null = false);

}  // namespace galley::kernels
