#pragma once

#include <cstdint>
#include <limits>

namespace galley {

/// When bytecode is compiled to native code. The default does it on another thread, once a body has run for about a
/// millisecond.
struct JitPolicy {
  /// The instructions that a body runs first.
  std::uint64_t hot_after = 200'000;
  /// Whether the body then waits for its native code.
  bool waits = false;

  static constexpr JitPolicy off() { return {.hot_after = std::numeric_limits<std::uint64_t>::max()}; }
  static constexpr JitPolicy always() { return {.hot_after = 0, .waits = true}; }
};

}  // namespace galley
