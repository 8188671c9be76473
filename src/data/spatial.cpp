#include "data/spatial.h"

#include <algorithm>

#include "base/java_hash.h"

namespace galley {
namespace {

using Tag = Value::Tag;

Value make_spatial(Tag tag, Value geometry, Record attributes) {
  attributes.geometry = std::move(geometry);
  return Value::record(tag, std::move(attributes));
}

Geometry line_of(const Value& segment) {
  Geometry line{Geometry::Form::line};
  for (const Value& point : parts_of(segment)) {
    line.paths.resize(1);
    line.paths.front().push_back(spot_of(point).position);
  }
  return line;
}

}  // namespace

Value make_point(Spot spot, Record attributes) {
  return make_spatial(Tag::point, Value(std::string_view(reinterpret_cast<const char*>(&spot), sizeof spot)),
                      std::move(attributes));
}

Value make_polygon(std::string_view wkb, Record attributes) {
  return make_spatial(Tag::polygon, Value(wkb), std::move(attributes));
}

Value make_segment(std::vector<Value> points, Record attributes) {
  return make_spatial(Tag::segment, Value::array(std::move(points)), std::move(attributes));
}

Value make_track(std::vector<Value> segments, Record attributes) {
  return make_spatial(Tag::track, Value::array(std::move(segments)), std::move(attributes));
}

Spot spot_of(const Value& point) {
  Spot spot;
  std::memcpy(static_cast<void*>(&spot), point.members().geometry.as_string().data(), sizeof spot);
  return spot;
}

Value with_attributes(const Value& spatial, Record attributes) {
  return make_spatial(spatial.tag(), spatial.members().geometry, std::move(attributes));
}

Geometry geometry_of(const Value& spatial) {
  if (spatial.tag() == Tag::point) return Geometry::point(spot_of(spatial).position);
  if (spatial.tag() == Tag::polygon) return parse_wkb(polygon_wkb(spatial));
  return spatial.tag() == Tag::segment ? line_of(spatial) : geometry_of_segments(parts_of(spatial));
}

Geometry geometry_of_segments(std::span<const Value> segments) {
  Geometry lines{Geometry::Form::multi_line};
  for (const Value& segment : segments) lines.parts.push_back(line_of(segment));
  return lines;
}

bool same_positions(const Value& a, const Value& b) {
  if (a.tag() == Tag::point) return spot_of(a).position == spot_of(b).position;
  if (a.tag() == Tag::polygon) return geometry_of(a).paths == geometry_of(b).paths;
  return std::ranges::equal(parts_of(a), parts_of(b), same_positions);
}

std::int32_t hash_of_box(const Value& spatial) {
  const BoundingBox own = box_of(wkb_of(geometry_of(spatial)));
  // An empty box runs from 0 to -1 in Java's library of geometries.
  const BoundingBox box = own.is_empty() ? BoundingBox{0, 0, -1, -1} : own;
  std::uint32_t hash = 17;
  for (const double edge : {box.west, box.east, box.south, box.north})
    hash = 37 * hash + static_cast<std::uint32_t>(java_hash(edge));
  return static_cast<std::int32_t>(hash);
}

}  // namespace galley
