#include <gmock/gmock.h>

#include <regex>

#include "base/file.h"
#include "session/builtins.h"
#include "session/sql_session.h"
#include "sql/parser.h"
#include "support/recording_console.h"

namespace galley {
namespace {

/// The text of the one value that a query gives.
std::string value_of(const std::string& query) {
  const auto text = std::make_shared<SourceText>();
  text->append("example.sql", formatted("SELECT '<' || coalesce(CAST(v AS STRING), 'NULL') FROM ({}) t(v)", query));
  RecordingConsole console;
  const Cancellation never;
  SqlSession(Settings::for_this_machine(), console, never, {ResultFormat::csv}).run(sql::parse_statements(text));
  std::string value = console.printed.back().substr(console.printed.back().find('<') + 1);
  if (value.ends_with('"')) value.pop_back();
  return std::regex_replace(value, std::regex("\"\""), "\"");
}

TEST(SqlFunctions, EachGivesWhatItsExampleSays) {
  const Registry registry = builtin_registry();
  for (const std::string& name : registry.sql_functions.names()) {
    const SqlFunction& function = **registry.sql_functions.find(name);
    const auto& [expression, result] = function.example;
    if (name != function.names.front()) continue;
    EXPECT_FALSE(function.doc.empty()) << name;
    try {
      EXPECT_EQ(value_of(expression.starts_with("SELECT ") ? expression : "SELECT " + expression), result)
          << expression;
    } catch (const Error& error) {
      EXPECT_EQ(formatted("error: {}", error.what()), result) << expression;
    }
  }
}

TEST(SqlFunctions, EachIsInTheManual) {
  const std::string manual = File::open(GALLEY_TEST_DATA "/../../docs/sql.md").read_all();
  for (const std::string& name : builtin_registry().sql_functions.names()) {
    EXPECT_TRUE(!std::isalpha(name[0]) || manual.contains(formatted("`{}`", name))) << name;
  }
}

}  // namespace
}  // namespace galley
