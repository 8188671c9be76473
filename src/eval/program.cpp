#include "eval/program.h"

#include <condition_variable>
#include <deque>
#include <thread>

#include "base/error.h"
#include "eval/llvm_compiler.h"
#include "eval/llvm_ir.h"

namespace galley {
namespace {

/// LLVM's time grows faster than the code does, so a longer body stays bytecode.
constexpr std::size_t most_compiled_instructions = 10'000;

/// The one thread that compiles while the others go on with bytecode.
class BackgroundCompiler {
 public:
  struct Request {
    std::shared_ptr<const Body> body;
    std::weak_ptr<std::atomic<NativeCode>> result;
  };

  void add(Request request) {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(std::move(request));
    added_.notify_one();
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (added_.wait(lock, stop, [&] { return !requests_.empty(); }) && !stop.stop_requested()) {
      const Request request = std::move(requests_.front());
      requests_.pop_front();
      lock.unlock();
      try {
        if (const auto result = request.result.lock()) *result = compile_llvm_ir(llvm_ir_of(*request.body));
      } catch (const std::exception&) {
        // Bytecode gives the same results, so the run goes on. `--jit always` shows the cause.
        return;
      }
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Request> requests_;
  std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace

NativeCode Program::after(std::uint64_t instructions) {
  const std::uint64_t heat = heat_ += instructions;
  if (heat >= policy_.hot_after && body_->code.size() <= most_compiled_instructions) {
    std::call_once(requested_, [&] {
      if (policy_.waits) {
        *native_ = compile_llvm_ir(llvm_ir_of(*body_));
      } else {
        static BackgroundCompiler compiler;
        compiler.add({body_, native_});
      }
    });
    // Where every core is busy, the compiler makes better use of this one.
    if (!*native_) std::this_thread::yield();
  }
  return *native_;
}

}  // namespace galley
