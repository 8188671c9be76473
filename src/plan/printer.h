#pragma once

#include <string>

#include "plan/node.h"

namespace galley {

/// The plan as `galley explain` shows it: each step under the one that reads it, with the type of each column.
std::string print_plan(const Node& plan);

}  // namespace galley
