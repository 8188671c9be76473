#pragma once

#include <string>

namespace galley {

/// Appends the bytes of a value as they lie in memory.
void append_plain(std::string& out, const auto& plain) {
  out.append(reinterpret_cast<const char*>(&plain), sizeof plain);
}

}  // namespace galley
