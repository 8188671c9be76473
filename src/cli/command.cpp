#include "cli/command.h"

#include <pthread.h>
#include <sys/resource.h>

#include <future>

#include "base/error.h"
#include "base/unicode.h"
#include "cli/documents.h"
#include "cli/terminal.h"
#include "cli/translate.h"
#include "plugins/loader.h"
#include "session/reference.h"
#include "spark/bundle.h"

namespace galley {

int run_command(std::span<const std::string_view> words,
                const std::function<int(const Arguments&, Console&)>& run_plans) {
  Terminal terminal;
  try {
    const Arguments arguments = parse_arguments(words);
    load_plugins(arguments.plugins);
    switch (arguments.mode) {
      case Arguments::Mode::help:
        terminal.print(trimmed(!arguments.subject                 ? help_text()
                               : arguments.subject == "dist"      ? dist_help_text()
                               : arguments.subject == "translate" ? translate_help_text()
                                                                  : reference_of(*arguments.subject)));
        return 0;
      case Arguments::Mode::docs:
        save_document(*arguments.subject + "/library.md", reference_page());
        save_impala_manual(*arguments.subject);
        return 0;
      case Arguments::Mode::translate:
        raise_process_limits();
        // On a new thread, for its larger stack.
        return std::async(std::launch::async, [&] { return run_translate(arguments, terminal); }).get();
      case Arguments::Mode::version:
        terminal.print("galley " GALLEY_VERSION);
        return 0;
      case Arguments::Mode::bundle:
        spark::make_bundle(arguments.subject.value_or("galley-bundle.jar"));
      case Arguments::Mode::run:
      case Arguments::Mode::sql:
      case Arguments::Mode::explain:
      case Arguments::Mode::dist:
        return run_plans(arguments, terminal);
      default:
        throw Error(Code::usage, "this version of Galley has no REPL, server or highlighter");
    }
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

}  // namespace galley
