#pragma once

#include <array>

#include "data/type.h"

namespace galley {

/// The exponent is from 0 to 38.
constexpr Int128 power_of_ten(int exponent) {
  static constexpr auto powers = [] {
    std::array<Int128, SqlType::max_precision + 1> list{1};
    for (std::size_t i = 1; i < list.size(); ++i) list[i] = list[i - 1] * 10;
    return list;
  }();
  return powers[exponent];
}

inline constexpr auto long_powers_of_ten = [] {
  std::array<std::int64_t, SqlType::max_int64_precision + 1> list{1};
  for (std::size_t i = 1; i < list.size(); ++i) list[i] = list[i - 1] * 10;
  return list;
}();

}  // namespace galley
