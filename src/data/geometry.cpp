#include "data/geometry.h"

#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"

namespace galley {
namespace {

using Form = Geometry::Form;

static_assert(std::endian::native == std::endian::little);

void append_count(std::string& out, std::size_t count) { append_plain(out, static_cast<std::uint32_t>(count)); }

void append_path(std::string& out, const Positions& path) {
  append_count(out, path.size());
  out.append(reinterpret_cast<const char*>(path.data()), path.size() * sizeof(Position));
}

void append_wkb(std::string& out, const Geometry& geometry) {
  out += '\1';
  append_count(out, std::to_underlying(geometry.form));
  const bool is_empty = geometry.paths.empty() || geometry.paths.front().empty();
  if (geometry.has_parts()) {
    append_count(out, geometry.parts.size());
    for (const Geometry& part : geometry.parts) append_wkb(out, part);
  } else if (geometry.form == Form::point) {
    append_plain(out, is_empty ? Position{NAN, NAN} : geometry.paths.front().front());
  } else if (is_empty) {
    append_count(out, 0);
  } else {
    if (geometry.form == Form::polygon) append_count(out, geometry.paths.size());
    for (const Positions& path : geometry.paths) append_path(out, path);
  }
}

class WkbParser {
 public:
  explicit WkbParser(std::string_view bytes) : rest_(bytes) {}

  Geometry parse_all() {
    Geometry geometry = parse(0);
    if (!rest_.empty()) fail("there are bytes after its end");
    return geometry;
  }

 private:
  [[noreturn]] static void fail(std::string_view why) { throw Error(Code::data, "a geometry is not WKB: {}", why); }

  template <class Whole>
  Whole get() {
    if (rest_.size() < sizeof(Whole)) fail("it ends too early");
    Whole bits;
    std::memcpy(&bits, rest_.data(), sizeof bits);
    rest_.remove_prefix(sizeof bits);
    return swaps_ ? std::byteswap(bits) : bits;
  }

  /// A count cannot ask for more memory than there is input.
  std::size_t get_count(std::size_t least_bytes_each) {
    const std::size_t count = get<std::uint32_t>();
    if (count > rest_.size() / least_bytes_each) fail("it ends too early");
    return count;
  }

  Form get_header() {
    constexpr std::uint32_t has_z = 1U << 31, has_m = 1U << 30, has_srid = 1U << 29;
    const auto order = get<std::uint8_t>();
    if (order > 1) fail("it does not start with a byte order");
    swaps_ = order == 0;
    const auto flagged = get<std::uint32_t>();
    const std::uint32_t code = flagged & ~(has_z | has_m | has_srid);
    if (code >= 4000 || code % 1000 == 0 || code % 1000 > std::to_underlying(Form::collection))
      fail(formatted("its type {} is none of the points, lines and polygons", code));
    further_coordinates_ = code >= 1000 ? 1 + (code >= 3000) : std::popcount(flagged & (has_z | has_m));
    if (flagged & has_srid) get<std::uint32_t>();
    return static_cast<Form>(code % 1000);
  }

  Position get_position() {
    const Position position{.longitude = std::bit_cast<double>(get<std::uint64_t>()),
                            .latitude = std::bit_cast<double>(get<std::uint64_t>())};
    for (int i = 0; i < further_coordinates_; ++i) get<std::uint64_t>();
    return position;
  }

  Positions get_path() {
    Positions path(get_count(sizeof(Position)));
    for (Position& position : path) position = get_position();
    return path;
  }

  Geometry parse(int depth) {
    if (depth > max_geometry_depth) throw Error(Code::limit, "a geometry nests more than {} deep", max_geometry_depth);
    Geometry geometry{get_header()};
    if (geometry.form == Form::point) {
      const Position position = get_position();
      if (!std::isnan(position.longitude) || !std::isnan(position.latitude)) geometry.paths = {{position}};
    } else if (geometry.has_parts()) {
      for (std::size_t left = get_count(9); left > 0; --left) {
        const Form part = geometry.parts.emplace_back(parse(depth + 1)).form;
        if (geometry.form != Form::collection && std::to_underlying(part) + 3 != std::to_underlying(geometry.form))
          fail(formatted("a {} holds a {}", form_name(geometry.form), form_name(part)));
      }
    } else {
      for (std::size_t left = geometry.form == Form::line ? 1 : get_count(4); left > 0; --left)
        geometry.paths.push_back(get_path());
      if (!geometry.paths.empty() && geometry.paths.front().empty()) geometry.paths.clear();
    }
    return geometry;
  }

  std::string_view rest_;
  bool swaps_ = false;
  int further_coordinates_ = 0;
};

void add_to_box(BoundingBox& box, const Geometry& geometry) {
  for (const Positions& path : geometry.paths) {
    for (const Position position : path) box.add(position);
  }
  for (const Geometry& part : geometry.parts) add_to_box(box, part);
}

}  // namespace

void BoundingBox::add(Position position) {
  add({position.longitude, position.latitude, position.longitude, position.latitude});
}

void BoundingBox::add(const BoundingBox& other) {
  west = std::min(west, other.west);
  south = std::min(south, other.south);
  east = std::max(east, other.east);
  north = std::max(north, other.north);
}

std::string_view form_name(Form form) {
  static constexpr std::array names{"Point",           "LineString",   "Polygon",           "MultiPoint",
                                    "MultiLineString", "MultiPolygon", "GeometryCollection"};
  return names[std::to_underlying(form) - 1];
}

std::string wkb_of(const Geometry& geometry) {
  std::string wkb;
  append_wkb(wkb, geometry);
  return wkb;
}

Geometry parse_wkb(std::string_view wkb) { return WkbParser(wkb).parse_all(); }

std::string_view wkb_of_point(Position position, TextArena& arena) {
  constexpr std::array<char, point_wkb_bytes - sizeof position> header{1, std::to_underlying(Form::point)};
  char* const out = arena.begin(point_wkb_bytes);
  std::memcpy(out, header.data(), header.size());
  std::memcpy(out + header.size(), &position, sizeof position);
  return arena.finish(out + point_wkb_bytes);
}

BoundingBox box_of(std::string_view wkb) {
  BoundingBox box;
  const Form form = form_of(wkb);
  if (form == Form::point) {
    box.add(position_in(wkb));
  } else if (form == Form::polygon || form == Form::multi_polygon) {
    for (RingReader rings(wkb); rings.next_polygon();) {
      while (rings.has_ring()) {
        const PathView ring = rings.next_ring();
        for (std::size_t i = 0; i < ring.size; ++i) box.add(ring[i]);
      }
    }
  } else {
    add_to_box(box, parse_wkb(wkb));
  }
  return box;
}

}  // namespace galley
