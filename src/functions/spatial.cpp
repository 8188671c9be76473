// TDL's functions of Points, Polygons and Tracks.
#include "data/spatial.h"

#include "data/value_text.h"
#include "formats/geojson.h"
#include "formats/json.h"
#include "functions/geodesy.h"
#include "functions/library.h"
#include "functions/planar.h"
#include "functions/spatial_records.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Tag = Value::Tag;

Record columns_of(const Value& attributes) {
  Record columns;
  if (attributes.is_null()) return columns;
  columns.put_all(required_spatial(attributes, Tag::columnar).members());
  return columns;
}

Position position_of_point(const Value& point) { return spot_of(required_spatial(point, Tag::point)).position; }

void add_point_functions(Registry& registry) {
  registry.add(kernels::point_latitude());
  registry.add(kernels::point_longitude());
  registry.add(kernels::point_radius());
  registry.add(scalar({.name = "POINT_MAKE",
                       .doc = "A Point of a latitude, a longitude, and a Columnar record of attributes or NULL.",
                       .example = {"POINT_MAKE(48.85, 2.35, NULL)", "{PointEx=POINT (2.35 48.85)}"},
                       .effect = Effect::may_fail},
                      [](double latitude, double longitude, const Value& attributes) {
                        return make_point({{.longitude = longitude, .latitude = latitude}}, columns_of(attributes));
                      }));
  registry.add(scalar(
      {.name = "POI_MAKE",
       .doc = "A Point of a latitude, a longitude and a radius in metres. A Columnar record of attributes may follow.",
       .example = {"ATTR(POI_MAKE(48.85, 2.35, 120, COLUMNAR_MAKE(['name'], ['well'])), 'name')", "well"},
       .effect = Effect::may_fail},
      [](double latitude, double longitude, double radius, std::span<const Value> further) {
        if (further.size() > 1)
          throw Error(Code::script, "POI_MAKE takes 3 or 4 arguments, not {}", 3 + further.size());
        return make_point({{.longitude = longitude, .latitude = latitude}, radius},
                          further.empty() ? Record() : columns_of(further.front()));
      }));
  registry.add(scalar({.name = "POINT_DIRECT",
                       .doc = "The Point that is reached from a Point after so many metres, setting out at an azimuth "
                              "in degrees clockwise from north. It has no radius and no attributes.",
                       .example = {"ROUND(POINT_LON(POINT_DIRECT(POINT_MAKE(0, 0, NULL), 1113195, 90)))", "10"},
                       .effect = Effect::may_fail},
                      [](const Value& point, double metres, double azimuth) {
                        return make_point({destination(position_of_point(point), azimuth, metres)});
                      }));
  registry.add(scalar(
      {.name = "POINT_INVERSE",
       .doc = "The shortest way from one Point to another, as an array of its metres, the azimuth at its start and "
              "the azimuth at its end.",
       .example = {"ROUND(ARR_ITEM(POINT_INVERSE(POINT_MAKE(0, 0, NULL), POINT_MAKE(0, 10, NULL)), 0))", "1113195"},
       .effect = Effect::may_fail},
      [](const Value& from, const Value& to) {
        const Course course = course_between(position_of_point(from), position_of_point(to));
        return Value::array({Value(course.metres), Value(course.leaving), Value(course.arriving)});
      }));
}

/// Adds a function of a Polygon's rings. Its example is a square of one degree.
template <class Measure>
void add_polygon_measure(Registry& registry, const std::string& name, const std::string& doc,
                         const std::string& rounded_example, Measure measure) {
  constexpr std::string_view square =
      R"(POLY_FROM_JSON('\{"type":"Feature","geometry":\{"type":"Polygon","coordinates":[[[0,0],[1,0],[1,1],[0,1],[0,0]]]\}\}'))";
  const std::string example = formatted("{}({})", name, square);
  constexpr bool is_count = std::is_integral_v<std::invoke_result_t<Measure, PathView, RingReader&>>;
  registry.add(scalar({.name = name,
                       .doc = doc,
                       .example = {is_count ? example : formatted("ROUND({})", example), rounded_example},
                       .readers = {&kernels::polygon_shape()}},
                      [measure](std::string_view wkb) {
                        RingReader rings(wkb);
                        rings.next_polygon();
                        const PathView outline = rings.has_ring() ? rings.next_ring() : PathView();
                        return measure(outline, rings);
                      }));
}

void add_polygon_functions(Registry& registry) {
  add_polygon_measure(registry, "POLY_AREA",
                      "The square metres of a Polygon on the ellipsoid, less those of its holes.", "12308778361",
                      [](PathView outline, RingReader& holes) {
                        double area = size_of_ring(outline).square_metres;
                        while (holes.has_ring()) area -= size_of_ring(holes.next_ring()).square_metres;
                        return area;
                      });
  add_polygon_measure(registry, "POLY_PERIMETER", "The metres around the outline of a Polygon. Holes do not count.",
                      "443771", [](PathView outline, RingReader&) { return size_of_ring(outline).perimeter; });
  add_polygon_measure(registry, "POLY_HOLES", "The number of holes in a Polygon.", "0",
                      [](PathView, RingReader& holes) {
                        std::int32_t count = 0;
                        for (; holes.has_ring(); holes.next_ring()) ++count;
                        return count;
                      });
  add_polygon_measure(
      registry, "POLY_VERTICES", "The number of positions in the outline of a Polygon, without the closing one.", "4",
      [](PathView outline, RingReader&) { return std::max(static_cast<std::int32_t>(outline.size) - 1, 0); });
}

void add_track_functions(Registry& registry) {
  // Only a data set can hold a Track. That of the examples has three points in two segments.
  registry.add(scalar({.name = "TRK_SEGMENTS",
                       .doc = "The number of segments in a Track.",
                       .example = {"TRK_SEGMENTS(REC_OBJECT())", "2"},
                       .effect = Effect::may_fail},
                      [](const Value& track) {
                        return static_cast<std::int32_t>(parts_of(required_spatial(track, Tag::track)).size());
                      }));
  registry.add(scalar({.name = "TRK_POINTS",
                       .doc = "The number of points in all segments of a Track.",
                       .example = {"TRK_POINTS(REC_OBJECT())", "3"},
                       .effect = Effect::may_fail},
                      [](const Value& track) {
                        std::size_t count = 0;
                        for (const Value& segment : parts_of(required_spatial(track, Tag::track)))
                          count += parts_of(segment).size();
                        return static_cast<std::int32_t>(count);
                      }));
}

Feature feature_with_geometry(const Value& json) {
  Feature feature = json.is_string() ? read_feature(json.as_string()) : read_feature(text_of(json));
  if (!feature.geometry) throw Error(Code::data, "the Feature has no geometry");
  return feature;
}

Value point_from_json(const Value& json) {
  if (json.tag() == Tag::point) return json;
  Feature feature = feature_with_geometry(json);
  const std::optional<Position> centroid = planar_centroid(*feature.geometry);
  if (!centroid) throw Error(Code::data, "the Feature's {} has no positions", form_name(feature.geometry->form));
  return make_point({*centroid}, std::move(feature.properties));
}

Value polygon_from_json(const Value& json) {
  if (json.tag() == Tag::polygon) return json;
  Feature feature = feature_with_geometry(json);
  if (feature.geometry->form != Geometry::Form::polygon)
    throw Error(Code::data, "expected a Polygon, but the Feature has a {}", form_name(feature.geometry->form));
  return make_polygon(wkb_of(*feature.geometry), std::move(feature.properties));
}

Value structured_feature(const Value& value) {
  if (value.tag() != Tag::point && value.tag() != Tag::polygon) return {};
  std::string json;
  append_feature(json, geometry_of(value), value.members());
  return parse_structured(json);
}

void add_geojson_functions(Registry& registry) {
  registry.add(scalar(
      {.name = "POINT_FROM_JSON",
       .doc =
           "The planar centroid of a GeoJSON Feature, as a Point with its properties. A Point is given back as it is.",
       .example =
           {R"(POINT_FROM_JSON('\{"type":"Feature","geometry":\{"type":"LineString","coordinates":[[0,0],[2,4]]\}\}'))",
            "{PointEx=POINT (1 2)}"},
       .effect = Effect::may_fail},
      [](const Value& json) { return point_from_json(json); }));
  registry.add(scalar(
      {.name = "POLY_FROM_JSON",
       .doc = "The Polygon of a GeoJSON Feature, with its properties. A Polygon is given back as it is, and a "
              "MultiPolygon is an error.",
       .example =
           {R"(POLY_FROM_JSON('\{"type":"Feature","geometry":\{"type":"Polygon","coordinates":[[[0,0],[1,0],[1,1],[0,0]]]\}\}'))",
            "{PolygonEx=POLYGON ((0 0, 1 0, 1 1, 0 0))}"},
       .effect = Effect::may_fail},
      [](const Value& json) { return polygon_from_json(json); }));
  registry.add(scalar({.name = "STRUCT_FROM_GEO",
                       .doc = "A Point or a Polygon as a Structured GeoJSON Feature. Anything else gives NULL.",
                       .example = {"STRUCT_ATTR(STRUCT_FROM_GEO(POINT_MAKE(1, 2, NULL)), 'geometry.type')", "Point"},
                       .effect = Effect::may_fail},
                      [](const Value& value) { return structured_feature(value); }));
}

}  // namespace

void add_spatial_functions(Registry& registry) {
  add_point_functions(registry);
  add_polygon_functions(registry);
  add_track_functions(registry);
  add_geojson_functions(registry);
}

}  // namespace galley
