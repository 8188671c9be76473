#pragma once

#include <bit>
#include <cstdint>
#include <limits>

namespace galley {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A Double as a 32- or 64-bit integer, the way Java casts: cut toward zero, saturating, and NaN is 0.
template <class Integer>
constexpr Integer saturating_cast(double value) {
  constexpr auto least = std::numeric_limits<Integer>::min();
  if (value > static_cast<double>(least) && value < -static_cast<double>(least)) return static_cast<Integer>(value);
  return value < 0 ? least : value > 0 ? std::numeric_limits<Integer>::max() : 0;
}

/// An Integer, a Long or a Double. Text decides which by its spelling, so one column can hold all three.
class Number {
 public:
  /// In the order in which arithmetic widens.
  enum class Width : std::uint64_t { int32, int64, float64 };

  Number() = default;
  constexpr explicit Number(std::int32_t value) : bits_(value), width_(Width::int32) {}
  constexpr explicit Number(std::int64_t value) : bits_(value), width_(Width::int64) {}
  constexpr explicit Number(double value) : bits_(std::bit_cast<std::int64_t>(value)), width_(Width::float64) {}

  /// An Integer if the value fits one, else a Long.
  static constexpr Number whole(std::int64_t value) {
    return value == static_cast<std::int32_t>(value) ? Number(static_cast<std::int32_t>(value)) : Number(value);
  }

  constexpr Width width() const { return width_; }
  constexpr bool is_double() const { return width_ == Width::float64; }

  constexpr double to_double() const { return is_double() ? std::bit_cast<double>(bits_) : static_cast<double>(bits_); }
  constexpr std::int64_t to_long() const { return is_double() ? saturating_cast<std::int64_t>(to_double()) : bits_; }
  constexpr std::int32_t to_int() const {
    return is_double() ? saturating_cast<std::int32_t>(to_double()) : static_cast<std::int32_t>(bits_);
  }

  /// Calls `visitor` with the `int32_t`, `int64_t` or `double`.
  constexpr decltype(auto) visit(auto&& visitor) const {
    if (is_double()) return visitor(to_double());
    if (width_ == Width::int64) return visitor(bits_);
    return visitor(static_cast<std::int32_t>(bits_));
  }

 private:
  std::int64_t bits_;
  Width width_;
};

}  // namespace galley
