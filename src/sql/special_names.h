#pragma once

#include <string>
#include <vector>

namespace galley::sql {

/// What looks like a function, but is known to the parser or the binder and not to the registry. In small letters.
std::vector<std::string> special_function_names();

}  // namespace galley::sql
