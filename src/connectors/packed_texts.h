#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "data/vector.h"

// The texts of a column in one run of bytes, each after its length. Two runs joined are again a run.
namespace galley {

/// In place of a length, marks a NULL.
inline constexpr std::uint32_t packed_null = ~std::uint32_t{0};

/// Appends the text of each row, as it is written out.
void pack_texts(std::string& packed, const Vector& vector);

/// Takes the first text off a run that is not empty. Nothing stands for NULL.
inline std::optional<std::string_view> unpack_text(std::string_view& packed) {
  std::uint32_t length = 0;
  std::memcpy(&length, packed.data(), sizeof length);
  packed.remove_prefix(sizeof length);
  if (length == packed_null) return std::nullopt;
  const std::string_view text(packed.data(), length);
  packed.remove_prefix(length);
  return text;
}

}  // namespace galley
