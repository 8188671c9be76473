// Between lines of GeoJSON and Points or Polygons.
#include <algorithm>

#include "data/recipes.h"
#include "data/spatial.h"
#include "data/value_text.h"
#include "formats/geojson.h"
#include "formats/geojson_reader.h"
#include "functions/planar.h"
#include "functions/roads.h"
#include "operations/coercions.h"
#include "operations/operation.h"
#include "operations/readings.h"
#include "operations/sql_values.h"
#include "spi/row_maker.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Call = Operation::Call;
using Form = Geometry::Form;

/// The geometry itself, or the members of a MultiPoint, MultiLineString or MultiPolygon.
std::span<const Geometry> members_of(const Geometry& geometry) {
  return geometry.has_parts() && geometry.form != Form::collection ? std::span(geometry.parts)
                                                                   : std::span(&geometry, 1);
}

NameList without_repeats(const NameList& names) {
  NameList distinct;
  for (const std::string& name : names) {
    if (!std::ranges::contains(distinct, name)) distinct.push_back(name);
  }
  return distinct;
}

/// How a transform makes records of a feature.
struct Reading {
  using Make = void(const Geometry&, std::span<const Value> consulted, const AddRow& add);

  std::string name;
  RecordType type;
  /// The properties that `make` is given.
  NameList consulted;
  /// Calls `add` with the parts of each record's geometry, as `Stream::geometry` has them.
  Portable<Make> make;
};

/// Its columns are the geometry's parts, and then each listed property or, without a list, the JSON of all.
TableFunctionPtr feature_reader(const Reading& reading, const std::optional<NameList>& list) {
  const Type real{Kind::float64, false}, text{Kind::string, false};
  std::vector<Field> columns{{"shape", text}};
  if (reading.type == RecordType::point) columns = {{"latitude", real}, {"longitude", real}, {"radius", real}};
  const std::size_t parts = columns.size();
  for (const std::string& name : list.value_or(NameList())) columns.push_back({name, {}});
  if (!list) columns.push_back({"properties", text});

  auto read_line = [reading, list, parts, width = columns.size()](std::span<const Value> line, const AddRow& add) {
    std::vector<Value> row(width), consulted(reading.consulted.size());
    const AddRow add_record = [&](std::span<const Value> geometry) {
      std::ranges::transform(geometry, row.begin(), &Value::borrowed);
      add(row);
    };
    const auto take = [&](const FeatureText& feature) {
      if (!feature.geometry) return;
      if (list) {
        read_properties(feature.properties, *list, std::span(row).subspan(parts));
      } else {
        row.back() = Value::borrowing(feature.properties);
      }
      for (std::size_t place = 0; place < consulted.size(); ++place) {
        read_properties(feature.properties, {&reading.consulted[place], 1}, {&consulted[place], 1});
      }
      reading.make(*feature.geometry, consulted, add_record);
    };
    TextArena arena;
    JsonCursor cursor(line[0].as_string(), arena);
    take_features(cursor, {}, std::ref(take));
    cursor.expect_end();
  };
  const auto made = row_maker(reading.name, std::move(columns), std::move(read_line), 1);
  return with_recipe(made, feature_reader, reading, list);
}

/// The records of one feature come together, and may be thousands of islands or pieces of road. They share one result.
const FunctionPtr& parse_properties() {
  const auto parse = [last_json = std::string(), last = Value()](std::string_view json) mutable {
    if (last.is_null() || json != last_json) {
      last = Value::record(Value::Tag::columnar, read_properties(json));
      last_json = json;
    }
    return last;
  };
  static const FunctionPtr function = with_recipe(scalar({.name = "properties"}, parse), parse_properties);
  return function;
}

void read_lines(Stream& stream, const Call& call, const Reading& reading, const NameList& declared_by_default = {}) {
  const std::optional<NameList>& listed = call.lists.own(reading.type);
  const std::vector<Column> columns =
      stream.generate(feature_reader(reading, listed.transform(without_repeats)), {stream.line()}, call.span);
  std::vector<ExprPtr> parts;
  std::vector<NamedExpr> properties;
  for (const Column& column : columns) {
    if (parts.size() < (reading.type == RecordType::point ? 3U : 1U)) {
      parts.push_back(reference(column));
    } else {
      properties.push_back({column.name, reference(column)});
    }
  }
  if (listed) {
    stream.set_attributes(RecordType::columnar, properties);
  } else {
    stream.set_attribute_record(RecordType::columnar,
                                never_null(galley::call(parse_properties(), {properties[0].expr})));
  }
  stream.set_geometry(reading.type, parts);
  stream.declared = listed.value_or(declared_by_default);
}

double number_in_property(const Value& value, const std::string& name) {
  if (const std::optional<Number> number = number_of(value)) return number->to_double();
  throw Error(Code::data, "{} is not a number, but the property {} must be one", shown(value), name);
}

void add_polygon(const Geometry& polygon, const AddRow& add) {
  const std::string wkb = wkb_of(polygon);
  add(std::array{Value::borrowing(wkb)});
}

void geojson_to_point(Stream& stream, const Call& call) {
  NameList radius_name;
  if (call.options.has("radius_prop")) radius_name = {call.options.text("radius_prop")};
  const auto add_points = +[](const NameList& radius_name, double fallback, const Geometry& geometry,
                              std::span<const Value> radius, const AddRow& add) {
    for (const Geometry& member : members_of(geometry)) {
      if (member.paths.empty() || member.form == Form::line) continue;
      const auto centre = member.form == Form::point ? member.paths[0][0] : planar_centroid(member);
      if (!centre) continue;
      add(std::array{Value(centre->latitude), Value(centre->longitude),
                     Value(radius.empty() ? fallback : number_in_property(radius[0], radius_name[0]))});
    }
  };
  const auto make = portable<Reading::Make>(add_points, radius_name, call.options.real("radius_default"));
  read_lines(stream, call, {"geoJsonToPoint", RecordType::point, radius_name, make});
}

void geojson_to_polygon(Stream& stream, const Call& call) {
  const auto make = [](const Geometry& geometry, std::span<const Value> /*consulted*/, const AddRow& add) {
    for (const Geometry& member : members_of(geometry)) {
      if (member.form == Form::polygon) add_polygon(member, add);
    }
  };
  read_lines(stream, call, {"geoJsonToPolygon", RecordType::polygon, {}, make});
}

void geojson_to_road_map(Stream& stream, const Call& call) {
  NameList names;
  for (const char* option : {"type_prop", "width_prop", "name_prop"}) {
    names.push_back(attribute_name(call, option));
  }
  const auto add_roads = +[](const std::string& width_name, const NameList& types, const Options& options,
                             const Geometry& geometry, std::span<const Value> properties, const AddRow& add) {
    const std::string type = text_of(properties[0]);
    const Value &width = properties[1], &name = properties[2];
    const bool is_line = geometry.form == Form::line || geometry.form == Form::multi_line;
    if (!is_line || width.is_null() || name.is_null() || !std::ranges::contains(types, type)) return;
    const double half_width = number_in_property(width, width_name) * options.real("type_multiplier_" + type) / 2;
    for (const Geometry& line : members_of(geometry)) {
      if (line.paths.empty()) continue;
      for_each_road_piece(line.paths[0], half_width,
                          [&](Positions ring) { add_polygon(Geometry::polygon({std::move(ring)}), add); });
    }
  };
  const auto make = portable<Reading::Make>(add_roads, names[1], call.options.list("road_types"), call.options);
  read_lines(stream, call, {"geoJsonToRoadMap", RecordType::polygon, names, make}, names);
}

/// Of (geometry, a value for each name).
FunctionPtr feature_writer(const NameList& names) {
  auto write = [names, line = std::string()](std::string_view wkb, std::span<const Value> values,
                                             TextArena& arena) mutable {
    Record properties;
    properties.reserve(names.size());
    for (std::size_t place = 0; place < names.size(); ++place) properties.put(names[place], values[place]);
    line.clear();
    // To WKB a point at NaN is empty, but TDL writes its coordinates.
    append_feature(line, form_of(wkb) == Form::point ? Geometry::point(position_in(wkb)) : parse_wkb(wkb), properties);
    return arena.copy(line);
  };
  return with_recipe(scalar({.name = "feature"}, write), feature_writer, names);
}

void write_lines(Stream& stream, const Call& call, const std::vector<NamedExpr>& generated) {
  const NameList names = call.lists.value.value_or(stream.declared);
  std::vector arguments{stream.sql_geometry()};
  for (const NamedExpr& property : listed_values(stream, names, generated, call)) {
    arguments.push_back(widened(as_tdl_value(property.expr), Kind::any));
  }
  stream.set_line(never_null(galley::call(feature_writer(names), std::move(arguments), call.span)));
}

void point_to_geojson(Stream& stream, const Call& call) {
  write_lines(stream, call,
              {{"_center_lat", stream.latitude()}, {"_center_lon", stream.longitude()}, {"_radius", stream.radius()}});
}

}  // namespace

void add_geojson_conversions(Operations& operations) {
  using enum OptionSpec::Takes;
  add_all(
      operations,
      {{.name = "geoJsonToPoint",
        .doc = "Reads each line as a Feature or a FeatureCollection, and makes a Point of each point and of each "
               "polygon's planar centroid. Its attributes are the properties of the POINT list, or all, undeclared.",
        .takes = {RecordType::plain_text},
        .options = {{.name = "radius_prop", .doc = "The property of the radius in metres."},
                    {.name = "radius_default",
                     .takes = real,
                     .doc = "The radius in metres, if no property is named.",
                     .fallback = Value(no_radius)}},
        .apply = geojson_to_point},
       {.name = "geoJsonToPolygon",
        .doc = "Reads each line as a Feature or a FeatureCollection, and makes a Polygon of each polygon, those of a "
               "MultiPolygon too. Its attributes are the properties of the POLYGON list, or all, undeclared.",
        .takes = {RecordType::plain_text},
        .apply = geojson_to_polygon},
       {.name = "geoJsonToRoadMap",
        .doc = "Covers each line feature that has a name, a width and a wanted type with overlapping Polygons: a disc "
               "at each node, and a band between nodes. They have the properties of the POLYGON list, or all.",
        .use = Operation::Use::alter,
        .takes = {RecordType::plain_text},
        .options =
            {{.name = "name_prop", .doc = "The property of a road's name.", .mandatory = true},
             {.name = "type_prop", .doc = "The property of a road's type.", .mandatory = true},
             {.name = "width_prop", .doc = "The property of a road's width, such as its lanes.", .mandatory = true},
             {.name = "road_types",
              .takes = list,
              .doc = "The types that are wanted.",
              .fallback = Value("primary,secondary,tertiary")},
             {.name = "type_multiplier_",
              .takes = real,
              .doc = "The metres in a unit of width, for a type. Each type that occurs needs one.",
              .prefix = true}},
        .apply = geojson_to_road_map},
       {.name = "pointToGeoJson",
        .doc = "Writes each Point as a Feature on one line, with the VALUE list or the declared names as properties. "
               "The list may also name `_center_lat`, `_center_lon` and `_radius`.",
        .takes = {RecordType::point},
        .apply = point_to_geojson},
       {.name = "polygonToGeoJson",
        .doc = "Writes each Polygon as a Feature on one line, with the VALUE list or the declared names as properties.",
        .takes = {RecordType::polygon},
        .apply = [](Stream& stream, const Call& call) { write_lines(stream, call, {}); }}});
}

}  // namespace galley
