#pragma once

#include "base/console.h"
#include "base/source.h"
#include "cli/arguments.h"
#include "data/value.h"
#include "exec/settings.h"

// What the command line gives every session.
namespace galley {

/// Those that were asked for, or else as many as the cores and the memory limit allow.
std::size_t threads_for(const Arguments& arguments);

Settings settings_for(const Arguments& arguments);

/// Of two with one name, the later counts.
std::vector<std::pair<std::string, Value>> variables_for(const Arguments& arguments, Console& console);

/// In a session of either language.
void define_variables(auto& session, const Arguments& arguments, Console& console) {
  for (auto& [name, value] : variables_for(arguments, console)) session.define(name, std::move(value));
}

std::shared_ptr<const SourceText> text_of_script(const Arguments& arguments, Console& console);

}  // namespace galley
