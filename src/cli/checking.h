#pragma once

#include "base/cancellation.h"
#include "base/console.h"
#include "cli/arguments.h"
#include "exec/settings.h"

namespace galley {

/// `galley check`. Gives the exit code.
int run_check(const Arguments& arguments, const Settings& settings, Console& console, const Cancellation& cancellation);

/// `galley test`, likewise.
int run_tests(const Arguments& arguments, const Settings& settings, Console& console, const Cancellation& cancellation);

}  // namespace galley
