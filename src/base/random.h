#pragma once

#include <cstdint>
#include <string>

namespace galley {

/// Spreads every bit of `bits` over the whole result (SplitMix64's last step).
constexpr std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// A repeatable stream of random bits: the same seed and place give the same numbers on any thread.
class Random {
 public:
  constexpr explicit Random(std::uint64_t seed = 0, std::uint64_t place = 0)
      : state_(scrambled(scrambled(seed) + place)) {}

  constexpr std::uint64_t next() { return scrambled(state_ += 0x9e3779b97f4a7c15); }

  /// Uniform in [0, bound).
  constexpr std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(next() % bound); }

  /// Uniform in [0, 1).
  constexpr double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

 private:
  std::uint64_t state_;
};

/// Sixteen digits that no other run comes up with.
std::string random_name();

}  // namespace galley
