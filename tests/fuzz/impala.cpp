// A script of Impala, from its text to each form of the output. Its length chooses the version of Spark.
#include "fuzz/reparsing.h"
#include "fuzz/translation.h"
#include "sql/printer.h"
#include "translate/output.h"
#include "translate/summary.h"
#include "translate/verification.h"

namespace galley::fuzz {

void try_input(std::string_view input) {
  using namespace translate;
  SparkScript script;
  Summary summary;
  Verification verification({});
  // Each form prints the statement anew, so one input gets only one of them.
  const std::size_t form = input.size() / 4 % 4;
  translate_script(input, input.size(), [&](const Outcome& outcome, const Catalog& catalog) {
    summary.add(outcome);
    if (form == 0) script.add(outcome);
    if (form == 1) json_line(outcome);
    if (form == 2) verification.add(outcome, catalog);
    // Galley's own parser knows Spark's queries, but not its other statements nor its variables.
    if (form != 3 || input.contains("${")) return;
    for (const sql::Statement& statement : outcome.translated.statements) {
      if (std::holds_alternative<sql::Query>(statement.form))
        reparsed(sql::print(statement), {.double_quoted_names = false});
    }
  });
  script.text();
  summary.text();
}

}  // namespace galley::fuzz
