#pragma once

#include <string>

#include "data/value.h"

namespace galley {

/// Appends bytes that are equal for two values exactly if they are the same key. Their order means nothing.
void append_identity(std::string& key, const Value& value, int depth = 0);

}  // namespace galley
