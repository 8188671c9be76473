#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "cli/arguments.h"
#include "cli/terminal.h"

// What the program and the library that Spark loads have in common.
namespace galley {

/// Does what the words after the program's name ask for, reports any failure, and gives the exit code. The commands
/// that run plans are left to `run_plans`.
int run_command(std::span<const std::string_view> words,
                const std::function<int(const Arguments& arguments, Terminal& terminal)>& run_plans);

/// For the threads that start after it. Plans and expressions are walked by recursion, and the files of a data set
/// that is written over are held open.
void raise_process_limits();

}  // namespace galley
