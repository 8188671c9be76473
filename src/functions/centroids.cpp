#include "functions/centroids.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "functions/geodesy.h"
#include "functions/planar.h"
#include "spi/scalar.h"

namespace galley {
namespace {

void unwrap(Positions& path) {
  for (Position& position : path) position.longitude = unwrapped(position.longitude);
}

/// `positions` are unwrapped if `centre` is.
Spot with_radius(Position centre, const Positions& positions) {
  // Of equal ones, both of these give the first.
  const std::array outermost{
      std::ranges::min(positions, {}, &Position::longitude), std::ranges::min(positions, {}, &Position::latitude),
      std::ranges::max(positions, {}, &Position::longitude), std::ranges::max(positions, {}, &Position::latitude)};
  Spot spot{centre, 0};
  for (const Position position : outermost) {
    const double metres = metres_between(centre, position);
    // One position that is not on the globe leaves the radius unknown.
    if (metres > spot.radius || std::isnan(metres)) spot.radius = metres;
  }
  return spot;
}

Spot wrapped(Spot spot, bool was_unwrapped) {
  if (was_unwrapped && spot.position.longitude > 180) spot.position.longitude -= 360;
  return spot;
}

std::optional<Spot> centroid_of_points(std::span<const Value> segments, Spot (*spot_at)(Position, const Positions&)) {
  Positions positions;
  for (const Value& segment : segments) {
    for (const Value& point : parts_of(segment)) positions.push_back(spot_of(point).position);
  }
  if (positions.empty()) return std::nullopt;
  const bool crosses = crosses_antimeridian(positions, positions.size());
  if (crosses) unwrap(positions);
  Position sum;
  for (const Position position : positions) {
    sum.longitude += position.longitude;
    sum.latitude += position.latitude;
  }
  const auto count = static_cast<double>(positions.size());
  return wrapped(spot_at({.longitude = sum.longitude / count, .latitude = sum.latitude / count}, positions), crosses);
}

Value boxed_spot(const std::optional<Spot>& spot) { return spot ? make_point(*spot) : Value(); }

}  // namespace

std::optional<Spot> centroid_of_polygon(std::string_view wkb) {
  Geometry polygon = parse_wkb(wkb);
  if (polygon.paths.empty()) return std::nullopt;
  const bool crosses = crosses_antimeridian(polygon.paths.front(), polygon.paths.front().size());
  Positions positions;
  for (Positions& ring : polygon.paths) {
    if (crosses) unwrap(ring);
    positions.append_range(ring);
  }
  return planar_centroid(polygon).transform(
      [&](Position centre) { return wrapped(with_radius(centre, positions), crosses); });
}

std::optional<Position> centre_of_segments(std::span<const Value> segments) {
  return centroid_of_points(segments, [](Position centre, const Positions&) { return Spot{centre}; })
      .transform([](const Spot& spot) { return spot.position; });
}

std::optional<Spot> centroid_of_segments(std::span<const Value> segments) {
  return centroid_of_points(segments, with_radius);
}

std::optional<Spot> centroid_of(const Value& spatial) {
  if (spatial.tag() == Value::Tag::point) return spot_of(spatial);
  if (spatial.tag() == Value::Tag::polygon) return centroid_of_polygon(polygon_wkb(spatial));
  return centroid_of_segments(spatial.tag() == Value::Tag::track ? parts_of(spatial) : std::span(&spatial, 1));
}

const FunctionPtr& kernels::centroid(Value::Tag tag) {
  static const FunctionPtr of_polygon =
      scalar({.name = "centroid", .effect = Effect::may_fail},
             [](std::string_view wkb) { return boxed_spot(centroid_of_polygon(wkb)); });
  static const FunctionPtr of_track = scalar({.name = "centroid"}, [](const Value& segments) {
    return boxed_spot(centroid_of_segments(elements_of(segments)));
  });
  return tag == Value::Tag::polygon ? of_polygon : of_track;
}

}  // namespace galley
