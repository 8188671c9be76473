#pragma once

#include <string>
#include <string_view>

namespace galley {

/// What a shell, `bash`, `zsh` or `fish`, must run to complete Galley's command lines.
std::string shell_completion(std::string_view shell);

}  // namespace galley
