// A variables file.
#include "base/unicode.h"
#include "fuzz/harness.h"
#include "session/variables_file.h"

namespace galley::fuzz {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text)
    result += static_cast<unsigned char>(c) < 0x80 ? formatted("\\u{:04x}", int{c}) : std::string{c};
  return result;
}

}  // namespace

void try_input(std::string_view input) {
  for (const auto& [name, value] : parse_variables(*source_of(input))) {
    if (!value.is_string()) continue;
    const std::string line = formatted("\n{}='{}'", escaped(name), escaped(value.as_string()));
    // Half of a surrogate pair can be written only as an escape.
    if (find_invalid_utf8(line) != std::string_view::npos) continue;
    decltype(parse_variables({})) again;
    succeeds([&] { again = parse_variables(*source_of(line)); });
    expect(again.size() == 1 && again[0].first == name && again[0].second.is_string() &&
               again[0].second.as_string() == value.as_string(),
           "a variable that is written out reads back the same", line);
  }
}

}  // namespace galley::fuzz
