#include <ranges>

#include "base/joined.h"
#include "cli/checking.h"
#include "cli/session_setup.h"
#include "session/cell.h"
#include "session/script_text.h"
#include "workbench/check.h"
#include "workbench/shapes.h"

namespace galley {

int run_check(const Arguments& arguments, const Settings& settings, Console& console,
              const Cancellation& cancellation) {
  const auto source = std::make_shared<SourceText>();
  std::vector<std::string> files;
  for (const auto& [name, content] : read_files(*arguments.scripts, console))
    source->append(files.emplace_back(name), content);
  FindingList findings;
  Session session(settings, findings, cancellation);
  define_variables(session, arguments, console);
  const bool parses = check_script(source, session, findings);

  const std::vector<Finding> all = findings.sorted(files);
  std::vector<std::string> objects;
  for (const auto& [file, line, column, is_error, message] : all) {
    const char* const severity = is_error ? "error" : "warning";
    objects.push_back(
        "\n  " +
        shape::to_json(shape::object(
            {{"file", file}, {"line", line}, {"column", column}, {"severity", severity}, {"message", message}})));
    if (!arguments.reports_json)
      console.print(formatted("{}:{}:{}: {}: {}", file, line, column, severity, Cell(message).text));
  }
  if (arguments.reports_json) console.print(formatted("[{}{}]", joined(objects, ","), all.empty() ? "" : "\n"));
  return !parses ? 2 : all.empty() ? 0 : 1;
}

}  // namespace galley
