// Between columns and Points.
#include "data/spatial.h"
#include "data/value_text.h"
#include "operations/operation.h"
#include "operations/readings.h"

namespace galley {
namespace {

using Call = Operation::Call;

void columnar_to_point(Stream& stream, const Call& call) {
  std::vector<NamedExpr> numbers;
  std::vector<ExprPtr> parts;
  for (const char* option : {"lat_column", "lon_column", "radius_column"}) {
    if (parts.size() == 2 && !call.options.has(option)) {
      parts.push_back(constant(Value(call.options.real("radius_default"))));
      continue;
    }
    const std::string name = text_of(call.options.required(option));
    parts.push_back(reference(stream.define(name, number_in(stream, name, call.span))));
    numbers.push_back({name, parts.back()});
  }
  stream.declared = call.lists.point.value_or(stream.declared);
  stream.set_attributes(RecordType::columnar, listed_values(stream, stream.declared, numbers, call.span));
  stream.set_geometry(RecordType::point, parts);
}

void point_to_columnar(Stream& stream, const Call& call) {
  stream.declared = call.lists.value.value_or(stream.declared);
  const std::vector<NamedExpr> generated{
      {"_center_lat", stream.latitude()}, {"_center_lon", stream.longitude()}, {"_radius", stream.radius()}};
  stream.set_attributes(RecordType::columnar, listed_values(stream, stream.declared, generated, call.span));
}

}  // namespace

void add_point_conversions(Operations& operations) {
  add_all(
      operations,
      {{.name = "columnarToPoint",
        .doc = "Makes a Point of each record, with the columns of the POINT list, or all, as its attributes.",
        .takes = {RecordType::columnar},
        .options = {{.name = "lat_column", .doc = "The column of the latitude.", .mandatory = true},
                    {.name = "lon_column", .doc = "The column of the longitude.", .mandatory = true},
                    {.name = "radius_column", .doc = "The column of the radius in metres."},
                    {.name = "radius_default",
                     .takes = OptionSpec::Takes::real,
                     .doc = "The radius in metres, if no column is named.",
                     .fallback = Value(no_radius)}},
        .apply = columnar_to_point},
       {.name = "pointToColumnar",
        .doc =
            "Makes columns of the attributes. The VALUE list may also name `_center_lat`, `_center_lon` and `_radius`.",
        .takes = {RecordType::point},
        .apply = point_to_columnar}});
}

}  // namespace galley
