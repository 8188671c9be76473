#pragma once

#include "plan/expr.h"

namespace galley::tdl {

/// Whether a built-in function looks at nothing but the geometry of the records that it is given.
bool reads_only_geometry(const Function& function);

/// A call of a built-in function. If it needs only the geometry of a record that is held as columns, it reads those.
ExprPtr reading_columns(const ExprPtr& builtin_call);

}  // namespace galley::tdl
