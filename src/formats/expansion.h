#pragma once

#include <cstdint>
#include <string>

#include "base/error.h"

// How far compressed data may expand. Real data stays far below it; what passes it could keep a job busy for days.
namespace galley {

inline constexpr std::uint64_t max_expansion_ratio = 1000;
/// So much is allowed whatever it comes from.
inline constexpr std::uint64_t free_expansion_bytes = std::uint64_t{128} << 20;

constexpr bool expands_too_far(std::uint64_t packed_bytes, std::uint64_t plain_bytes) {
  return plain_bytes > free_expansion_bytes && plain_bytes / max_expansion_ratio > packed_bytes;
}

inline std::string expansion_cause(std::uint64_t packed_bytes) {
  return formatted("{} compressed bytes expand to more than {} MiB, and to more than {} times their size", packed_bytes,
                   free_expansion_bytes >> 20, max_expansion_ratio);
}

}  // namespace galley
