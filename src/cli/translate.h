#pragma once

#include <string>

#include "base/console.h"
#include "cli/arguments.h"

namespace galley {

/// `galley translate`. Gives the exit code, but with `--verify` it ends by becoming the JVM that does.
int run_translate(const Arguments& arguments, Console& console);

/// Makes or renews the table of functions in that folder's impala.md.
void save_impala_manual(const std::string& folder);

}  // namespace galley
