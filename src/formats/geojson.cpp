#include "formats/geojson.h"

#include <cmath>
#include <utility>

#include "base/number_text.h"
#include "data/value_text.h"
#include "formats/geojson_reader.h"

namespace galley {
namespace {

using Form = Geometry::Form;

Feature feature_of(FeatureText& text) { return {std::move(text.geometry), read_properties(text.properties)}; }

void append_array(std::string& out, const auto& items, auto append_item) {
  out += '[';
  for (bool is_first = true; const auto& item : items) {
    if (!std::exchange(is_first, false)) out += ',';
    append_item(out, item);
  }
  out += ']';
}

void append_coordinate(std::string& out, double number) {
  if (!std::isfinite(number)) return append_json(out, Value(number));
  std::array<char, number_text_room> room;
  out.append(room.data(), write_number(room.data(), number));
}

void append_position(std::string& out, Position position) {
  append_array(out, std::array{position.longitude, position.latitude}, append_coordinate);
}

void append_path(std::string& out, const Positions& path) { append_array(out, path, append_position); }

void append_coordinates(std::string& out, const Geometry& geometry) {
  if (geometry.has_parts()) {
    append_array(out, geometry.parts, append_coordinates);
  } else if (geometry.paths.empty() || geometry.paths.front().empty()) {
    out += geometry.form == Form::polygon ? "[[]]" : "[]";
  } else if (geometry.form == Form::point) {
    append_position(out, geometry.paths.front().front());
  } else if (geometry.form == Form::line) {
    append_path(out, geometry.paths.front());
  } else {
    append_array(out, geometry.paths, append_path);
  }
}

}  // namespace

Feature read_feature(std::string_view json) {
  TextArena arena;
  JsonCursor cursor(json, arena);
  FeatureText text = take_feature(cursor, {});
  cursor.expect_end();
  return feature_of(text);
}

Geometry read_geometry(std::string_view json) {
  TextArena arena;
  JsonCursor cursor(json, arena);
  Geometry geometry = take_geometry(cursor, {});
  cursor.expect_end();
  return geometry;
}

void append_geojson(std::string& out, const Geometry& geometry) {
  out.append(R"({"type":")").append(form_name(geometry.form));
  if (geometry.form == Form::collection) {
    append_array(out += R"(","geometries":)", geometry.parts, append_geojson);
  } else {
    append_coordinates(out += R"(","coordinates":)", geometry);
  }
  out += '}';
}

void append_feature(std::string& out, const Geometry& geometry, const Record& properties) {
  append_geojson(out += R"({"type":"Feature","geometry":)", geometry);
  out += R"(,"properties":{)";
  for (bool is_first = true; const auto& [name, value] : properties) {
    append_json_escaped(out += std::exchange(is_first, false) ? "\"" : ",\"", name);
    append_json(out += "\":", value);
  }
  out += "}}";
}

}  // namespace galley
