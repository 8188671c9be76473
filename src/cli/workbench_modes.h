#pragma once

#include "base/cancellation.h"
#include "base/console.h"
#include "cli/arguments.h"
#include "exec/settings.h"

// The modes that work on one lasting session. Each gives the exit code.
namespace galley {

int run_local_repl(const Arguments& arguments, const Settings& settings, Console& console, const Cancellation& end);
int run_remote_repl(const Arguments& arguments, Console& console, const Cancellation& end);
int run_server(const Arguments& arguments, const Settings& settings, Console& console, const Cancellation& end);

}  // namespace galley
