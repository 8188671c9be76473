#include "connectors/hex_text.h"

#include <charconv>

namespace galley {

std::string bytea_text(std::string_view bytes) {
  std::string text = "\\x";
  text.resize(2 + 2 * bytes.size());
  for (char* out = text.data() + 2; const char byte : bytes) out = write_hex_byte(out, byte);
  return text;
}

std::optional<std::string> from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* pair = digits.data(); pair != digits.data() + digits.size(); pair += 2) {
    unsigned char byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace galley
