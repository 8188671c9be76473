#pragma once

#include "base/cancellation.h"
#include "base/console.h"
#include "cli/arguments.h"

namespace galley {

class Cluster;

/// Loads the variables and the scripts, parses them all, and then runs or explains them. Gives the exit code.
int run_batch(const Arguments& arguments, Console& console, const Cancellation& cancellation,
              Cluster* cluster = nullptr);

}  // namespace galley
