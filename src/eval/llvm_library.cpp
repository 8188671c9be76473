// With the parts of LLVM that it calls, this is libgalley_llvm.so. It uses nothing else of Galley.
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <mutex>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "eval/llvm_compiler.h"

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
    LLVM_NATIVE_TARGETINFO();
    LLVM_NATIVE_TARGET();
    LLVM_NATIVE_TARGETMC();
    LLVM_NATIVE_ASMPRINTER();
    check(LLVMOrcCreateLLJIT(&jit_, nullptr));
  }

  NativeCode compile(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    const auto [known, is_new] = compiled_.try_emplace(text);
    if (known->second) return known->second;
    const std::string name = "body" + std::to_string(compiled_.size());
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = parse(context, text);
    LLVMSetValueName2(LLVMGetNamedFunction(module, "body"), name.data(), name.size());
    LLVMSetTarget(module, LLVMOrcLLJITGetTripleString(jit_));
    LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(jit_));

    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopUnrolling(options, 1);
    check(LLVMRunPasses(module, passes, nullptr, options));
    LLVMDisposePassBuilderOptions(options);

    LLVMOrcThreadSafeContextRef owner = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
    check(LLVMOrcLLJITAddLLVMIRModule(jit_, LLVMOrcLLJITGetMainJITDylib(jit_),
                                      LLVMOrcCreateNewThreadSafeModule(module, owner)));
    LLVMOrcDisposeThreadSafeContext(owner);
    LLVMOrcExecutorAddress address = 0;
    check(LLVMOrcLLJITLookup(jit_, &address, name.c_str()));
    return known->second = std::bit_cast<NativeCode>(address);
  }

 private:
  static void check(LLVMErrorRef error) {
    if (error) throw std::runtime_error(LLVMGetErrorMessage(error));
  }

  static LLVMModuleRef parse(LLVMContextRef context, const std::string& text) {
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(text.data(), text.size(), "body", 1);
    LLVMModuleRef module = nullptr;
    char* message = nullptr;
    const bool failed = LLVMParseIRInContext2(context, buffer, &module, &message) != 0;
    LLVMDisposeMemoryBuffer(buffer);
    if (failed) throw std::runtime_error(message);
    return module;
  }

  std::mutex mutex_;
  LLVMOrcLLJITRef jit_ = nullptr;
  std::unordered_map<std::string, NativeCode> compiled_;
};

}  // namespace

extern "C" NativeCode galley_compile_llvm_ir(const std::string& module) {
  // Never destroyed, as its code must stay for whoever still runs it.
  static Llvm& llvm = *new Llvm;
  return llvm.compile(module);
}

}  // namespace galley
