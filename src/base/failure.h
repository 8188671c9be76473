#pragma once

#include "base/error.h"

namespace galley {

/// In a `catch`: whatever was thrown, as an `Error`.
Error current_failure();

}  // namespace galley
