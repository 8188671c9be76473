// Our fill beside H3's own, on seeded polygons.
#include "functions/h3_fill.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <h3/h3api.h>

#include <cmath>
#include <numbers>
#include <set>

#include "base/error.h"
#include "base/random.h"
#include "functions/angles.h"

namespace galley {
namespace {

using Rings = std::vector<Positions>;
using Cells = std::multiset<H3Cell>;

Cells fill_by_h3(const Rings& rings, std::int32_t level) {
  std::vector<std::vector<LatLng>> corners;
  std::vector<GeoLoop> loops;
  for (const Positions& ring : rings) {
    auto& radians = corners.emplace_back();
    for (const Position corner : ring) radians.push_back({to_radians(corner.latitude), to_radians(corner.longitude)});
    loops.push_back({static_cast<int>(radians.size()), radians.data()});
  }
  const GeoPolygon polygon{loops.front(), static_cast<int>(loops.size() - 1), loops.data() + 1};
  // `polygonToCells` itself runs out of room across the antimeridian and near the poles.
  std::vector<H3Cell> cells(20'000);
  EXPECT_EQ(polygonToCellsExperimental(&polygon, level, CONTAINMENT_CENTER, std::ssize(cells), cells.data()),
            E_SUCCESS);
  std::erase(cells, H3_NULL);
  return {cells.begin(), cells.end()};
}

Cells compact_by_h3(Rings rings, std::int32_t coarsest, std::int32_t finest) {
  std::set<H3Cell> cover;
  for (std::int32_t level = coarsest; level <= finest; ++level) {
    const Cells filled = fill_by_h3(rings, level);
    for (const H3Cell cell : filled) {
      const auto disk = cell_and_neighbours(cell);
      if (level == finest) {
        cover.insert(disk.begin(), disk.end());
      } else if (std::ranges::all_of(disk, [&](H3Cell near) { return filled.contains(near); })) {
        cover.insert(cell);
        rings.push_back(cell_ring(cell));
      }
    }
  }
  return {cover.begin(), cover.end()};
}

Cells uniform(const Rings& rings, std::int32_t level) {
  Cells cells;
  cover_uniformly(wkb_of(Geometry::polygon(rings)), level, [&](H3Cell cell) { cells.insert(cell); });
  return cells;
}

Cells compact(const Rings& rings, std::int32_t coarsest, std::int32_t finest) {
  Cells cells;
  cover_compactly(wkb_of(Geometry::polygon(rings)), coarsest, finest, [&](H3Cell cell) { cells.insert(cell); });
  return cells;
}

Positions star(Random& random, Position centre, double degrees) {
  Positions ring;
  const double stretched = std::min(degrees / std::cos(to_radians(centre.latitude)), 60.0);
  for (std::uint32_t corner = 0, corners = 3 + random.below(20); corner < corners; ++corner) {
    const double turn = 2 * std::numbers::pi * corner / corners, reach = 0.4 + 0.6 * random.fraction();
    ring.push_back({.longitude = std::remainder(centre.longitude + stretched * reach * std::cos(turn), 360),
                    .latitude = std::clamp(centre.latitude + degrees * reach * std::sin(turn), -90.0, 90.0)});
  }
  ring.push_back(ring.front());
  return ring;
}

/// Some twenty cells wide: anywhere, on the antimeridian, at a pentagon, near a pole or on the prime meridian.
Rings some_polygon(Random& random, std::int32_t level) {
  const double degrees = std::min(200 / std::pow(std::sqrt(7), level), 50.0);
  Position centre{.longitude = 360 * random.fraction() - 180, .latitude = 160 * random.fraction() - 80};
  std::array<H3Cell, 12> pentagons{};
  getPentagons(level, pentagons.data());
  const std::uint32_t place = random.below(5);
  if (place == 1) centre.longitude = 180;
  if (place == 2) centre = cell_ring(pentagons[random.below(12)]).front();
  if (place == 3) centre.latitude = std::copysign(90 - 1.2 * degrees, centre.latitude);
  if (place == 4) centre.longitude = 0;
  Rings rings{star(random, centre, degrees)};
  for (std::uint32_t holes = random.below(3); holes > 0; --holes)
    rings.push_back(star(random, rings.front()[holes], degrees / 3));
  return rings;
}

Rings box(double west, double south, double east, double north) {
  return {{{west, south}, {east, south}, {east, north}, {west, north}, {west, south}}};
}

TEST(H3Fill, HasTheCellsThatH3Finds) {
  for (std::int32_t seed = 0; seed < 240; ++seed) {
    Random random(seed);
    const std::int32_t level = seed % 16;
    const Rings rings = some_polygon(random, level);
    ASSERT_EQ(uniform(rings, level), fill_by_h3(rings, level)) << seed;
  }
}

TEST(H3Fill, FindsACentreInATinyPolygon) {
  Random random;
  for (std::int32_t round = 0; round < 2000; ++round) {
    const std::int32_t level = round % 16;
    const H3Cell cell = cell_at(level, some_polygon(random, level).front().front());
    LatLng centre{};
    cellToLatLng(cell, &centre);
    // The centre is in a corner, as far as can be from the middle.
    const double size = 100 * random.fraction() / std::pow(std::sqrt(7), std::max(level, 2));
    const double west = to_degrees(centre.lng) - size / 100, south = to_degrees(centre.lat) - size / 100;
    ASSERT_TRUE(uniform(box(west, south, west + size, south + size / 10), level).contains(cell)) << round;
  }
}

TEST(H3Fill, CompactCoverageIsThatOfRepeatedFills) {
  for (std::int32_t seed = 0; seed < 28; ++seed) {
    Random random(seed);
    const std::int32_t level = 1 + seed % 14;
    const Rings rings = some_polygon(random, level);
    ASSERT_EQ(compact(rings, level - 1, level + 1), compact_by_h3(rings, level - 1, level + 1)) << seed;
  }
}

TEST(H3Fill, TheWholeGlobeHasEveryCell) {
  for (const auto& [level, count] : {std::pair(0, 122), {1, 842}, {3, 41'162}})
    EXPECT_EQ(uniform(box(-180, -90, 180, 90), level).size(), count);
}

TEST(H3Fill, WhatHasNoAreaHasNoCells) {
  EXPECT_THAT(uniform({}, 5), testing::IsEmpty());
  EXPECT_THAT(compact({}, 1, 5), testing::IsEmpty());
  EXPECT_THAT(uniform(box(3, 10, 3, 20), 5), testing::IsEmpty());
  EXPECT_THAT(uniform(box(3, 10, 9, 10), 5), testing::IsEmpty());
}

TEST(H3Fill, RefusesWhatIsNotOnTheGlobe) {
  EXPECT_THROW(uniform(box(0, 0, NAN, 1), 5), Error);
  EXPECT_THROW(uniform(box(0, 0, 1, INFINITY), 5), Error);
  EXPECT_THROW(uniform(box(0, 0, 1, 1e300), 5), Error);
}

}  // namespace
}  // namespace galley
