#pragma once

#include <string>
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

std::vector<std::string> command_words();

}  // namespace galley
