#include "functions/roads.h"

#include <algorithm>

#include "functions/geodesy.h"
#include "functions/planar.h"

namespace galley {
namespace {

Positions disc(Position centre, double radius) {
  Positions ring;
  for (int azimuth = -180; azimuth < 180; azimuth += 30) ring.push_back(destination(centre, azimuth, radius));
  ring.push_back(ring.front());
  return ring;
}

Positions band(Position from, Position to, double half_width) {
  const double heading = course_between(from, to).arriving;
  Positions ring{destination(to, heading + 90, half_width), destination(to, heading - 90, half_width),
                 destination(from, heading - 90, half_width), destination(from, heading + 90, half_width)};
  ring.push_back(ring.front());
  if (is_counter_clockwise(ring)) std::ranges::reverse(ring);
  return ring;
}

}  // namespace

void for_each_road_piece(const Positions& nodes, double half_width, const std::function<void(Positions)>& take) {
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    take(disc(nodes[node], half_width));
    if (node > 0) take(band(nodes[node - 1], nodes[node], half_width));
  }
}

}  // namespace galley
