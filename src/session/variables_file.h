#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/source.h"
#include "data/value.h"

namespace galley {

/// Reads variables files, which are Java properties files in UTF-8. Each name comes once, with its last value.
std::vector<std::pair<std::string, Value>> parse_variables(const SourceText& source);

/// What a variable's text stands for: an array if it is in brackets, and else a String, without the quotes around it.
Value variable_value(std::string_view name, std::string_view text);

}  // namespace galley
