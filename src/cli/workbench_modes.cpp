#include "cli/workbench_modes.h"

#include "cli/session_setup.h"
#include "connectors/remote_calls.h"
#include "repl/repl.h"
#include "server/access.h"
#include "server/client.h"
#include "server/service.h"
#include "session/additions.h"
#include "tdl/parser.h"

namespace galley {
namespace {

Cancellation& statement_under(const Cancellation& end) {
  static Cancellation statement(&end);
  interrupt_remote_calls_by(statement);
  return statement;
}

HttpAddress address_in(const Arguments& arguments) {
  return {arguments.host.value_or("127.0.0.1"), arguments.port.value_or(9595)};
}

ReplSetting repl_setting(const Arguments& arguments, Answer answer) {
  return {std::move(answer), arguments.history_file, arguments.scripts, arguments.dry};
}

}  // namespace

int run_local_repl(const Arguments& arguments, const Settings& settings, Console& console, const Cancellation& end) {
  Cancellation& statement = statement_under(end);
  Workbench workbench(settings, console, statement,
                      [&](Session& session) { define_variables(session, arguments, console); });
  return run_repl(repl_setting(arguments, std::bind_front(&Workbench::answer, &workbench)), console, statement, end);
}

int run_remote_repl(const Arguments& arguments, Console& console, const Cancellation& end) {
  Cancellation& statement = statement_under(end);
  const auto ask = [&, token = take_token()](const Request& request) {
    return ask_server(address_in(arguments), token, request, statement, console);
  };
  return run_repl(repl_setting(arguments, ask), console, statement, end);
}

int run_server(const Arguments& arguments, const Settings& settings, Console& console, const Cancellation& end) {
  const HttpAddress address = address_in(arguments);
  HttpServer::Guard guard = guard_for(address, take_token());
  Cancellation& statement = statement_under(end);
  Workbench workbench(settings, console, statement, [&](Session& session) {
    define_variables(session, arguments, console);
    if (!arguments.scripts) return;
    const tdl::Block script =
        tdl::parse_script(text_of_script(arguments, console), tdl::word_operators_of(additions().registry));
    if (!arguments.dry) session.run(script);
  });
  Service service(workbench, statement);
  const HttpServer server(address, std::move(guard), std::bind_front(&Service::answer, &service));
  console.note(formatted("galley: serving at {}:{}", address.host, address.port));
  service.run_until(end);
  return 0;
}

}  // namespace galley
