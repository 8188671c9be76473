#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/flat_output.h"
#include "connectors/text_sink.h"
#include "data/value_text.h"
#include "formats/geojson.h"
#include "formats/geojson_reader.h"
#include "formats/typed_lines.h"

namespace galley {
namespace {

using Form = Geometry::Form;
using Id = SqlType::Id;

/// Twice the planar area, positive if the ring runs counter-clockwise.
double signed_area(const Positions& ring) {
  const bool crosses = crosses_antimeridian(ring, ring.size());
  const auto x = [&](std::size_t at) { return crosses ? unwrapped(ring[at].longitude) : ring[at].longitude; };
  double sum = 0;
  for (std::size_t at = 1; at + 1 < ring.size(); ++at) {
    sum += (x(at) - x(0)) * (ring[at + 1].latitude - ring[at - 1].latitude);
  }
  return sum;
}

/// Gives the geometry the form that RFC 7946 asks for, and covers the same places. False if it is empty.
bool conform(Geometry& geometry) {
  std::erase_if(geometry.paths, [](const Positions& path) { return path.empty(); });
  for (Positions& path : geometry.paths) {
    for (const Position position : path) {
      if (can_be_degrees(position)) continue;
      throw Error(Code::data, "GeoJSON cannot hold the longitude {} with the latitude {}",
                  number_text(position.longitude), number_text(position.latitude));
    }
    const bool is_ring = geometry.form == Form::polygon;
    if (is_ring && path.front() != path.back()) path.push_back(path.front());
    const std::size_t least = is_ring ? 4 : geometry.form == Form::line ? 2 : 1;
    if (path.size() < least) path.resize(least, Position(path.back()));
    const bool is_hole = &path != geometry.paths.data();
    if (is_ring && (is_hole ? signed_area(path) > 0 : signed_area(path) < 0)) std::ranges::reverse(path);
  }
  std::vector<Geometry> parts;
  for (Geometry& part : geometry.parts) {
    if (conform(part)) parts.push_back(std::move(part));
  }
  geometry.parts = std::move(parts);
  return !geometry.paths.empty() || !geometry.parts.empty();
}

/// Which column is what.
struct FeatureLayout {
  struct Property {
    std::size_t column;
    /// In quotes, with its colon.
    std::string key;
    /// Not set for a value that is written as TDL's.
    SqlType type;
  };

  std::size_t geometry = 0;
  /// Whether an empty point is one whose coordinates are NaN.
  bool is_of_points = false;
  std::vector<Property> properties;
};

std::size_t geometry_column(const SinkHandle& handle) {
  const std::vector<Field>& columns = handle.columns;
  if (is_spatial(handle.type)) return columns.size() - 1;
  const auto is_geometry = [](const Field& field) { return field.type.sql && field.type.sql.is(Id::geometry); };
  auto found = std::ranges::find_if(
      columns, [&](const Field& field) { return is_geometry(field) && equal_ignoring_case(field.name, "geometry"); });
  if (found == columns.end()) found = std::ranges::find_if(columns, is_geometry);
  if (found != columns.end()) return found - columns.begin();
  throw Error(Code::script, "GeoJSON needs a geometry, but no column is a GEOMETRY")
      .hint("make one with st_point in SQL, or with columnarToPoint in TDL");
}

FeatureLayout layout_of(const SinkHandle& handle) {
  FeatureLayout layout{.geometry = geometry_column(handle), .is_of_points = handle.type == RecordType::point};
  std::unordered_set<std::string_view> names;
  for (std::size_t column = 0; column < handle.columns.size(); ++column) {
    const auto& [name, type] = handle.columns[column];
    if (column == layout.geometry || !names.insert(name).second) continue;
    std::string key;
    append_json(key, Value::borrowing(name));
    // SQL's writer would replace invalid bytes without a word.
    layout.properties.push_back({column, key + ':', type.sql && type.sql.is(Id::string) ? SqlType() : type.sql});
  }
  return layout;
}

class FeatureLines final : public LineBuffer {
 public:
  /// Without a `separator`, each feature ends a line.
  FeatureLines(std::shared_ptr<const FeatureLayout> layout, std::string separator)
      : layout_(std::move(layout)), separator_(std::move(separator)) {}

  void add(const Batch& batch) override {
    const std::size_t start = text_.size();
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (!text_.empty()) text_ += separator_;
      try {
        add_properties(batch, row);
        add_geometry(batch.columns[layout_->geometry].borrow(row));
      } catch (Error& error) {
        error.in(batch.place_of(row)).note("in the feature " + shown(text().substr(text_.rfind('\n') + 1)));
        throw;
      }
      if (separator_.empty()) text_ += '\n';
    }
    make_well_formed(text_, start);
  }

  std::string_view text() const override { return text_; }
  std::size_t capacity() const override { return text_.capacity(); }
  void clear() override { std::string().swap(text_); }

 private:
  void add_properties(const Batch& batch, std::size_t row) {
    text_ += R"({"type":"Feature","properties":{)";
    for (const auto& [column, key, type] : layout_->properties) {
      if (column != layout_->properties.front().column) text_ += ',';
      text_ += key;
      const Value value = batch.columns[column].borrow(row);
      type ? append_json_for_files(text_, value, type) : append_json(text_, value);
    }
    text_ += '}';
  }

  void add_geometry(const Value& wkb) {
    text_ += R"(,"geometry":)";
    if (wkb.is_null()) {
      text_ += "null}";
      return;
    }
    Geometry geometry =
        layout_->is_of_points ? Geometry::point(position_in(wkb.as_string())) : parse_wkb(wkb.as_string());
    if (conform(geometry) || geometry.form != Form::polygon) {
      append_geojson(text_, geometry);
    } else {
      text_ += R"({"type":"Polygon","coordinates":[]})";
    }
    text_ += '}';
  }

  std::shared_ptr<const FeatureLayout> layout_;
  std::string separator_;
  std::string text_;
};

bool names_geojson_sequence(std::string_view path) {
  path.remove_suffix(suffix_of(codec_of_file(path)).size());
  const std::string_view extension = path.substr(path.rfind('.') + 1);
  return equal_ignoring_case(extension, "geojsonl") || equal_ignoring_case(extension, "geojsons");
}

std::unique_ptr<const Sink> open_geojson(const SinkHandle& handle) {
  // SQL's one file has the form that its name promises.
  const bool is_sequence = handle.data_set.empty() && names_geojson_sequence(handle.path);
  TextParts parts{.extension = ".geojson", .codec = codec_of(handle.options), .separator = is_sequence ? "" : ",\n"};
  if (!is_sequence) {
    parts.header = "{\"type\":\"FeatureCollection\",\"features\":[\n";
    parts.footer = "\n]}\n";
  }
  parts.make_lines = [layout = std::make_shared<const FeatureLayout>(layout_of(handle)), between = parts.separator] {
    return std::make_unique<FeatureLines>(layout, between);
  };
  return text_sink(handle, std::move(parts));
}

}  // namespace

void add_geojson_output(Registry& registry) {
  registry.add(OutputAdapter{
      .name = "geojson",
      .doc = "Writes a GeoJSON FeatureCollection for each partition, with the listed or the declared attributes as "
             "properties. Columnar records need a GEOMETRY column.",
      .takes = {RecordType::point, RecordType::polygon, RecordType::track, RecordType::columnar},
      .options = with_output_options({}),
      .open = open_geojson,
      .values = OutputAdapter::Values::of_both,
  });
}

}  // namespace galley
