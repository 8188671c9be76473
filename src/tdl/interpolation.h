#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace galley::tdl {

/// Replaces each `{…}` in a string or a name with what `text_for` makes of its content, and undoes `\{` and `\}`.
std::string interpolate(std::string_view text, const std::function<std::string(std::string_view)>& text_for);

}  // namespace galley::tdl
