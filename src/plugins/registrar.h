#pragma once

#include "galley/plugin.h"
#include "plugins/names.h"

namespace galley {

/// Calls a plug-in's entry, and puts what it adds into `additions()`.
void register_plugin(const std::string& library, void (&entry)(plugin::Plugin&), TakenNames& names);

}  // namespace galley
