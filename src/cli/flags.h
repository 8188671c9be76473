#pragma once

#include <string_view>
#include <vector>

namespace galley {

struct Flag {
  std::string_view letter;
  std::string_view name;
  std::string_view value;  ///< What the help calls it. Empty if the flag takes none.
  std::string_view help;
  std::string_view alias;
};

/// `dist` and `translate` have their own. All other commands share the rest.
std::vector<Flag> flags_of(std::string_view command);
inline bool has_own_flags(std::string_view command) { return command == "dist" || command == "translate"; }

}  // namespace galley
