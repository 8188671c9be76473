#include <execinfo.h>
#include <mimalloc.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "base/process_memory.h"
#include "cli/batch.h"
#include "cli/command.h"
#include "cli/session_setup.h"
#include "cli/signals.h"
#include "spark/bundle.h"
#include "spark/programs.h"

namespace galley {
namespace {

void limit_memory(const Arguments& arguments) {
  const std::size_t limit = arguments.memory_limit.value_or(default_memory_limit());
  limit_process_memory(limit, threads_for(arguments));
  // Where the system has huge pages the allocator gives back no less than one, and the rest weighs on a small limit.
  constexpr std::size_t ample_memory = std::size_t{1} << 30;
  constexpr long least_kibibytes = 64;
  if (limit < ample_memory) mi_option_set(mi_option_minimal_purge_size, least_kibibytes);
}

/// glibc loads it when an exception first passes one of its functions, and aborts if that one is for lack of memory.
void load_unwinder() {
  void* frame = nullptr;
  ::backtrace(&frame, 1);
}

int exit_code(const std::vector<std::string_view>& words) {
  const int code = run_command(words, [&](const Arguments& arguments, Terminal& terminal) {
    if (arguments.has_master && !arguments.dry) spark::submit(words, arguments.spark_settings);
    if (!arguments.has_master && !arguments.spark_settings.empty()) throw Error(Code::usage, "--conf is for --master");
    raise_process_limits();
    spark::use_data_of_bundle();
    limit_memory(arguments);
    return run_until_signal([&](const Cancellation& stop) { return run_batch(arguments, terminal, stop); },
                            [&] { terminal.finish_abruptly(); });
  });
  if (code != 0) die_of_caught_signal();
  return code;
}

}  // namespace
}  // namespace galley

int main(int count, char** words) {
  galley::load_unwinder();
  const bool is_on_terminal = ::isatty(STDIN_FILENO) == 1 && ::isatty(STDOUT_FILENO) == 1;
  const int code =
      count == 1 && is_on_terminal ? galley::exit_code({"repl"}) : galley::exit_code({words + 1, words + count});
  std::fflush(nullptr);
  // A normal exit would wait for a compilation in the background, whose result nobody needs.
  std::quick_exit(code);
}
