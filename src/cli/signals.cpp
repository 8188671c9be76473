#include "cli/signals.h"

#include <atomic>
#include <csignal>
#include <ctime>
#include <future>

#include "connectors/folder_tree.h"
#include "connectors/remote_calls.h"
#include "exec/abrupt_end.h"

namespace galley {
namespace {

constexpr std::chrono::milliseconds grace{500};
/// The next run removes what is still staged then.
constexpr std::chrono::milliseconds time_to_clear_up{800};
/// A signal often comes twice, to the process and to its group. One that comes later than this means "at once".
constexpr std::chrono::seconds echo{1};

Cancellation interruption;
std::atomic<int> first_signal = 0;
std::atomic<std::chrono::steady_clock::time_point> first_time;

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_signal(int signal) {
  const auto now = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point first;
  if (first_time.compare_exchange_strong(first, now)) {
    first_signal = signal;
    interruption.request();
  } else if (now - first > echo) {
    die_of(signal);
  }
}

void catch_signals() {
  interrupt_remote_calls_by(interruption);
  struct sigaction action{};
  action.sa_handler = on_signal;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // Under nohup a hangup is ignored from the start, and must stay so.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // A file that grows past the user's limit is then a write error like any other.
  std::signal(SIGXFSZ, SIG_IGN);
}

std::future<int> started(const std::function<int(const Cancellation&)>& work) try {
  return std::async(std::launch::async, work, std::cref(interruption));
} catch (const std::system_error& failure) {
  throw Error(Code::limit, "cannot start a thread: {}", failure.code().message());
}

}  // namespace

int run_until_signal(const std::function<int(const Cancellation&)>& work, const std::function<void()>& last_words) {
  catch_signals();
  std::future<int> code = started(work);
  while (code.wait_for(time_between_checks) != std::future_status::ready) {
    if (!interruption.requested()) continue;
    remove_trees_until(first_time.load() + time_to_clear_up);
    if (code.wait_for(grace) == std::future_status::ready) break;
    prepare_abrupt_end();
    last_words();
    die_of_caught_signal();
  }
  return code.get();
}

int caught_signal() { return first_signal; }

void die_of_caught_signal() {
  if (first_signal != 0) die_of(first_signal);
}

}  // namespace galley
