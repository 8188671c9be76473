#include "functions/spatial_predicates.h"

#include <gtest/gtest.h>

#include "functions/geodesy.h"
#include "functions/planar.h"
#include "functions/region.h"
#include "functions/sketches.h"
#include "support/random_places.h"

namespace galley {
namespace {

using namespace places;
using Form = Geometry::Form;

/// A vertex, a position on or a hair beside an edge, or one level with a vertex.
Position near_edge(Random& random, const Geometry& polygon) {
  const Positions& ring = polygon.paths[random.below(polygon.paths.size())];
  const std::uint32_t vertex = random.below(ring.size() - 1);
  const auto [a, b] = std::pair(ring[vertex], ring[vertex + 1]);
  const double share = one_of(random, {0.0, 0.5, 0.25, random.fraction()});
  const Position on{a.longitude + (b.longitude - a.longitude) * share, a.latitude + (b.latitude - a.latitude) * share};
  return one_of<Position>(random, {on,
                                   on,
                                   {std::nextafter(on.longitude, infinity), on.latitude},
                                   {on.longitude, std::nextafter(on.latitude, -infinity)},
                                   {on.longitude + random.fraction() - 0.5, on.latitude}});
}

TEST(CoversPoint, AgreesWithGeosOnEdgesAndVertices) {
  std::array<std::size_t, 2> answers{};
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const std::uint32_t corners = one_of(random, {8U, 12U, 63U, 64U, 130U, 400U});
    const double grid = random.below(2) * (corners > 12 ? 0x1p-10 : 0x1p-5);
    Geometry shape{Form::multi_polygon};
    for (std::uint32_t part = 0; part <= seed % 3; ++part)
      shape.parts.push_back(star_polygon(random, {3.0 * part - 3, seed % 2 * 50.0}, 1, corners, grid));
    const Geometry& tested = shape.parts.size() == 1 ? shape.parts[0] : shape;
    const std::string wkb = wkb_of(tested);
    const Region region(wkb);
    for (int round = 0; round < 150; ++round) {
      const Position position = near_edge(random, shape.parts[random.below(shape.parts.size())]);
      const bool expected = planar_contains(tested, Geometry::point(position));
      ASSERT_EQ(region.covers(position), expected) << "seed " << seed << ", round " << round;
      ++answers[expected];
    }
  }
  EXPECT_GT(std::ranges::min(answers), 1500U);
}

TEST(CoversPoint, ReadsAPolygonAcrossTheMeridianTheShortWay) {
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const Geometry eastern = star_polygon(random, {180, -16}, 1, seed % 2 == 0 ? 10 : 300, 0x1p-12);
    const Geometry far = star_polygon(random, {20, -16}, 1, 10);
    const std::string wkb =
        wkb_of({seed % 4 < 2 ? Form::multi_polygon : Form::collection, {}, {far, wrapped(eastern)}});
    for (int round = 0; round < 40; ++round) {
      const Position position = near_edge(random, eastern);
      ASSERT_EQ(covers(wkb, {wrapped(position.longitude), position.latitude}),
                planar_contains(eastern, Geometry::point(position)))
          << "seed " << seed;
    }
    EXPECT_TRUE(covers(wkb, {20, -15.7}));
    EXPECT_FALSE(covers(wkb, {100, -16}));
  }
}

TEST(CoversPoint, IsNeverContradictedByASketch) {
  std::size_t decided = 0;
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const double size = one_of(random, {1e-7, 1e-4, 1.0, 40.0});
    const Geometry polygon =
        star_polygon(random, {100, -30}, size, one_of(random, {3U, 30U, 31U, 32U, 100U}), seed % 2 * size / 8);
    const std::string wkb = wkb_of(polygon);
    Sketches sketches(std::vector{Sketches::words_for(wkb)});
    sketches.draw(0, wkb, box_of(wkb));
    for (int round = 0; round < 200; ++round) {
      const double blur = size * one_of(random, {0.0, 1e-4, 1e-3, 1.0});
      Position position = near_edge(random, polygon);
      position = {position.longitude + blur * (random.fraction() - 0.5),
                  position.latitude + blur * (random.fraction() - 0.5)};
      const std::optional<bool> sketched = sketches.covers(0, position);
      ASSERT_TRUE(!sketched || *sketched == covers(wkb, position)) << "seed " << seed << ", round " << round;
      decided += sketched.has_value();
    }
  }
  EXPECT_GT(decided, 10'000U);
}

TEST(CoversPoint, TakesEveryForm) {
  const std::string line = wkb_of({Form::line, {{{0, 0}, {2, 2}}}});
  EXPECT_TRUE(covers(line, {1, 1}));
  EXPECT_FALSE(covers(line, {2, 2}));
  EXPECT_TRUE(covers(wkb_of(Geometry::point({3, 4})), {3, 4}));
  EXPECT_FALSE(covers(wkb_of(Geometry::polygon({})), {0, 0}));
  EXPECT_FALSE(covers(wkb_of({}), {0, 0}));
  EXPECT_FALSE(covers(wkb_of(Geometry::polygon({{{0, 0}, {9, 0}, {9, 9}, {not_a_number, 9}, {0, 0}}})), {8, 1}));
}

// Each batch frees the bytes of the one before, so the next polygon is likely to get the same address.
TEST(CoversPoint, DoesNotTakeANewPolygonForAnEarlierOne) {
  const std::unique_ptr<Kernel> kernel = kernels::covers_point()->make_kernel();
  Random random;
  for (int round = 0; round < 6; ++round) {
    const std::string wkb = wkb_of(Geometry::polygon({star(random, {round % 2 * 10.0, 0}, 1, 500)}));
    const Vector zero = Vector::repeating(Kind::float64, Value(0.0), 2);
    const std::array arguments{Vector::repeating(Kind::string, Value(wkb), 2), zero, zero};
    EXPECT_EQ(kernel->run(arguments, 2, random).cells<bool>()[1], round % 2 == 0);
  }
}

TEST(WithinDistance, IsTheGeodesicToTheLastBit) {
  const std::unique_ptr<Kernel> kernel = kernels::within_distance()->make_kernel();
  Random random(1);
  for (int round = 0; round < 20'000; ++round) {
    const double spread = one_of(random, {1e-9, 1e-5, 0.01, 1.0, 30.0});
    const Position from = hard_position(random, spread);
    const Position to = hard_position(random, spread);
    const double metres = metres_between(from, to);
    const double slack = std::pow(10, -16 * random.fraction()) * metres;
    const double limit = one_of(random, {metres, std::nextafter(metres, -1), metres + slack, metres - slack, infinity});
    const std::array arguments{Value(from.latitude), Value(from.longitude), Value(to.latitude), Value(to.longitude),
                               Value(limit)};
    ASSERT_EQ(kernel->call(arguments, random).as_bool(), metres <= limit) << "round " << round;
  }
}

}  // namespace
}  // namespace galley
