#include "session/map_page.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/error.h"
#include "base/number_text.h"
#include "data/geometry.h"
#include "data/value_text.h"
#include "formats/json_document.h"
#include "map_template.h"
#include "operations/selection.h"

namespace galley {
namespace {

// What a browser still draws smoothly, for each layer.
constexpr std::size_t most_records = 10'000;
constexpr std::size_t most_bytes = std::size_t{32} << 20;
constexpr std::size_t most_attribute_bytes = 2000;

void append_list(std::string& json, const auto& items, const auto& append_item) {
  json += '[';
  for (bool is_first = true; const auto& item : items) {
    if (!std::exchange(is_first, false)) json += ',';
    append_item(item);
  }
  json += ']';
}

void append_number(std::string& json, double number) { json += std::isfinite(number) ? number_text(number) : "null"; }

/// A list of `[dimension, path...]` with a comma after each, where a path is longitudes and latitudes in turn.
void append_shapes(std::string& json, const Geometry& geometry) {
  for (const Geometry& part : geometry.parts) append_shapes(json, part);
  if (geometry.paths.empty()) return;
  json += formatted("[{}", std::to_underlying(geometry.form) - 1);
  for (const Positions& path : geometry.paths) {
    append_list(json += ',', path, [&](Position position) {
      append_number(json, position.longitude);
      append_number(json += ',', position.latitude);
    });
  }
  json += "],";
}

void append_attribute(std::string& json, const Record::Member& attribute) {
  append_json_string(json += '[', attribute.name);
  std::string text = text_of(attribute.value);
  if (text.size() > most_attribute_bytes) text.replace(most_attribute_bytes, std::string::npos, "…");
  if (attribute.value.is_null()) {
    json += ",null";
  } else {
    append_json_string(json += ',', text);
  }
  json += ']';
}

/// A plan of the geometry, the radius and the attributes.
Rel sample_of(Stream stream) {
  ExprPtr geometry;
  if (is_spatial(stream.type)) {
    geometry = stream.sql_geometry();
  } else if (stream.attributes && !stream.record) {
    const auto is_geometry = [](const Stream::Attribute& each) {
      return each.column.type.sql == SqlType::Id::geometry;
    };
    if (const auto found = std::ranges::find_if(*stream.attributes, is_geometry); found != stream.attributes->end()) {
      geometry = reference(found->column);
      stream.attributes->erase(found);
    }
  }
  if (!geometry) {
    throw Error(Code::script, "a map needs geometries, but {} is {}", stream.name, type_name(stream.type))
        .hint("columnarToPoint makes Points of a latitude and a longitude");
  }
  // One more than is shown tells whether these are all.
  keep_sample(stream, most_records + 1);
  const std::vector<Column> columns =
      stream.define({{"geometry", geometry},
                     {"radius", stream.type == RecordType::point ? stream.radius() : constant(Value(), Kind::float64)},
                     {"attributes", stream.attribute_record()}});
  return select(stream.plan, columns);
}

void append_record(std::string& json, const Batch& batch, std::size_t row) {
  json += R"({"shapes":[)";
  if (!batch.columns[0].is_null(row)) append_shapes(json, parse_wkb(batch.columns[0].cells<std::string_view>()[row]));
  if (json.back() == ',') json.pop_back();
  append_number(json += R"(],"radius":)", batch.columns[1].is_null(row) ? NAN : batch.columns[1].cells<double>()[row]);
  append_list(json += R"(,"attributes":)", batch.columns[2].cells<Value>()[row].members(),
              [&](const Record::Member& attribute) { append_attribute(json, attribute); });
  json += '}';
}

void append_layer(std::string& json, const Stream& stream, Engine& engine) {
  append_json_string(json += R"({"name":)", stream.name);
  json += R"(,"records":[)";
  const std::size_t start = json.size();
  std::size_t found = 0;
  std::size_t shown = 0;
  for (const Batch& batch : engine.collect(engine.prepare(sample_of(stream)))) {
    found += batch.rows;
    for (std::size_t row = 0; row < batch.rows && shown < most_records && json.size() - start < most_bytes; ++row) {
      if (shown++ > 0) json += ',';
      append_record(json, batch, row);
    }
  }
  json += formatted(R"(],"isSample":{}}})", shown < found);
}

}  // namespace

std::string map_page(std::span<const Stream> streams, Engine& engine) {
  std::string json;
  append_list(json, streams, [&](const Stream& stream) { append_layer(json, stream, engine); });
  // Only a `<` can end the element that holds the data.
  const auto inert = json | std::views::split('<') | std::views::join_with(std::string_view("\\u003c")) |
                     std::ranges::to<std::string>();
  constexpr std::string_view place = "LAYERS";
  return std::string(map_template).replace(map_template.find(place), place.size(), inert);
}

}  // namespace galley
