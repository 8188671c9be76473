#include "connectors/remote_calls.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

namespace galley {
namespace {

std::atomic<const Cancellation*> interruption = nullptr;

}  // namespace

void interrupt_remote_calls_by(const Cancellation& cancellation) { interruption = &cancellation; }

void check_remote_interruption() {
  if (const Cancellation* const cancellation = interruption) cancellation->check();
}

void start_detached(std::move_only_function<void()> task) {
  std::thread([task = std::move(task)] mutable {
    // A connection that breaks must fail the call, not end the process.
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    task();
  }).detach();
}

void call_side_by_side(std::size_t count, const std::function<void(std::size_t)>& call) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t own = next++; own < count; own = next++) call(own);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::shared_future<void>> workers;
  workers.reserve(max_calls_at_once);
  try {
    while (workers.size() < std::min(count, max_calls_at_once)) workers.push_back(in_background(work));
  } catch (const std::exception&) {
    // With fewer threads it only takes longer.
    if (workers.empty()) throw;
  }
  for (const auto& worker : workers) worker.wait();
  for (const auto& worker : workers) worker.get();
}

}  // namespace galley
