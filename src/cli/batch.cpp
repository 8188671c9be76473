#include "cli/batch.h"

#include "base/process_memory.h"
#include "cli/checking.h"
#include "cli/dist.h"
#include "cli/session_setup.h"
#include "cli/workbench_modes.h"
#include "cluster/local_cluster.h"
#include "plan/salts.h"
#include "session/additions.h"
#include "session/builtins.h"
#include "session/documents.h"
#include "session/session.h"
#include "session/sql_session.h"
#include "sql/parser.h"
#include "tdl/parser.h"
#include "workbench/plan_page.h"

namespace galley {
namespace {

enum ExitCode { success = 0, failure = 1, syntax_error = 2, raised_error = 10 };

}  // namespace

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
    if (arguments.mode == Arguments::Mode::check) return run_check(arguments, settings, console, cancellation);
    if (arguments.mode == Arguments::Mode::test) return run_tests(arguments, settings, console, cancellation);
    if (arguments.mode == Arguments::Mode::repl) return run_local_repl(arguments, settings, console, cancellation);
    if (arguments.mode == Arguments::Mode::remote_repl) return run_remote_repl(arguments, console, cancellation);
    if (arguments.mode == Arguments::Mode::serve) return run_server(arguments, settings, console, cancellation);
    std::vector<PlanPicture> pictures;
    const bool explains = arguments.mode == Arguments::Mode::explain;
    const ExplainOptions shown{arguments.analyze, arguments.memo, arguments.plan_page ? &pictures : nullptr};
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
    if (arguments.plan_page)
      save_document(*arguments.plan_page, plan_page("Plans of " + arguments.scripts.value_or("a query"), pictures));
    return success;
  } catch (const Error& error) {
    console.fail(error);
    if (error.code() == Code::syntax && !has_started) return syntax_error;
    return error.code() == Code::raised ? raised_error : failure;
  }
}

}  // namespace galley
