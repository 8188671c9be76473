// A byte that chooses the language, a date pattern, a line break, and a text to read by the pattern.
#include "functions/sql_date_text.h"
#include "fuzz/harness.h"
#include "fuzz/translation.h"

namespace galley::fuzz {
namespace {

constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t greatest = std::numeric_limits<std::int64_t>::max();

/// Milliseconds for TDL, and microseconds for SQL.
constexpr auto instants = std::to_array<std::int64_t>(
    {0, -1, 1'729'990'800'123, 1'729'990'800'123'456, -62'167'219'200'001, 253'402'300'800'000'000, least, greatest});

void try_in_tdl(std::string_view pattern, std::string_view text, unsigned choice) {
  static std::array<Zone, 4> zones{Zone("UTC"), Zone("Europe/London"), Zone("Asia/Kathmandu"), Zone("GMT-3")};
  Zone& zone = zones[choice / instants.size() % zones.size()];
  DateParser parser(pattern);
  succeeds([&] { parser.parse(zone, text); });
  parser.parse(zone, DateFormatter(pattern).format(zone, instants[choice % instants.size()]));
}

void try_in_sql(std::string_view pattern, std::string_view text, unsigned choice) {
  TextArena arena;
  const std::string_view written = TimestampWriter(pattern).write(instants[choice % instants.size()], arena);
  TimestampReader reader(pattern);
  succeeds([&] { reader.read(text); });
  reader.read(written);
}

/// Constants are read and printed by the translator itself, and columns by what it writes.
void try_in_impala(std::string_view pattern, std::string_view text, unsigned choice) {
  const std::string string = choice % 2 == 0 ? formatted("'{}'", text) : "name";
  const std::string time = formatted("CAST({} AS TIMESTAMP)", string);
  const std::array expressions{
      formatted("to_timestamp({}, '{}')", string, pattern),
      formatted("unix_timestamp({}, '{}')", string, pattern),
      formatted("from_timestamp({}, '{}')", time, pattern),
      formatted("CAST({} AS TIMESTAMP FORMAT '{}')", string, pattern),
      formatted("CAST({} AS DATE FORMAT '{}')", string, pattern),
      formatted("CAST({} AS STRING FORMAT '{}')", time, pattern),
  };
  translate_script(formatted("SELECT {} AS x FROM staff", expressions[choice / 2 % expressions.size()]),
                   choice / 2 / expressions.size(), [](const auto&...) {});
}

}  // namespace

void try_input(std::string_view input) {
  constexpr std::array languages{try_in_tdl, try_in_sql, try_in_impala};
  const unsigned choice = take_choice(input);
  const std::string_view pattern = input.substr(0, input.find('\n'));
  const std::string_view text = input.substr(std::min(pattern.size() + 1, input.size()));
  languages[choice % languages.size()](pattern, text, choice / languages.size());
}

}  // namespace galley::fuzz
