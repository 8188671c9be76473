#include "formats/geojson_reader.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "data/value_text.h"

namespace galley {
namespace {

using Form = Geometry::Form;
using Next = JsonCursor::Next;

[[noreturn]] void refuse(std::string_view expected, std::string_view found) {
  throw Error(Code::data, "this is not GeoJSON: expected {}, found {}", expected, found);
}

void expect(JsonCursor& cursor, Next next, std::string_view what) {
  if (cursor.next() != next) [[unlikely]]
    refuse(what, shown(JsonCursor(cursor).take_value()));
}

bool take_null(JsonCursor& cursor) { return cursor.next() == Next::null && !cursor.take_value().empty(); }

/// Of the object that comes next, wherever among its members it stands.
std::string_view type_of(JsonCursor& cursor, std::string_view what) {
  expect(cursor, Next::object, what);
  const std::optional<std::string_view> type = cursor.peek_string("type");
  if (!type) refuse(what, "an object without a \"type\"");
  return *type;
}

std::optional<Form> form_named(std::string_view type) {
  for (auto code = std::to_underlying(Form::point); code <= std::to_underlying(Form::collection); ++code) {
    if (form_name(static_cast<Form>(code)) == type) return static_cast<Form>(code);
  }
  return std::nullopt;
}

class GeometryReader {
 public:
  GeometryReader(JsonCursor& cursor, GeoJsonRules rules) : cursor_(cursor), rules_(rules) {}

  Geometry take_geometry(int depth = 0) {
    if (depth > max_geometry_depth) throw Error(Code::limit, "a geometry nests more than {} deep", max_geometry_depth);
    const std::string_view type = type_of(cursor_, "a geometry");
    const std::optional<Form> form = form_named(type);
    if (!form) refuse("a geometry", "the type " + shown(type));
    const std::string_view content = form == Form::collection ? "geometries" : "coordinates";
    std::optional<Geometry> geometry;
    cursor_.take_object([&](std::string_view key) {
      if (key == content) {
        geometry = take_content(*form, depth);
      } else if (key == "crs" && rules_.wants_degrees) {
        take_crs(cursor_);
      } else {
        cursor_.take_value();
      }
    });
    if (!geometry) throw Error(Code::data, "this is not GeoJSON: a {} has no \"{}\"", type, content);
    return *std::move(geometry);
  }

 private:
  Geometry take_content(Form form, int depth) {
    Geometry geometry{form};
    if (form == Form::point) {
      if (const std::optional<Position> position = take_position()) geometry.paths = {{*position}};
    } else if (form == Form::line) {
      if (Positions line = take_path(); !line.empty()) geometry.paths.push_back(std::move(line));
    } else if (form == Form::polygon) {
      take_rings(geometry.paths);
    } else {
      expect(cursor_, Next::array, "an array of parts");
      cursor_.take_array([&] {
        geometry.parts.push_back(form == Form::collection
                                     ? take_geometry(depth + 1)
                                     : take_content(static_cast<Form>(std::to_underlying(form) - 3), depth));
      });
    }
    return geometry;
  }

  void take_rings(std::vector<Positions>& rings) {
    expect(cursor_, Next::array, "an array of rings");
    std::size_t count = 0;
    cursor_.take_array([&] {
      Positions ring = take_path();
      ++count;
      if (ring.empty()) return;
      if (count > 1 && rings.empty()) throw Error(Code::data, "a polygon has a hole, but no outline");
      if (ring.front() != ring.back()) {
        throw Error(Code::data, "a ring is not closed: it starts at [{}, {}] and ends at [{}, {}]",
                    ring.front().longitude, ring.front().latitude, ring.back().longitude, ring.back().latitude);
      }
      if (ring.size() < 3) throw Error(Code::data, "a ring has fewer than 3 positions");
      rings.push_back(std::move(ring));
    });
  }

  Positions take_path() {
    constexpr std::size_t usual_size = 32;
    expect(cursor_, Next::array, "an array of positions");
    Positions path;
    path.reserve(usual_size);
    cursor_.take_array([&] {
      const std::optional<Position> position = take_position();
      if (!position) refuse("a position", "[]");
      path.push_back(*position);
    });
    // A geometry may have very many short paths.
    if (path.size() < usual_size / 8) path.shrink_to_fit();
    return path;
  }

  /// Nothing for `[]`.
  std::optional<Position> take_position() {
    expect(cursor_, Next::array, "a position");
    Position position;
    std::size_t count = 0;
    cursor_.take_array([&] {
      if (++count > 2) {
        cursor_.take_value();
        return;
      }
      JsonCursor before = cursor_;
      const std::optional<double> number = cursor_.take_double();
      if (!number) refuse("a coordinate", shown(before.take_value()));
      (count == 1 ? position.longitude : position.latitude) = *number;
    });
    if (count == 0) return std::nullopt;
    if (count == 1) refuse("a longitude and a latitude", "one number");
    if (rules_.wants_degrees && !can_be_degrees(position)) {
      throw Error(Code::data, "the position [{}, {}] is not a longitude and a latitude in degrees", position.longitude,
                  position.latitude)
          .hint(can_be_degrees({.longitude = position.latitude, .latitude = position.longitude})
                    ? "GeoJSON has the longitude first"
                    : "if the coordinates are projected, convert them: ogr2ogr -s_srs EPSG:… -t_srs EPSG:4326");
    }
    return position;
  }

  JsonCursor& cursor_;
  GeoJsonRules rules_;
};

Value take_tdl_value(JsonCursor& cursor);

Record take_record(JsonCursor& cursor) {
  Record members;
  cursor.take_object([&](std::string_view key) { members.put(key, take_tdl_value(cursor)); });
  return members;
}

Value take_tdl_value(JsonCursor& cursor) {
  const Next next = cursor.next();
  if (next == Next::string) return Value(cursor.take_string());
  if (next == Next::object) return Value::record(Value::Tag::map, take_record(cursor));
  if (next == Next::array) {
    std::vector<Value> items;
    cursor.take_array([&] { items.push_back(take_tdl_value(cursor)); });
    return Value::array(std::move(items));
  }
  const std::string_view text = cursor.take_value();
  if (next == Next::null) return {};
  if (text == "true" || text == "false") return Value(text == "true");
  if (text.find_first_not_of("-0123456789") != std::string_view::npos) return Value(parse_double(text).value_or(NAN));
  // Beyond 64 bits only a text keeps the digits.
  const std::optional<std::int64_t> whole = parse_long(text);
  return whole ? Value(Number::whole(*whole)) : Value(text);
}

/// `urn:ogc:def:crs:OGC:1.3:CRS84`, `EPSG:4326` or `4326`, and the same with heights.
bool names_wgs84(std::string_view name) {
  static constexpr auto codes = std::to_array<std::string_view>({"CRS84", "CRS84h", "84", "WGS84", "4326", "4979"});
  const std::string_view code = name.substr(name.find_last_of(":/#") + 1);
  return std::ranges::any_of(codes, [&](std::string_view known) { return equal_ignoring_case(code, known); });
}

}  // namespace

Geometry take_geometry(JsonCursor& cursor, GeoJsonRules rules) { return GeometryReader(cursor, rules).take_geometry(); }

FeatureText take_feature(JsonCursor& cursor, GeoJsonRules rules) {
  if (const std::string_view type = type_of(cursor, "a Feature"); type != "Feature") {
    refuse("a Feature", "the type " + shown(type));
  }
  FeatureText feature{.offset = cursor.offset()};
  cursor.take_object([&](std::string_view key) {
    if (take_null(cursor)) return;
    if (key == "geometry" && rules.wants_geometry) {
      feature.geometry = take_geometry(cursor, rules);
    } else if (key == "properties") {
      if (cursor.next() == Next::object) {
        feature.properties = cursor.take_value();
      } else if (const std::string_view other = cursor.take_value(); other != "[]") {  // PHP's empty object.
        refuse("an object of properties", shown(other));
      }
    } else if (key == "id") {
      feature.id = cursor.take_value();
    } else if (key == "crs" && rules.wants_degrees) {
      take_crs(cursor);
    } else {
      cursor.take_value();
    }
  });
  return feature;
}

void take_features(JsonCursor& cursor, GeoJsonRules rules, const std::function<void(FeatureText&)>& take) {
  constexpr std::string_view document = "a Feature or a FeatureCollection";
  const auto take_one = [&] {
    FeatureText feature = take_feature(cursor, rules);
    take(feature);
  };
  const std::string_view type = type_of(cursor, document);
  if (type == "Feature") return take_one();
  if (form_named(type)) {
    FeatureText feature{.offset = cursor.offset()};
    if (rules.takes_bare_geometry && rules.wants_geometry) {
      feature.geometry = take_geometry(cursor, rules);
    } else {
      cursor.take_value();
    }
    if (rules.takes_bare_geometry) take(feature);
    return;
  }
  if (type != "FeatureCollection") refuse(document, "the type " + shown(type));
  bool has_features = false;
  cursor.take_object([&](std::string_view key) {
    if (key == "features") {
      has_features = true;
      expect(cursor, Next::array, "an array of features");
      cursor.take_array(take_one);
    } else if (key == "crs" && rules.wants_degrees) {
      take_crs(cursor);
    } else {
      cursor.take_value();
    }
  });
  if (!has_features) throw Error(Code::data, "this is not GeoJSON: a FeatureCollection has no \"features\"");
}

void take_crs(JsonCursor& cursor) {
  const Value crs = take_tdl_value(cursor);
  if (crs.is_null()) return;
  const auto member = [](const Value* object, std::string_view name) {
    return object && object->has_members() ? object->members().find(name) : nullptr;
  };
  const Value* const properties = member(&crs, "properties");
  std::string name = text_of(crs);
  for (const std::string_view key : {"href", "urn", "code", "name"}) {
    if (const Value* const found = member(properties, key)) name = text_of(*found);
  }
  if (names_wgs84(name)) return;
  throw Error(Code::data, "the crs is {}, but only longitude and latitude on WGS 84 can be read", shown(name))
      .hint("convert the file: ogr2ogr -t_srs EPSG:4326 new.geojson old.geojson");
}

bool can_be_degrees(Position position) {
  constexpr double slack = 1e-6;
  return std::abs(position.longitude) <= 360 + slack && std::abs(position.latitude) <= 90 + slack;
}

Record read_properties(std::string_view json) {
  TextArena arena;
  JsonCursor cursor(json, arena);
  return cursor.at_end() ? Record() : take_record(cursor);
}

void read_properties(std::string_view json, std::span<const std::string> names, std::span<Value> values) {
  std::ranges::fill(values, Value());
  if (json.empty() || names.empty()) return;
  TextArena arena;
  JsonCursor cursor(json, arena);
  cursor.take_object([&](std::string_view key) {
    if (const auto name = std::ranges::find(names, key); name != names.end()) {
      values[name - names.begin()] = take_tdl_value(cursor);
    } else {
      cursor.take_value();
    }
  });
}

}  // namespace galley
