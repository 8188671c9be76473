#include "cli/session_setup.h"

#include <unistd.h>

#include <filesystem>

#include "base/unicode.h"
#include "session/additions.h"
#include "session/script_text.h"
#include "session/variables_file.h"

namespace galley {

std::vector<std::pair<std::string, Value>> variables_for(const Arguments& arguments, Console& console) {
  SourceText text;
  if (arguments.variables_files) append_files(text, *arguments.variables_files, console);
  text.append("-V", arguments.variables_text.value_or(""));
  std::vector<std::pair<std::string, Value>> variables = parse_variables(text);
  for (const auto& [name, value] : arguments.definitions) variables.emplace_back(name, variable_value(name, value));

  variables.emplace_back("CWD", std::string_view(from_utf8_lossy(std::filesystem::current_path().string())));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string pair = from_utf8_lossy(*entry);
    const std::size_t sign = pair.find('=');
    variables.emplace_back("ENV:" + pair.substr(0, sign), std::string_view(pair).substr(sign + 1));
  }
  return variables;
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

std::size_t threads_for(const Arguments& arguments) {
  // Each thread has rows in flight, which the budget does not count.
  constexpr std::size_t bytes_for_thread = 64 << 20;
  const Settings usual = Settings::for_this_machine();
  const std::size_t affordable = arguments.memory_limit.value_or(usual.memory_limit) / bytes_for_thread;
  return arguments.threads.value_or(std::min(usual.threads, std::max(affordable, 2UZ)));
}

}  // namespace galley
