#pragma once

#include <cmath>
#include <string_view>

#include "base/number.h"

// Java's hash codes. Scripts can see them, as keys and as the choice of a partition.
namespace galley {

/// The bits of a Double, with every NaN alike.
inline std::uint64_t canonical_bits(double value) {
  return std::isnan(value) ? 0x7ff8000000000000 : std::bit_cast<std::uint64_t>(value);
}

inline std::int32_t java_hash(bool value) { return value ? 1231 : 1237; }
inline std::int32_t java_hash(std::int32_t value) { return value; }
inline std::int32_t java_hash(std::int64_t value) { return static_cast<std::int32_t>(value ^ value >> 32); }
inline std::int32_t java_hash(double value) { return java_hash(static_cast<std::int64_t>(canonical_bits(value))); }
inline std::int32_t java_hash(Number value) {
  return value.visit([](auto exact) { return java_hash(exact); });
}
std::int32_t java_hash(std::string_view text);

/// The hash of a PlainText record, which covers the zeros that pad Hadoop's buffer for it.
std::int32_t plain_text_hash(std::string_view text);

/// The partition that a hash chooses, never negative.
inline std::int32_t partition_of(std::int32_t hash, std::int32_t count) {
  const std::int32_t rest = hash % count;
  return rest < 0 ? rest + count : rest;
}

}  // namespace galley
