#pragma once

#include <array>
#include <optional>

#include "data/geometry.h"

// The straight line between two positions, through the Earth, costs little and knows neither poles nor meridians. It
// bounds their distance on the ellipsoid so closely from both sides that the geodesic is seldom needed.
namespace galley {

/// Metres from the centre of the Earth.
using Geocentric = std::array<double, 3>;

/// Nothing for a position that has no distance from any: one with a latitude beyond 90, or that is not finite.
std::optional<Geocentric> geocentric(Position position);

inline double squared_chord(const Geocentric& a, const Geocentric& b) {
  const double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
  return x * x + y * y + z * z;
}

/// A distance on the ellipsoid, as chords.
struct Reach {
  Reach() = default;
  /// Neither negative nor NaN.
  explicit Reach(double metres);

  /// Whether two positions with this chord are within reach. `measure` gives their distance.
  bool holds(double squared_chord, const auto& measure) const {
    if (squared_chord < sure_chord * sure_chord) return true;
    return squared_chord <= possible_chord * possible_chord && measure() <= metres;
  }

  double metres = 0;
  /// A chord that is shorter than the first is within reach, and one that is longer than the second is not.
  double sure_chord = 0, possible_chord = 0;
};

/// Two positions with a longer chord than this are farther apart than any two with the given one.
double rival_chord(double chord);

}  // namespace galley
