// A geodesic bends no more than a circle of the least radius of curvature, and is no shorter than the arc of a circle
// of the greatest.
#include "functions/chords.h"

#include <cmath>

#include "base/number.h"
#include "functions/angles.h"

namespace galley {
namespace {

constexpr double equator_radius = 6'378'137;
constexpr double flattening = 1 / 298.257223563;
constexpr double squared_eccentricity = flattening * (2 - flattening);
// These three are rounded to the safe side.
constexpr double least_radius = 6'335'439;
constexpr double greatest_radius = 6'399'594;
constexpr double longest_geodesic = 20'003'932;
/// Beyond this, a longer geodesic need not have a longer chord.
constexpr double longest_ordered = 19'700'000;
/// Many times the error of a chord or a geodesic.
constexpr double rounding = 1e-6;

double chord_of_arc(double arc, double radius) { return 2 * radius * std::sin(arc / (2 * radius)); }

}  // namespace

std::optional<Geocentric> geocentric(Position position) {
  if (!(std::abs(position.latitude) <= 90) || !std::isfinite(position.longitude)) return std::nullopt;
  const double latitude = to_radians(position.latitude);
  const double longitude =
      to_radians(std::abs(position.longitude) <= 180 ? position.longitude : std::remainder(position.longitude, 360));
  const double sine = std::sin(latitude);
  const double cosine = std::cos(latitude);
  const double normal = equator_radius / std::sqrt(1 - squared_eccentricity * sine * sine);
  return Geocentric{normal * cosine * std::cos(longitude), normal * cosine * std::sin(longitude),
                    normal * (1 - squared_eccentricity) * sine};
}

Reach::Reach(double metres) : metres(metres), sure_chord(infinity), possible_chord(infinity) {
  if (metres >= longest_geodesic) return;
  sure_chord = std::max(chord_of_arc(std::min(metres, longest_ordered), least_radius) - rounding, 0.0);
  possible_chord = chord_of_arc(metres, greatest_radius) + rounding;
}

double rival_chord(double chord) {
  const double arc = 2 * least_radius * std::asin(std::min((chord + rounding) / (2 * least_radius), 1.0));
  return arc < longest_ordered ? chord_of_arc(arc, greatest_radius) + rounding : infinity;
}

}  // namespace galley
