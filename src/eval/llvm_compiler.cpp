#include "eval/llvm_compiler.h"

#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>

#include <mutex>
#include <unordered_map>

#include "base/error.h"

#define GALLEY_TEXT_OF(name) #name
/// A function of LLVM's C interface, found in the library that was loaded.
#define GALLEY_LLVM(name) find<decltype(name)>(GALLEY_TEXT_OF(name))

namespace galley {
namespace {

// The code is small and already specialized, so most of the standard pipeline would only add to the wait.
// Unswitching takes the tests for NULL out of a loop, where they would keep a comparison from becoming a minimum.
constexpr const char* passes =
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,sccp,jump-threading,simplifycfg,"
    "loop-mssa(loop-rotate,licm,simple-loop-unswitch<nontrivial>),simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop(indvars,loop-unroll-full),instcombine<no-verify-fixpoint>,gvn,simplifycfg,adce)";

class Llvm {
 public:
  Llvm() {
    const std::string file = formatted("libLLVM.so.{}.{}", LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR);
    library_ = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (!library_) throw Error(Code::io, "cannot load LLVM: {}", dlerror()).hint("--jit off runs without it");
    GALLEY_LLVM(LLVM_NATIVE_TARGETINFO)();
    GALLEY_LLVM(LLVM_NATIVE_TARGET)();
    GALLEY_LLVM(LLVM_NATIVE_TARGETMC)();
    GALLEY_LLVM(LLVM_NATIVE_ASMPRINTER)();
    check(GALLEY_LLVM(LLVMOrcCreateLLJIT)(&jit_, nullptr));
  }

  NativeCode compile(const std::string& text) {
    const auto [known, is_new] = compiled_.try_emplace(text);
    if (known->second) return known->second;
    const std::string name = formatted("body{}", compiled_.size());
    LLVMContextRef context = GALLEY_LLVM(LLVMContextCreate)();
    LLVMModuleRef module = parse(context, text);
    GALLEY_LLVM(LLVMSetValueName2)(GALLEY_LLVM(LLVMGetNamedFunction)(module, "body"), name.data(), name.size());
    GALLEY_LLVM(LLVMSetTarget)(module, GALLEY_LLVM(LLVMOrcLLJITGetTripleString)(jit_));
    GALLEY_LLVM(LLVMSetDataLayout)(module, GALLEY_LLVM(LLVMOrcLLJITGetDataLayoutStr)(jit_));

    LLVMPassBuilderOptionsRef options = GALLEY_LLVM(LLVMCreatePassBuilderOptions)();
    GALLEY_LLVM(LLVMPassBuilderOptionsSetLoopUnrolling)(options, 1);
    check(GALLEY_LLVM(LLVMRunPasses)(module, passes, nullptr, options));
    GALLEY_LLVM(LLVMDisposePassBuilderOptions)(options);

    LLVMOrcThreadSafeContextRef owner = GALLEY_LLVM(LLVMOrcCreateNewThreadSafeContextFromLLVMContext)(context);
    check(GALLEY_LLVM(LLVMOrcLLJITAddLLVMIRModule)(jit_, GALLEY_LLVM(LLVMOrcLLJITGetMainJITDylib)(jit_),
                                                   GALLEY_LLVM(LLVMOrcCreateNewThreadSafeModule)(module, owner)));
    GALLEY_LLVM(LLVMOrcDisposeThreadSafeContext)(owner);
    LLVMOrcExecutorAddress address = 0;
    check(GALLEY_LLVM(LLVMOrcLLJITLookup)(jit_, &address, name.c_str()));
    return known->second = std::bit_cast<NativeCode>(address);
  }

 private:
  template <class Function>
  Function* find(const char* name) const {
    void* const address = dlsym(library_, name);
    if (!address) throw Error(Code::internal, "internal error: LLVM has no {}", name);
    return reinterpret_cast<Function*>(address);
  }

  void check(LLVMErrorRef error) const {
    if (error) throw Error(Code::internal, "internal error in LLVM: {}", GALLEY_LLVM(LLVMGetErrorMessage)(error));
  }

  LLVMModuleRef parse(LLVMContextRef context, const std::string& text) const {
    LLVMMemoryBufferRef buffer =
        GALLEY_LLVM(LLVMCreateMemoryBufferWithMemoryRange)(text.data(), text.size(), "body", 1);
    LLVMModuleRef module = nullptr;
    char* message = nullptr;
    const bool failed = GALLEY_LLVM(LLVMParseIRInContext2)(context, buffer, &module, &message) != 0;
    GALLEY_LLVM(LLVMDisposeMemoryBuffer)(buffer);
    if (failed) throw Error(Code::internal, "internal error in LLVM: {}", message);
    return module;
  }

  void* library_ = nullptr;
  LLVMOrcLLJITRef jit_ = nullptr;
  std::unordered_map<std::string, NativeCode> compiled_;
};

Llvm& llvm() {
  // Never destroyed, as its code must stay for whoever still runs it.
  static Llvm& only = *new Llvm;
  return only;
}

}  // namespace

NativeCode compile_llvm_ir(const std::string& module) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return llvm().compile(module);
}

void load_llvm() { llvm(); }

}  // namespace galley
