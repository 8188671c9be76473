#pragma once

#include "base/java_hash.h"

// Java's order of Doubles, in which only the same values tie: -0.0 is below 0.0, and NaN is the greatest.
namespace galley {

/// A Long that has the Double's place in that order.
inline std::int64_t ordinal_of(double value) {
  const auto bits = static_cast<std::int64_t>(canonical_bits(value));
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

inline double double_at(std::int64_t ordinal) {
  return std::bit_cast<double>(ordinal < 0 ? ordinal ^ INT64_MAX : ordinal);
}

}  // namespace galley
