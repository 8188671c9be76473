#pragma once

#include <span>
#include <string>

namespace galley {

/// Loads these libraries for good, and puts what they add into `additions()`. Call it once, before any session starts.
void load_plugins(std::span<const std::string> paths);

}  // namespace galley
