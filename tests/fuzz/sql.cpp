// Statements of SQL.
#include "fuzz/reparsing.h"
#include "sql/printer.h"

namespace galley::fuzz {

void try_input(std::string_view input) {
  const auto source = source_of(input);
  succeeds([&] {
    for (const sql::Statement& statement : sql::parse_statements(source)) {
      const std::string printed = sql::print(statement);
      const std::optional<sql::Statement> same = reparsed(printed, {});
      const std::string again = same ? sql::print(*same) : printed;
      expect(again == printed, "it is printed the same again", formatted("{}\n-- became\n{}", printed, again));
    }
  });
}

}  // namespace galley::fuzz
