// The transforms that draw a Polygon for each record.
#include <cmath>

#include "base/number_text.h"
#include "functions/geodesy.h"
#include "functions/h3_cells.h"
#include "functions/operators.h"
#include "operations/attribute_checks.h"
#include "operations/coercions.h"
#include "operations/operation.h"
#include "operations/readings.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Call = Operation::Call;

const FunctionPtr& cell_shape() {
  return kernels::once([] {
    return scalar({.name = "cell_shape", .effect = Effect::may_fail},
                  [](std::string_view text) { return wkb_of(Geometry::polygon({cell_ring(parse_cell(text))})); });
  });
}

Positions sector(Position apex, double radius, double azimuth, double angle) {
  constexpr int steps = 12;
  if (std::isnan(radius)) {
    throw Error(Code::data, "polygonEyeView needs the radius of each Point, but this one has none")
        .hint("give columnarToPoint a radius_column or a radius_default");
  }
  Positions ring{apex};
  for (int step = -steps / 2; step <= steps / 2; ++step)
    ring.push_back(destination(apex, azimuth + angle / steps * step, radius));
  if (std::isnan(ring.back().latitude + ring.back().longitude)) {
    throw Error(Code::data, "there is no view from latitude {}, longitude {} with radius {}, azimuth {} and angle {}",
                number_text(apex.latitude), number_text(apex.longitude), number_text(radius), number_text(azimuth),
                number_text(angle));
  }
  ring.push_back(apex);
  return ring;
}

const FunctionPtr& sector_shape() {
  return kernels::once([] {
    return scalar({.name = "sector", .effect = Effect::may_fail},
                  [](double latitude, double longitude, double radius, double azimuth, double angle) {
                    const Position apex{.longitude = longitude, .latitude = latitude};
                    return wkb_of(Geometry::polygon({sector(apex, radius, azimuth, angle)}));
                  });
  });
}

void make_polygons(Stream& stream, const Call& call, const ExprPtr& shape, const std::vector<NamedExpr>& generated) {
  stream.declared = call.lists.polygon.value_or(stream.declared);
  stream.set_attributes(RecordType::columnar, listed_values(stream, stream.declared, generated, call));
  stream.set_geometry(RecordType::polygon, {shape});
}

void cell_to_polygon(Stream& stream, const Call& call) {
  const ExprPtr cell =
      as_word(checked_attribute(stream, attribute_name(call, "hash_column"), call.span, *call.console));
  make_polygons(stream, call, galley::call(cell_shape(), {cell}, call.span), {});
}

void eye_view(Stream& stream, const Call& call) {
  const auto number = [&](const char* option) {
    const std::string name = attribute_name(call, option);
    return reference(stream.define(name, number_in(stream, name, call.span)));
  };
  const ExprPtr azimuth = number("azimuth_prop");
  const ExprPtr angle =
      call.options.has("angle_prop") ? number("angle_prop") : constant(Value(call.options.real("angle_default")));
  const ExprPtr shape =
      galley::call(sector_shape(), {stream.latitude(), stream.longitude(), stream.radius(), azimuth, angle}, call.span);
  make_polygons(stream, call, shape, {{"_azimuth", azimuth}, {"_angle", angle}, {"_radius", stream.radius()}});
}

}  // namespace

void add_polygon_makers(Operations& operations) {
  add_all(
      operations,
      {{.name = "h3ColumnarToPolygon",
        .doc = "Makes the outline of each record's H3 cell, with the columns of the POLYGON list, or all, as its "
               "attributes.",
        .takes = {RecordType::columnar},
        .options = {{.name = "hash_column", .doc = "The column of the cell, in hex.", .mandatory = true}},
        .apply = cell_to_polygon},
       {.name = "polygonEyeView",
        .doc = "Makes the sector that is seen from each Point, as far as its radius. The POLYGON list may also name "
               "`_azimuth`, `_angle` and `_radius`.",
        .takes = {RecordType::point},
        .options = {{.name = "azimuth_prop",
                     .doc = "The attribute of the direction of view, in degrees clockwise from north.",
                     .mandatory = true},
                    {.name = "angle_prop", .doc = "The attribute of the width of view, in degrees."},
                    {.name = "angle_default",
                     .takes = OptionSpec::Takes::real,
                     .doc = "The width of view in degrees, if no attribute is named.",
                     .fallback = Value(110.0)}},
        .apply = eye_view}});
}

}  // namespace galley
