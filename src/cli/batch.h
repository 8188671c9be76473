#pragma once

#include "base/cancellation.h"
#include "cli/arguments.h"
#include "cli/terminal.h"

namespace galley {

class Cluster;

/// Loads the variables and the scripts, parses them all, and then runs or explains them. Gives the exit code.
int run_batch(const Arguments& arguments, Terminal& console, const Cancellation& cancellation,
              Cluster* cluster = nullptr);

}  // namespace galley
