#pragma once

#include <string>

#include "base/error.h"
#include "base/random.h"

namespace galley {

/// The text of a UUID of version 4.
inline std::string random_uuid(Random& random) {
  const std::uint64_t a = random.next();
  const std::uint64_t b = random.next();
  return formatted("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", a >> 32, a >> 16 & 0xFFFF, a & 0xFFF, b >> 50 | 0x8000,
                   b & 0xFFFF'FFFF'FFFF);
}

}  // namespace galley
