#pragma once

#include <string>
#include <string_view>

namespace galley {

inline constexpr std::string_view translate_usage = "galley translate --from impala --to spark [FILE|FOLDER]...";

/// That of `dist`, of `translate`, or else of all other commands. It ends in a line break.
std::string help_text(std::string_view command = "");

}  // namespace galley
