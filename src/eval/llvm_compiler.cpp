#include "eval/llvm_compiler.h"

#include <dlfcn.h>

#include <stdexcept>

#include "base/error.h"

namespace galley {

NativeCode compile_llvm_ir(const std::string& module) {
  static const auto compile = [] {
    void* const library = dlopen("libgalley_llvm.so", RTLD_LAZY | RTLD_LOCAL);
    void* const address = library ? dlsym(library, "galley_compile_llvm_ir") : nullptr;
    if (!address) throw Error(Code::io, "cannot load LLVM: {}", dlerror()).hint("--jit off runs without it");
    return reinterpret_cast<decltype(&compile_llvm_ir)>(address);
  }();
  try {
    return compile(module);
  } catch (const std::runtime_error& error) {
    throw Error(Code::internal, "internal error in LLVM: {}", error.what());
  }
}

}  // namespace galley
