#pragma once

#include <optional>
#include <string>
#include <string_view>

// Texts between quotes, in which the closing mark is doubled.
namespace galley {

std::string quoted_name(std::string_view name, char mark = '"');

/// Takes it off the front of `rest`, which begins with the opening mark. Nothing if it is not closed.
std::optional<std::string> take_quoted_text(std::string_view& rest, char close);

}  // namespace galley
