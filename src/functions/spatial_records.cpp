#include "functions/spatial_records.h"

#include "data/spatial.h"
#include "data/value_text.h"
#include "functions/operators.h"
#include "spi/scalar.h"
#include "spi/sql_function.h"

namespace galley {
namespace {

using Tag = Value::Tag;

Record attributes_of(const Value& record) {
  Record attributes;
  if (record.has_members()) attributes.put_all(record.members());
  return attributes;
}

}  // namespace

const Value& required_spatial(const Value& value, Tag tag) {
  if (value.tag() == tag) return value;
  throw Error(Code::data, "expected a {}, but found {}", type_name(tag),
              value.is_null() ? "NULL" : formatted("the {} {}", type_name(value.tag()), shown(value)));
}

namespace kernels {

const FunctionPtr& spatial_record(Tag tag) {
  static const FunctionPtr point =
      scalar({.name = "Point"}, [](const Value& attributes, double latitude, double longitude, double radius) {
        return make_point({{.longitude = longitude, .latitude = latitude}, radius}, attributes_of(attributes));
      });
  static const FunctionPtr polygon = scalar({.name = "Polygon"}, [](const Value& attributes, std::string_view wkb) {
    return make_polygon(wkb, attributes_of(attributes));
  });
  static const FunctionPtr track = scalar({.name = "Track"}, [](const Value& attributes, const Value& segments) {
    return segments.is_null() ? Value() : make_track(segments.items(), attributes_of(attributes));
  });
  return tag == Tag::point ? point : tag == Tag::polygon ? polygon : track;
}

const FunctionPtr& point_latitude() {
  return once([] {
    return scalar({.name = "POINT_LAT",
                   .doc = "The latitude of a Point.",
                   .example = {"POINT_LAT(POINT_MAKE(48.85, 2.35, NULL))", "48.85"},
                   .effect = Effect::may_fail},
                  [](const Value& point) { return spot_of(required_spatial(point, Tag::point)).position.latitude; });
  });
}

const FunctionPtr& point_longitude() {
  return once([] {
    return scalar({.name = "POINT_LON",
                   .doc = "The longitude of a Point.",
                   .example = {"POINT_LON(POINT_MAKE(48.85, 2.35, NULL))", "2.35"},
                   .effect = Effect::may_fail},
                  [](const Value& point) { return spot_of(required_spatial(point, Tag::point)).position.longitude; });
  });
}

const FunctionPtr& point_radius() {
  return once([] {
    return scalar({.name = "POI_RADIUS",
                   .doc = "The radius of a Point in metres, or NaN if it has none.",
                   .example = {"POI_RADIUS(POI_MAKE(48.85, 2.35, 120))", "120.0"},
                   .effect = Effect::may_fail},
                  [](const Value& point) { return spot_of(required_spatial(point, Tag::point)).radius; });
  });
}

const FunctionPtr& polygon_shape() {
  return once([] {
    return scalar({.name = "shape", .effect = Effect::may_fail}, [](const Value& polygon, TextArena& arena) {
      return arena.copy(polygon_wkb(required_spatial(polygon, Tag::polygon)));
    });
  });
}

const FunctionPtr& track_segments() {
  return once([] {
    return scalar({.name = "segments", .effect = Effect::may_fail},
                  [](const Value& track) { return required_spatial(track, Tag::track).members().geometry; });
  });
}

const FunctionPtr& geometry_of_point() {
  return once([] {
    return returning(scalar({.name = "point_geometry"},
                            [](double latitude, double longitude, TextArena& arena) {
                              return wkb_of_point({.longitude = longitude, .latitude = latitude}, arena);
                            }),
                     SqlType::Id::geometry);
  });
}

const FunctionPtr& geometry_of_polygon() {
  return once([] {
    return returning(scalar({.name = "polygon_geometry"}, [](std::string_view wkb) { return wkb; }),
                     SqlType::Id::geometry);
  });
}

const FunctionPtr& geometry_of_track() {
  return once([] {
    return returning(scalar({.name = "track_geometry"},
                            [](const Value& segments) { return wkb_of(geometry_of_segments(elements_of(segments))); }),
                     SqlType::Id::geometry);
  });
}

}  // namespace kernels
}  // namespace galley
