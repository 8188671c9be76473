#include <mimalloc.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <vector>

#include "cli/batch.h"
#include "cli/command.h"
#include "connectors/remote_calls.h"
#include "spark/programs.h"

namespace galley {
namespace {

Cancellation interruption;
volatile std::sig_atomic_t last_signal = 0;

/// The first signal lets the run clear away what it has staged. A second one ends it at once.
void stop_on_signals() {
  interrupt_remote_calls_by(interruption);
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    last_signal = signal;
    interruption.request();
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // Under nohup a hangup is ignored from the start, and must stay so.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // A file that grows past the user's limit is then a write error like any other.
  std::signal(SIGXFSZ, SIG_IGN);
}

/// The allocator keeps freed pages for a while, which is faster, but takes a third or so of a small budget on top.
void free_pages_at_once_if_short(const Arguments& arguments) {
  constexpr std::size_t ample_memory = std::size_t{1} << 30;
  if (arguments.memory_limit.value_or(ample_memory) < ample_memory) mi_option_set(mi_option_purge_delay, 0);
}

int exit_code(const std::vector<std::string_view>& words) {
  const int code = run_command(words, [&](const Arguments& arguments, Console& console) {
    if (arguments.has_master && !arguments.dry) spark::submit(words, arguments.spark_settings);
    if (!arguments.has_master && !arguments.spark_settings.empty()) throw Error(Code::usage, "--conf is for --master");
    raise_process_limits();
    free_pages_at_once_if_short(arguments);
    stop_on_signals();
    // On a new thread, for its larger stack.
    return std::async(std::launch::async, [&] { return run_batch(arguments, console, interruption); }).get();
  });
  // Dying of the signal tells a shell or a scheduler that the run was stopped, and did not fail.
  if (code != 0 && last_signal != 0) std::raise(last_signal);
  return code;
}

}  // namespace
}  // namespace galley

int main(int count, char** words) {
  const int code = galley::exit_code({words + 1, words + count});
  std::fflush(nullptr);
  // A normal exit would wait for a compilation in the background, whose result nobody needs.
  std::quick_exit(code);
}
