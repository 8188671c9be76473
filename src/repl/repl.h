#pragma once

#include <optional>

#include "base/cancellation.h"
#include "base/console.h"
#include "workbench/exchange.h"

namespace galley {

struct ReplSetting {
  /// How its requests reach a workbench.
  Answer answer;
  std::optional<std::string> history_file;
  /// Run before the first prompt.
  std::optional<std::string> scripts;
  bool only_parses_scripts = false;
};

/// Reads and carries out inputs until there are no more, or `end` is requested. Ctrl-C requests `statement`. Gives the
/// exit code.
int run_repl(const ReplSetting& setting, Console& console, Cancellation& statement, const Cancellation& end);

}  // namespace galley
