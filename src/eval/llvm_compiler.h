#pragma once

#include <string>

#include "eval/frame.h"

namespace galley {

/// Optimizes the function `@body` for this processor, and loads it for the life of the process. The same text gives the
/// same code again at once. LLVM itself is loaded by the first call, so a script that needs none does not pay for it.
NativeCode compile_llvm_ir(const std::string& module);

}  // namespace galley
