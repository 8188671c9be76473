#include "connectors/box_option.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

/// Positive if `point` is to the left of the way from `a` to `b`.
double side_of(Position a, Position b, Position point) {
  return (b.longitude - a.longitude) * (point.latitude - a.latitude) -
         (b.latitude - a.latitude) * (point.longitude - a.longitude);
}

bool edge_touches(Position a, Position b, const BoundingBox& box) {
  BoundingBox own;
  own.add(a);
  own.add(b);
  if (!own.touches(box)) return false;
  const auto [least, greatest] =
      std::minmax({side_of(a, b, {box.west, box.south}), side_of(a, b, {box.east, box.south}),
                   side_of(a, b, {box.west, box.north}), side_of(a, b, {box.east, box.north})});
  return least <= 0 && greatest >= 0;
}

/// Of a point, a line or a polygon. If no edge touches the box, it is all inside or all outside, as any corner is.
bool paths_touch(const Geometry& geometry, const BoundingBox& box) {
  const Position corner{.longitude = box.west, .latitude = box.south};
  bool is_inside = false;
  for (const Positions& path : geometry.paths) {
    for (std::size_t i = 0; i < path.size(); ++i) {
      const Position a = path[i - (i > 0)];
      const Position b = path[i];
      if (edge_touches(a, b, box)) return true;
      if ((a.latitude > corner.latitude) != (b.latitude > corner.latitude))
        is_inside ^= (side_of(a, b, corner) > 0) == (b.latitude > a.latitude);
    }
  }
  return is_inside && geometry.form == Geometry::Form::polygon;
}

class BoxTest final : public RowTest {
 public:
  explicit BoxTest(const BoundingBox& box) : box_(box) {}

  Vector test(std::span<const Vector> fields, std::size_t rows) override {
    VectorWriter<bool> out(rows);
    for (std::size_t row = 0; row < rows; ++row)
      out[row] = !fields[0].is_null(row) && keeps(fields[0].cells<std::string_view>()[row]);
    return out.finish();
  }

 private:
  /// Whether the test holds for the box itself, or for the same box a turn around the earth away.
  bool in_any_turn(const auto& test) const {
    const double wrap = box_.west > box_.east ? 360 : 0;
    return std::ranges::any_of(std::array{0.0, -360.0, 360.0}, [&](double turn) {
      return test(BoundingBox{box_.west + turn, box_.south, box_.east + (turn + wrap), box_.north});
    });
  }

  bool keeps(std::string_view wkb) const {
    const BoundingBox own = box_of(wkb);
    const bool is_near = in_any_turn([&](const BoundingBox& box) { return own.touches(box); });
    if (form_of(wkb) == Geometry::Form::point || (!is_near && own.east - own.west <= 180)) return is_near;
    Geometry geometry = parse_wkb(wkb);
    return keeps(geometry);
  }

  bool keeps(Geometry& geometry) const {
    if (geometry.paths.empty()) return std::ranges::any_of(geometry.parts, [&](Geometry& part) { return keeps(part); });
    if (crosses_antimeridian(geometry.paths.front(), geometry.paths.front().size())) {
      for (Positions& path : geometry.paths) {
        for (Position& position : path) position.longitude = unwrapped(position.longitude);
      }
    }
    return in_any_turn([&](const BoundingBox& box) { return paths_touch(geometry, box); });
  }

  BoundingBox box_;
};

}  // namespace

OptionSpec box_option() {
  return {
      .name = "bbox",
      .takes = OptionSpec::Takes::list,
      .doc = "West, south, east and north in degrees. Only the rows whose geometry touches this rectangle are read."};
}

std::optional<BoundingBox> wanted_box(const Options& options) {
  if (!options.has("bbox")) return std::nullopt;
  std::vector<double> edges;
  for (const std::string& edge : options.list("bbox")) edges.push_back(parse_sql_double(edge).value_or(NAN));
  const auto is_longitude = [](double edge) { return std::fabs(edge) <= 180; };
  if (edges.size() != 4 || !is_longitude(edges[0]) || !is_longitude(edges[2]) ||
      !(-90 <= edges[1] && edges[1] <= edges[3] && edges[3] <= 90)) {
    throw Error(Code::script, "bbox cannot be {}", shown(options.text("bbox")))
        .hint("it is west, south, east and north, with longitudes from -180 to 180 and latitudes from -90 to 90");
  }
  return BoundingBox{edges[0], edges[1], edges[2], edges[3]};
}

void keep_rows_touching(const BoundingBox& box, std::size_t field, ScanRequest& request) {
  const bool wraps = box.west > box.east;
  request.filters.push_back({{field}, [box] { return std::make_unique<BoxTest>(box); }});
  request.boxes.push_back({field, wraps ? -180 : box.west, box.south, wraps ? 180 : box.east, box.north});
}

}  // namespace galley
