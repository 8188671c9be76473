#pragma once

namespace galley {

/// A sanitizer makes a test many times slower, so there the long ones take only some of their seeds. The step is a
/// prime, so that they still meet each value of `seed % n`.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr int seed_step = 11;
#else
inline constexpr int seed_step = 1;
#endif

}  // namespace galley
