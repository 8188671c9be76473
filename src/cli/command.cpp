#include "cli/command.h"

#include <pthread.h>
#include <sys/resource.h>

#include <filesystem>
#include <fstream>
#include <future>

#include "base/error.h"
#include "base/failure.h"
#include "base/unicode.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "cli/shell_completion.h"
#include "cli/translate.h"
#include "plugins/loader.h"
#include "session/documents.h"
#include "session/reference.h"
#include "session/script_text.h"
#include "spark/bundle.h"
#include "workbench/highlighting.h"
#include "workbench/site.h"

namespace galley {
namespace {

using RunPlans = std::function<int(const Arguments&, Terminal&)>;

int print_highlighted(const std::string& scripts, Terminal& terminal) {
  constexpr int unreadable_script = 9;
  SourceText text;
  try {
    append_files(text, scripts, terminal);
  } catch (const Error& error) {
    terminal.fail(error);
    return unreadable_script;
  }
  terminal.print(trimmed(highlighted_page(scripts, text.text())));
  return 0;
}

/// Its hundreds of pages can be made again, so they are not synced.
void save_site(const std::filesystem::path& folder) {
  for (const auto& [name, page] : reference_site()) {
    const std::filesystem::path path = folder / name;
    std::error_code seen_below;
    std::filesystem::create_directories(path.parent_path(), seen_below);
    if (!(std::ofstream(path) << page << std::flush)) throw system_error("write", path.native());
  }
}

int carry_out(std::span<const std::string_view> words, const RunPlans& run_plans, Terminal& terminal) {
  try {
    const Arguments arguments = parse_arguments(words);
    if (arguments.is_strict) terminal.ledger()->make_strict();
    if (arguments.report) terminal.report_to(*arguments.report);
    load_plugins(arguments.plugins);
    switch (arguments.mode) {
      case Arguments::Mode::help:
        terminal.print(trimmed(!arguments.subject || has_own_flags(*arguments.subject)
                                   ? help_text(arguments.subject.value_or(""))
                                   : reference_of(*arguments.subject)));
        return 0;
      case Arguments::Mode::docs:
        save_document(*arguments.subject + "/library.md", reference_page());
        save_impala_manual(*arguments.subject);
        save_site(*arguments.subject);
        return 0;
      case Arguments::Mode::completion:
        terminal.print(shell_completion(arguments.subject.value_or("")));
        return 0;
      case Arguments::Mode::highlight:
        return print_highlighted(*arguments.scripts, terminal);
      case Arguments::Mode::translate:
        raise_process_limits();
        // On a new thread, for its larger stack.
        return std::async(std::launch::async, [&] { return run_translate(arguments, terminal); }).get();
      case Arguments::Mode::version:
        terminal.print("galley " GALLEY_VERSION);
        return 0;
      case Arguments::Mode::bundle:
        spark::make_bundle(arguments.subject.value_or("galley-bundle.jar"));
      default:
        return run_plans(arguments, terminal);
    }
  } catch (...) {
    terminal.fail(current_failure());
  }
  return 1;
}

}  // namespace

int run_command(std::span<const std::string_view> words, const RunPlans& run_plans) {
  Terminal terminal;
  return terminal.finish(carry_out(words, run_plans, terminal));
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
