// From columns and other geometries to Points, and back to columns.
#include "data/recipes.h"
#include "data/spatial.h"
#include "functions/centroids.h"
#include "functions/records.h"
#include "operations/coercions.h"
#include "operations/operation.h"
#include "operations/readings.h"
#include "spi/row_maker.h"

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
    const std::string name = attribute_name(call, option);
    parts.push_back(reference(stream.define(name, number_in(stream, name, call.span))));
    numbers.push_back({name, parts.back()});
  }
  stream.declared = call.lists.point.value_or(stream.declared);
  stream.set_attributes(RecordType::columnar, listed_values(stream, stream.declared, numbers, call));
  stream.set_geometry(RecordType::point, parts);
}

void point_to_columnar(Stream& stream, const Call& call) {
  stream.declared = call.lists.value.value_or(stream.declared);
  const std::vector<NamedExpr> generated{
      {"_center_lat", stream.latitude()}, {"_center_lon", stream.longitude()}, {"_radius", stream.radius()}};
  stream.set_attributes(RecordType::columnar, listed_values(stream, stream.declared, generated, call));
}

/// Of a Track's segments: the centroid of each with that segment, and before them, if wanted, that of all with NULL.
TableFunctionPtr segment_centroids(bool with_track) {
  const Type number{Kind::float64, false};
  const auto add_centroids = [with_track](std::span<const Value> arguments, const AddRow& add) {
    const auto add_centroid = [&](std::span<const Value> segments, const Value& segment) {
      const std::optional<Spot> spot = centroid_of_segments(segments);
      if (!spot) return;
      add(std::array{Value(spot->position.latitude), Value(spot->position.longitude), Value(spot->radius), segment});
    };
    const std::span<const Value> segments = elements_of(arguments[0]);
    if (with_track) add_centroid(segments, Value());
    for (const Value& segment : segments) add_centroid({&segment, 1}, segment);
  };
  const std::vector<Field> columns{{"latitude", number}, {"longitude", number}, {"radius", number}, {"segment", {}}};
  return with_recipe(row_maker("centroids", columns, add_centroids), segment_centroids, with_track);
}

void spatial_centroid(Stream& stream, const Call& call) {
  if (stream.type == RecordType::point) return;
  const std::string mode = call.options.text("tracks_mode");
  if (stream.type == RecordType::polygon || mode == "TRACKS") {
    const auto [latitude, longitude, radius] = centroid_of(stream, call.span);
    stream.apply(op::Filter{is_not_null_value(latitude)});
    return stream.set_geometry(RecordType::point, {latitude, longitude, radius});
  }
  if (mode == "SEGMENTS") stream.declared.clear();
  stream.declared.append_range(stream.segment_declared);
  const std::vector<Column> made = stream.generate(segment_centroids(mode == "BOTH"), {stream.segments()}, call.span);
  const ExprPtr attributes =
      galley::call(kernels::merge_records(), {stream.attribute_record(call.span), reference(made[3])});
  stream.set_attribute_record(RecordType::point, never_null(attributes));
  stream.set_geometry(RecordType::point, {reference(made[0]), reference(made[1]), reference(made[2])});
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
        .apply = point_to_columnar},
       {.name = "spatialCentroid",
        .doc = "Makes a Point of the centroid of each geometry that has a position, with its attributes. The radius "
               "reaches the farthest of the positions that lie most to the west, south, east and north.",
        .takes = {RecordType::point, RecordType::polygon, RecordType::track},
        .options = {{.name = "tracks_mode",
                     .takes = OptionSpec::Takes::choice,
                     .doc = "Whether a Track gives its own centroid, one for each segment, or both.",
                     .fallback = Value("BOTH"),
                     .choices = {"BOTH", "TRACKS", "SEGMENTS"}}},
        .apply = spatial_centroid}});
}

}  // namespace galley
