#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <future>

#include "base/cancellation.h"

// A call to a server cannot be broken off, so it runs on a thread of its own, and only the wait for it is interrupted.
namespace galley {

/// From now on, a request to `cancellation` ends every wait for a store. It must last as long as the process.
void interrupt_remote_calls_by(const Cancellation& cancellation);
void check_remote_interruption();

inline constexpr std::chrono::milliseconds time_between_checks{20};
/// Enough to hide a server's latency, and fewer than a client keeps connections.
inline constexpr std::size_t max_calls_at_once = 16;

void start_detached(std::move_only_function<void()> task);

/// The call may outlast whoever waits for it, so it must own all that it uses.
template <class Call>
auto in_background(Call call) {
  std::promise<std::invoke_result_t<Call>> promise;
  auto result = promise.get_future().share();
  start_detached([call = std::move(call), promise = std::move(promise)] mutable {
    try {
      if constexpr (std::is_void_v<std::invoke_result_t<Call>>) {
        call();
        promise.set_value();
      } else {
        promise.set_value(call());
      }
    } catch (...) {
      promise.set_exception(std::current_exception());
    }
  });
  return result;
}

template <class Result>
bool is_ready(const std::shared_future<Result>& result) {
  return result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

template <class Result>
Result awaited(const std::shared_future<Result>& result) {
  while (result.wait_for(time_between_checks) != std::future_status::ready) check_remote_interruption();
  try {
    return result.get();
  } catch (const Error& error) {
    // A copy, since several may wait, and those who catch an error add to it.
    throw Error(error);
  }
}

/// Calls `call` with each number below `count`, several at once. After a failure no more are started.
void call_side_by_side(std::size_t count, const std::function<void(std::size_t)>& call);

}  // namespace galley
