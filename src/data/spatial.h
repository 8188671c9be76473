#pragma once

#include <span>

#include "data/geometry.h"
#include "data/value.h"

// TDL's geometries as boxed records: a Point, a Polygon, a Track, or a segment of one. Their attributes are their
// members. Streams hold them as columns, and box them only for what asks for the record itself.
namespace galley {

/// The radius of a Point that has none.
inline constexpr double no_radius = std::numeric_limits<double>::quiet_NaN();

/// A position with a radius in metres: a Point, or a centroid.
struct Spot {
  Position position;
  double radius = no_radius;
};

Value make_point(Spot spot, Record attributes = {});
/// Of the plain WKB of a Polygon.
Value make_polygon(std::string_view wkb, Record attributes = {});
Value make_segment(std::vector<Value> points, Record attributes = {});
Value make_track(std::vector<Value> segments, Record attributes = {});

Spot spot_of(const Value& point);
inline std::string_view polygon_wkb(const Value& polygon) { return polygon.members().geometry.as_string(); }
/// A Track's segments, or a segment's points.
inline std::span<const Value> parts_of(const Value& whole) { return whole.members().geometry.items(); }

/// The same geometry with other top-level attributes. Its parts are shared.
Value with_attributes(const Value& spatial, Record attributes);

/// A segment is a line, and a Track a MultiLineString.
Geometry geometry_of(const Value& spatial);
/// That of a Track with these segments.
Geometry geometry_of_segments(std::span<const Value> segments);

/// Of two values with one tag: whether they have the same positions in the same structure.
bool same_positions(const Value& a, const Value& b);

/// The part of a geometry's hash code that comes from its positions.
std::int32_t hash_of_box(const Value& spatial);

}  // namespace galley
