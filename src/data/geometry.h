#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "data/text_arena.h"

// A geometry without attributes. In vectors and values it is held as *plain WKB*: little-endian, in two dimensions, and
// checked, which is what `wkb_of` gives.
namespace galley {

/// Degrees on WGS 84. Always name the members when making one, as TDL and the formats differ in which comes first.
struct Position {
  double longitude = 0;
  double latitude = 0;

  bool operator==(const Position&) const = default;
};

/// The least and greatest coordinates. It starts empty, and never wraps around the 180th meridian.
struct BoundingBox {
  double west = std::numeric_limits<double>::infinity(), south = west;
  double east = -west, north = -west;

  bool is_empty() const { return !(west <= east && south <= north); }
  bool touches(const BoundingBox& other) const {
    return west <= other.east && other.west <= east && south <= other.north && other.south <= north;
  }
  /// A coordinate that is NaN is left out.
  void add(Position position);
  void add(const BoundingBox& other);
};

/// A line, or a ring, which repeats its first position at the end.
using Positions = std::vector<Position>;

struct Geometry {
  /// Numbered as in WKB.
  enum class Form : std::uint8_t { point = 1, line, polygon, multi_point, multi_line, multi_polygon, collection };

  static Geometry point(Position position) { return {Form::point, {{position}}}; }
  static Geometry polygon(std::vector<Positions> rings) { return {Form::polygon, std::move(rings)}; }

  bool has_parts() const { return form >= Form::multi_point; }

  Form form = Form::collection;
  /// One for a point or a line; for a polygon its outline and then its holes. None if it is empty.
  std::vector<Positions> paths;
  std::vector<Geometry> parts;
};

/// How deep collections may nest.
inline constexpr int max_geometry_depth = 32;

/// As GeoJSON spells it: `Point`, `LineString`, `MultiPolygon`.
std::string_view form_name(Geometry::Form form);

std::string wkb_of(const Geometry& geometry);
/// Of WKB in either byte order, ISO's or PostGIS's. Heights and measures are dropped. Anything else is an error.
Geometry parse_wkb(std::string_view wkb);

// These read plain WKB where it lies.

inline Geometry::Form form_of(std::string_view wkb) { return static_cast<Geometry::Form>(wkb[1]); }

inline constexpr std::size_t point_wkb_bytes = 21;
std::string_view wkb_of_point(Position position, TextArena& arena);
/// Both coordinates are NaN for an empty point.
inline Position position_in(std::string_view point_wkb) {
  Position position;
  std::memcpy(static_cast<void*>(&position), point_wkb.data() + point_wkb_bytes - sizeof position, sizeof position);
  return position;
}

BoundingBox box_of(std::string_view wkb);

/// The positions of a line or a ring in plain WKB.
struct PathView {
  const char* bytes = nullptr;
  std::uint32_t size = 0;

  Position operator[](std::size_t index) const {
    Position position;
    std::memcpy(static_cast<void*>(&position), bytes + index * sizeof position, sizeof position);
    return position;
  }
};

/// Goes through the rings of a Polygon or a MultiPolygon.
class RingReader {
 public:
  explicit RingReader(std::string_view wkb) : at_(wkb.data()) {
    if (form_of(wkb) != Geometry::Form::multi_polygon) return;
    at_ += header_bytes;
    polygons_ = count();
  }

  /// Moves to the next polygon, once all rings of this one were read. False at the end.
  bool next_polygon() {
    if (polygons_ == 0) return false;
    --polygons_;
    at_ += header_bytes;
    rings_ = count();
    return true;
  }

  bool has_ring() const { return rings_ > 0; }

  /// The outline, and then each hole.
  PathView next_ring() {
    --rings_;
    const std::uint32_t size = count();
    const PathView ring{at_, size};
    at_ += size * sizeof(Position);
    return ring;
  }

 private:
  static constexpr std::size_t header_bytes = 5;

  std::uint32_t count() {
    std::uint32_t number = 0;
    std::memcpy(&number, at_, sizeof number);
    at_ += sizeof number;
    return number;
  }

  const char* at_;
  std::uint32_t polygons_ = 1;
  std::uint32_t rings_ = 0;
};

/// Whether two successive positions are more than 180 and less than 360 degrees of longitude apart. Such a path is read
/// the short way round: with `unwrapped` longitudes.
template <class Path>
bool crosses_antimeridian(const Path& path, std::size_t size) {
  // But for rounding: maps of the world close Antarctica with a step from 180 to -179.99999999999994.
  constexpr double whole_turn = 360 - 1e-11;
  for (std::size_t i = 1; i < size; ++i) {
    const double step = __builtin_fabs(path[i].longitude - path[i - 1].longitude);
    if (step > 180 && step < whole_turn) return true;
  }
  return false;
}

constexpr double unwrapped(double longitude) { return longitude < 0 ? longitude + 360 : longitude; }

}  // namespace galley
