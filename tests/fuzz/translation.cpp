#include "fuzz/translation.h"

#include <array>
#include <fstream>
#include <iterator>

#include "fuzz/harness.h"
#include "translate/script_translator.h"

namespace galley::fuzz {
namespace {

using namespace translate;

Session session_with_tables() {
  std::ifstream file(GALLEY_TESTS "/impala/tables.sql");
  expect(file.is_open(), "the tables of Impala's cases can be read");
  Session session;
  read_schema(source_of(std::string(std::istreambuf_iterator<char>(file), {})), session.catalog);
  return session;
}

}  // namespace

void translate_script(std::string_view script, unsigned choice,
                      const std::function<void(const Outcome&, const Catalog&)>& take) {
  using enum Target::Version;
  constexpr std::array<Target, 4> targets{{{v3_5}, {v3_1}, {v4}, {v4, true}}};
  static const Session with_tables = session_with_tables();
  Session session = with_tables;
  for (ScriptTranslator translator("input", script, targets[choice % targets.size()], session, {});
       !translator.is_done();) {
    const Outcome outcome = translator.next();
    if (const auto& refusal = outcome.refusal) {
      // The translator turns its own faults into refusals.
      expect(refusal->finding.construct != "fault in Galley", "no input causes a fault", refusal->finding.text);
    }
    take(outcome, session.catalog);
  }
}

}  // namespace galley::fuzz
