#pragma once

#include <cmath>
#include <limits>

namespace galley {

/// It differs from C's only for a base of 1 or -1 with an exponent that is not finite, where that gives 1.
inline double java_power(double base, double exponent) {
  const bool undefined = std::abs(base) == 1 && !std::isfinite(exponent);
  return undefined ? std::numeric_limits<double>::quiet_NaN() : std::pow(base, exponent);
}

}  // namespace galley
