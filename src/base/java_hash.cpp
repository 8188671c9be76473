#include "base/java_hash.h"

#include "base/unicode.h"

namespace galley {
namespace {

/// `hash = 31 * hash + byte` over signed bytes, four at a time to shorten the chain of multiplications.
std::uint32_t hash_bytes(std::uint32_t hash, std::string_view bytes) {
  const auto at = [&](std::size_t i) { return static_cast<std::uint32_t>(static_cast<signed char>(bytes[i])); };
  std::size_t i = 0;
  for (; i + 4 <= bytes.size(); i += 4) {
    hash = hash * (31 * 31 * 31 * 31) + at(i) * (31 * 31 * 31) + at(i + 1) * (31 * 31) + at(i + 2) * 31 + at(i + 3);
  }
  for (; i < bytes.size(); ++i) hash = hash * 31 + at(i);
  return hash;
}

}  // namespace

std::int32_t java_hash(std::string_view text) {
  if (is_ascii(text)) return static_cast<std::int32_t>(hash_bytes(0, text));
  std::uint32_t hash = 0;
  for (const char16_t unit : to_utf16(text)) hash = hash * 31 + unit;
  return static_cast<std::int32_t>(hash);
}

std::int32_t plain_text_hash(std::string_view text) {
  auto capacity = static_cast<std::size_t>(1.1F * static_cast<float>(utf16_length(text)));
  while (capacity < text.size()) capacity = 2 * capacity + 1;
  std::uint32_t hash = hash_bytes(1, text);
  for (std::size_t i = text.size(); i < capacity; ++i) hash *= 31;
  return static_cast<std::int32_t>(hash);
}

}  // namespace galley
