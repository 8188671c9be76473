#pragma once

#include <string>
#include <string_view>

namespace galley {

/// Replaces a file in one step, and makes the folders above it.
void save_document(const std::string& path, std::string_view text);

}  // namespace galley
