#pragma once

#include <string>
#include <vector>

#include "session/session.h"
#include "support/recording_console.h"
#include "tdl/parser.h"

namespace galley {

/// Runs a script with a fixed seed, and gives the lines that it prints.
inline std::vector<std::string> run_script(std::string_view script, Settings settings = Settings::for_this_machine(),
                                           std::optional<ExplainOptions> explain = {}) {
  settings.seed = 1;
  RecordingConsole console;
  const Cancellation never;
  const auto text = std::make_shared<SourceText>();
  text->append("test.tdl", script);
  Session(settings, console, never, explain).run(tdl::parse_script(text));
  return console.printed;
}

}  // namespace galley
