#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/random.h"
#include "data/geometry.h"

// Positions and polygons in the places where an index could go wrong.
namespace galley::places {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class Item>
Item one_of(Random& random, std::initializer_list<Item> items) {
  return items.begin()[random.below(items.size())];
}

inline double wrapped(double longitude) { return longitude > 180 ? longitude - 360 : longitude; }

/// Within so many degrees of a pole, the 180th meridian, a city or its antipode. A few are no places at all.
inline Position hard_position(Random& random, double spread) {
  const auto offset = [&] { return random.below(4) == 0 ? 0 : (2 * random.fraction() - 1) * spread; };
  const double anywhere = random.fraction() * 360 - 180;
  if (random.below(25) == 0) {
    return one_of<Position>(random, {{not_a_number, 0}, {0, not_a_number}, {infinity, 0}, {10, 90.5}, {1e300, -3}});
  }
  const double latitude = offset();
  const double longitude = offset();
  return one_of<Position>(random, {{anywhere, 90 - std::abs(latitude)},
                                   {anywhere, std::abs(latitude) - 90},
                                   {wrapped(180 + longitude), latitude},
                                   {-180, latitude},
                                   {longitude, latitude},
                                   {10 + longitude, 60 + latitude},
                                   {370 + longitude, 60 + latitude},
                                   {longitude - 170, latitude - 60}});
}

/// A star, so a valid ring. With a `grid` its vertices are multiples of that, and many edges are level.
inline Positions star(Random& random, Position centre, double size, std::uint32_t corners, double grid = 0) {
  Positions ring;
  const double turn = (random.below(2) == 0 ? 2 : -2) * std::numbers::pi / corners;
  const auto snapped = [&](double number) { return grid == 0 ? number : std::round(number / grid) * grid; };
  for (std::uint32_t corner = 0; corner < corners; ++corner) {
    const double radius = size * (0.7 + 0.3 * random.fraction());
    ring.push_back({snapped(centre.longitude + radius * std::cos(turn * corner)),
                    snapped(centre.latitude + radius * std::sin(turn * corner))});
  }
  ring.push_back(ring.front());
  return ring;
}

/// With up to two holes.
inline Geometry star_polygon(Random& random, Position centre, double size, std::uint32_t corners, double grid = 0) {
  Geometry polygon = Geometry::polygon({star(random, centre, size, corners, grid)});
  for (const double side : {-0.2, 0.2}) {
    if (random.below(2) == 0) continue;
    polygon.paths.push_back(star(random, {centre.longitude + side * size, centre.latitude}, size / 7, 5, grid));
  }
  return polygon;
}

inline Geometry wrapped(Geometry geometry) {
  for (Positions& path : geometry.paths) {
    for (Position& position : path) position.longitude = wrapped(position.longitude);
  }
  for (Geometry& part : geometry.parts) part = wrapped(part);
  return geometry;
}

}  // namespace galley::places
