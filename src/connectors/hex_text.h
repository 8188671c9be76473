#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "data/text_arena.h"

// Bytes as hexadecimal digits.
namespace galley {

/// `\x00ff`, as PostgreSQL writes them.
std::string bytea_text(std::string_view bytes);

/// The bytes that hexadecimal digits stand for, if that is what they are.
std::optional<std::string> from_hex(std::string_view digits);

inline std::string_view uuid_text(std::string_view bytes, TextArena& arena) {
  constexpr std::size_t hyphens = 4;
  char* out = arena.begin(2 * bytes.size() + hyphens);
  for (std::size_t place = 0; place < bytes.size(); ++place) {
    if (place == 4 || place == 6 || place == 8 || place == 10) *out++ = '-';
    out = write_hex_byte(out, bytes[place]);
  }
  return arena.finish(out);
}

}  // namespace galley
