#include "cli/batch.h"

#include <unistd.h>

#include <filesystem>

#include "base/process_memory.h"
#include "base/unicode.h"
#include "cli/dist.h"
#include "cli/documents.h"
#include "cli/script_text.h"
#include "cluster/local_cluster.h"
#include "plan/salts.h"
#include "session/additions.h"
#include "session/builtins.h"
#include "session/session.h"
#include "session/sql_session.h"
#include "session/variables_file.h"
#include "sql/parser.h"
#include "tdl/parser.h"

namespace galley {
namespace {

enum ExitCode { success = 0, failure = 1, syntax_error = 2, raised_error = 10 };

void define_variables(auto& session, const Arguments& arguments, Console& console) {
  SourceText text;
  if (arguments.variables_files) append_files(text, *arguments.variables_files, console);
  text.append("-V", arguments.variables_text.value_or(""));
  for (auto& [name, value] : parse_variables(text)) session.define(name, std::move(value));
  for (const auto& [name, value] : arguments.definitions) session.define(name, variable_value(name, value));

  session.define("CWD", Value(std::string_view(from_utf8_lossy(std::filesystem::current_path().string()))));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string pair = from_utf8_lossy(*entry);
    const std::size_t sign = pair.find('=');
    session.define("ENV:" + pair.substr(0, sign), Value(std::string_view(pair).substr(sign + 1)));
  }
}

Settings settings_for(const Arguments& arguments) {
  Settings settings = Settings::for_this_machine();
  settings.threads = threads_for(arguments);
  settings.batch_rows = arguments.batch_rows.value_or(settings.batch_rows);
  settings.memory_limit = arguments.memory_limit.value_or(settings.memory_limit);
  settings.optimize = arguments.optimizer;
  settings.pushes_down = arguments.pushes_down;
  settings.seed = arguments.seed.value_or(settings.seed);
  settings.always_spills = arguments.always_spills;
  settings.shaken_costs = arguments.shaken_costs;
  settings.jit = arguments.jit;
  if (additions().knowledge) settings.knowledge = &*additions().knowledge;
  return settings;
}

std::shared_ptr<const SourceText> text_of_script(const Arguments& arguments, Console& console) {
  const auto text = std::make_shared<SourceText>();
  if (arguments.command) {
    text->append("-c", *arguments.command);
  } else if (arguments.scripts.value_or("-") == "-" && arguments.mode == Arguments::Mode::sql) {
    append_standard_input(*text);
  } else {
    append_files(*text, *arguments.scripts, console);
  }
  return text;
}

}  // namespace

std::size_t threads_for(const Arguments& arguments) {
  // Each thread has rows in flight, which the budget does not count.
  constexpr std::size_t bytes_for_thread = 64 << 20;
  const Settings usual = Settings::for_this_machine();
  const std::size_t affordable = arguments.memory_limit.value_or(usual.memory_limit) / bytes_for_thread;
  return arguments.threads.value_or(std::min(usual.threads, std::max(affordable, 2UZ)));
}

int run_batch(const Arguments& arguments, Terminal& console, const Cancellation& cancellation, Cluster* cluster) {
  const MemoryGuard guard;
  restart_salts();
  bool has_started = false;
  const auto run = [&](auto&& session, auto parse) {
    define_variables(session, arguments, console);
    const auto script = parse(text_of_script(arguments, console));
    has_started = true;
    close_account(console);
    if (!arguments.dry) session.run(script);
  };
  try {
    Settings settings = settings_for(arguments);
    std::optional<LocalCluster> played;
    if (!cluster && arguments.workers > 1)
      cluster = played.emplace(arguments.workers, settings, whole_registry(), cancellation).get();
    settings.cluster = cluster;
    const bool explains = arguments.mode == Arguments::Mode::explain;
    const ExplainOptions shown{arguments.analyze, arguments.memo};
    if (arguments.mode == Arguments::Mode::dist) {
      run_dist(arguments.dist, [&] { return std::make_unique<Session>(settings, console, cancellation); });
    } else if (arguments.is_sql()) {
      run(SqlSession(settings, console, cancellation, {arguments.format, explains, shown}),
          [](const auto& text) { return sql::parse_statements(text); });
    } else {
      Session session(settings, console, cancellation, explains ? std::optional(shown) : std::nullopt);
      run(session,
          [](const auto& text) { return tdl::parse_script(text, tdl::word_operators_of(additions().registry)); });
      if (arguments.dry) return success;
      for (const auto& [path, data_sets] : arguments.maps) save_document(path, session.map_of(data_sets));
    }
    close_account(console);
    return success;
  } catch (const Error& error) {
    console.fail(error);
    if (error.code() == Code::syntax && !has_started) return syntax_error;
    return error.code() == Code::raised ? raised_error : failure;
  }
}

}  // namespace galley
