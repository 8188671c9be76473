#pragma once

#include <string>

namespace galley {

/// Appends the bytes of a value as they lie in memory.
void append_plain(std::string& out, const auto& plain) {
  out.append(reinterpret_cast<const char*>(&plain), sizeof plain);
}

inline char* write_hex_byte(char* out, unsigned char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  *out++ = digits[byte >> 4];
  *out++ = digits[byte & 15];
  return out;
}

}  // namespace galley
