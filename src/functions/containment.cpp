#include "functions/containment.h"

#include <algorithm>
#include <cmath>

#include "functions/planar.h"
#include "functions/region.h"

namespace galley {
namespace {

using Form = Geometry::Form;

bool crosses(const Geometry& geometry) {
  if (geometry.paths.empty()) return std::ranges::any_of(geometry.parts, crosses);
  return crosses_antimeridian(geometry.paths.front(), geometry.paths.front().size());
}

/// Adds each point, line and polygon in one piece, moved east by so many turns around the earth.
void add_unwrapped(Geometry& collection, const Geometry& geometry, int turns) {
  for (const Geometry& part : geometry.parts) add_unwrapped(collection, part, turns);
  if (geometry.paths.empty()) return;
  const bool wraps = crosses(geometry);
  for (Positions& path : collection.parts.emplace_back(geometry).paths) {
    for (Position& position : path) position.longitude += 360.0 * (turns + (wraps && position.longitude < 0));
  }
}

/// A position on the 180th meridian has two longitudes, so any other is better.
void choose_anchor(const Geometry& geometry, Position& anchor) {
  for (const Positions& path : geometry.paths) {
    for (const Position position : path) {
      if (std::fabs(anchor.longitude) < 180) return;
      anchor = position;
    }
  }
  for (const Geometry& part : geometry.parts) choose_anchor(part, anchor);
}

}  // namespace

bool contains_geometry(std::string_view outer, std::string_view inner) {
  if (form_of(inner) == Form::point) return Region(outer).covers(position_in(inner));
  const Geometry area = parse_wkb(outer);
  const Geometry content = parse_wkb(inner);
  if (!crosses(area) && !crosses(content)) return planar_contains(area, content);
  Geometry areas;
  Geometry contents;
  for (const int turns : {-1, 0, 1}) add_unwrapped(areas, area, turns);
  add_unwrapped(contents, content, 0);
  return planar_contains(areas, contents);
}

Geometry rectangle(const BoundingBox& box) {
  const double width = box.east - box.west;
  Positions ring;
  const auto add_side = [&](double from, double to, double latitude) {
    ring.push_back({.longitude = from, .latitude = latitude});
    if (width > 180 && width < 360) ring.push_back({.longitude = (from + to) / 2, .latitude = latitude});
    ring.push_back({.longitude = to, .latitude = latitude});
  };
  add_side(box.west, box.east, box.south);
  add_side(box.east, box.west, box.north);
  ring.push_back(ring.front());
  return Geometry::polygon({std::move(ring)});
}

std::string surroundings_of(std::string_view wkb) {
  BoundingBox box = box_of(wkb);
  if (box.is_empty()) return wkb_of({Form::polygon});
  if (box.east - box.west > 180 && crosses(parse_wkb(wkb))) box.add({-360, box.south, 360, box.north});
  constexpr double margin = 1e-7;
  return wkb_of(rectangle({box.west - margin, box.south - margin, box.east + margin, box.north + margin}));
}

Position anchor_of(std::string_view wkb) {
  if (form_of(wkb) == Form::point) return position_in(wkb);
  Position anchor{NAN, NAN};
  choose_anchor(parse_wkb(wkb), anchor);
  return anchor;
}

}  // namespace galley
