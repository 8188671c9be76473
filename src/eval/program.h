#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "eval/frame.h"
#include "eval/jit_policy.h"
#include "plan/body.h"

namespace galley {

/// A body as all the threads that run it share it. It counts their work, and has it compiled once it is hot.
class Program {
 public:
  Program(std::shared_ptr<const Body> body, JitPolicy policy) : body_(std::move(body)), policy_(policy) {}

  const std::shared_ptr<const Body>& body() const { return body_; }

  /// How many instructions a thread may run before it reports them.
  std::uint64_t report_after() const { return std::min<std::uint64_t>(policy_.hot_after, 20'000); }

  /// Reports instructions that were run as bytecode. Gives the native code, if there is any by now.
  NativeCode after(std::uint64_t instructions);

  /// Counts instructions that it is about to run, so that it can be compiled while its input is still being made.
  void expect(std::uint64_t instructions) {
    if (!policy_.waits) after(instructions);
  }

 private:
  std::shared_ptr<const Body> body_;
  JitPolicy policy_;
  std::atomic<std::uint64_t> heat_ = 0;
  std::once_flag requested_;
  /// The compiler may outlast the program.
  std::shared_ptr<std::atomic<NativeCode>> native_ = std::make_shared<std::atomic<NativeCode>>();
};

}  // namespace galley
