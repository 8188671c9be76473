#pragma once

#include <string>

#include "plan/body.h"

namespace galley {

/// A module with the one function `@body`, a `NativeCode`. It holds no address, so equal bodies give equal texts.
std::string llvm_ir_of(const Body& body);

}  // namespace galley
