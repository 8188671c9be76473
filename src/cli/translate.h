#pragma once

#include "base/console.h"
#include "cli/arguments.h"

namespace galley {

/// `galley translate`. Gives the exit code.
int run_translate(const Arguments& arguments, Console& console);

}  // namespace galley
