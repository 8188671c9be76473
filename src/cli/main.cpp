#include <mimalloc.h>
#include <pthread.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <vector>

#include "base/unicode.h"
#include "cli/batch.h"
#include "cli/documents.h"
#include "cli/terminal.h"
#include "connectors/remote_calls.h"
#include "plugins/loader.h"
#include "session/reference.h"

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

/// Plans and expressions are walked by recursion, and the files of a data set that is written over are held open.
void raise_process_limits() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{64} << 20);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);

  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

/// The allocator keeps freed pages for a while, which is faster, but takes a third or so of a small budget on top.
void free_pages_at_once_if_short(const Arguments& arguments) {
  constexpr std::size_t ample_memory = std::size_t{1} << 30;
  if (arguments.memory_limit.value_or(ample_memory) < ample_memory) mi_option_set(mi_option_purge_delay, 0);
}

int run(std::span<const std::string_view> words, Console& console) {
  const Arguments arguments = parse_arguments(words);
  load_plugins(arguments.plugins);
  switch (arguments.mode) {
    case Arguments::Mode::help:
      console.print(trimmed(!arguments.subject            ? help_text()
                            : arguments.subject == "dist" ? dist_help_text()
                                                          : reference_of(*arguments.subject)));
      return 0;
    case Arguments::Mode::docs:
      save_document(*arguments.subject + "/library.md", reference_page());
      return 0;
    case Arguments::Mode::version:
      console.print("galley " GALLEY_VERSION);
      return 0;
    case Arguments::Mode::run:
    case Arguments::Mode::sql:
    case Arguments::Mode::explain:
    case Arguments::Mode::dist:
      raise_process_limits();
      free_pages_at_once_if_short(arguments);
      stop_on_signals();
      // On a new thread, for its larger stack.
      return std::async(std::launch::async, [&] { return run_batch(arguments, console, interruption); }).get();
    default:
      throw Error(Code::usage, "this version of Galley has no REPL, server or highlighter");
  }
}

int exit_code(std::span<char*> words) {
  Terminal terminal;
  try {
    const int code = run(std::vector<std::string_view>(words.begin(), words.end()), terminal);
    // Dying of the signal tells a shell or a scheduler that the run was stopped, and did not fail.
    if (code != 0 && last_signal != 0) std::raise(last_signal);
    return code;
  } catch (const Error& error) {
    terminal.note(trimmed(error.report()));
  } catch (const std::bad_alloc&) {
    terminal.note("galley: error: out of memory");
  } catch (const std::exception& error) {
    terminal.note(formatted("galley: error: {}", error.what()));
  } catch (...) {
    terminal.note("galley: error: a plug-in threw something that is no std::exception");
  }
  return 1;
}

}  // namespace
}  // namespace galley

int main(int count, char** words) {
  const int code = galley::exit_code({words + 1, words + count});
  std::fflush(nullptr);
  // A normal exit would wait for a compilation in the background, whose result nobody needs.
  std::quick_exit(code);
}
