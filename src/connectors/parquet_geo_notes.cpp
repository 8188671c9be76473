#include "connectors/parquet_geo_notes.h"

#include <parquet/geospatial/statistics.h>

#include <algorithm>
#include <cmath>

#include "connectors/parquet_types.h"
#include "data/recipes.h"
#include "data/value_text.h"
#include "formats/json.h"

namespace galley {
namespace {

using Form = Geometry::Form;

std::string_view text_in(const Value& value) { return value.is_string() ? value.as_string() : ""; }

bool is_wgs84_code(std::string_view code) {
  constexpr std::array codes{"OGC:CRS84", "OGC:CRS84h", "EPSG:4326", "EPSG:4979", "srid:4326"};
  return std::ranges::any_of(codes, [&](std::string_view known) { return equal_ignoring_case(code, known); });
}

/// Of PROJJSON, a code or WKT. Empty for longitude and latitude on WGS 84.
std::string foreign_crs(const Value& crs) {
  if (!crs.has_members()) {
    const std::string text = text_of(crs);
    const bool is_wgs84 =
        is_wgs84_code(text) || text.starts_with("GEOGCRS[\"WGS 84") || text.starts_with("GEOGCS[\"WGS 84");
    return is_wgs84 ? "" : shown(text);
  }
  const std::string_view name = text_in(member_of(crs, "name"));
  const Value& id = member_of(crs, "id");
  if (id.is_null()) return name == "WGS 84" || name == "WGS 84 (CRS84)" ? "" : shown(name);
  const std::string code = text_of(member_of(id, "authority")) + ':' + text_of(member_of(id, "code"));
  return is_wgs84_code(code) ? "" : shown(formatted("{} ({})", code, name));
}

void check_crs(GeoColumn& column, const Value& crs) {
  const std::string foreign = foreign_crs(crs);
  if (!foreign.empty()) column.obstacle = formatted("its CRS is {}, and not WGS 84", foreign);
}

/// Such as `MultiPolygon Z`.
void read_forms(GeoColumn& column, const Value& names) {
  for (const Value& item : elements_of(names)) {
    const std::string_view name = text_in(item);
    column.has_heights |= name.contains(' ');
    Form form = Form::collection;
    for (int code = 1; code < std::to_underlying(Form::collection); ++code) {
      if (form_name(static_cast<Form>(code)) == name.substr(0, name.find(' '))) form = static_cast<Form>(code);
    }
    column.forms.push_back(form);
  }
}

/// The least of each dimension, and then the greatest.
std::optional<BoundingBox> box_in(const Value& list) {
  const std::span<const Value> edges = elements_of(list);
  if (edges.size() < 4 || edges.size() % 2 != 0 || !std::ranges::all_of(edges, &Value::is_number)) return std::nullopt;
  const auto edge = [&](std::size_t place) { return edges[place].as_number().to_double(); };
  BoundingBox box{edge(0), edge(1), edge(edges.size() / 2), edge(edges.size() / 2 + 1)};
  if (box.west > box.east) box = {-180, box.south, 180, box.north};
  return box.is_empty() ? std::nullopt : std::optional(box);
}

std::optional<std::array<int, 4>> leaves_at(const ParquetFile& file, const std::array<std::string, 4>& paths) {
  std::array<int, 4> leaves{};
  std::ranges::transform(paths, leaves.begin(),
                         [&](const std::string& path) { return file.footer->schema()->ColumnIndex(path); });
  return std::ranges::min(leaves) < 0 ? std::nullopt : std::optional(leaves);
}

void read_covering(GeoColumn& column, const Value& covering, const ParquetFile& file) {
  std::array<std::string, 4> paths;
  for (std::size_t edge = 0; edge < paths.size(); ++edge) {
    const std::span<const Value> path = elements_of(member_of(covering, box_fields[edge]));
    if (path.size() != 2) return;
    paths[edge] = text_of(path[0]) + '.' + text_of(path[1]);
  }
  column.box_leaves = leaves_at(file, paths);
  if (column.box_leaves) column.box_column = text_of(elements_of(member_of(covering, box_fields[0]))[0]);
  column.box_column_is_added = file.note(added_boxes_key).has_value();
}

bool passes_a_pole(const GeoColumn& column) {
  constexpr double beyond_rounding = 91;
  return column.box && std::max(-column.box->south, column.box->north) > beyond_rounding;
}

GeoColumn noted_column(const std::string& name, const Value& note, const ParquetFile& file) {
  GeoColumn column{.name = name, .box = box_in(member_of(note, "bbox"))};
  read_forms(column, member_of(note, "geometry_types"));
  read_covering(column, member_of(member_of(note, "covering"), "bbox"), file);

  const std::string_view encoding = text_in(member_of(note, "encoding"));
  column.is_point_group = encoding == "point";
  if (column.is_point_group) {
    column.forms = {Form::point};
    column.box_leaves = leaves_at(file, {name + ".x", name + ".y", name + ".x", name + ".y"});
  } else if (encoding != "WKB") {
    column.obstacle = formatted("its encoding is {}, and neither WKB nor point", shown(encoding));
  }
  const auto has_edges = [](Form form) { return form != Form::point && form != Form::multi_point; };
  const std::string_view edges = text_in(member_of(note, "edges"));
  if (!edges.empty() && edges != "planar" && (column.forms.empty() || std::ranges::any_of(column.forms, has_edges))) {
    column.obstacle = formatted("its edges are {}, and not straight in longitude and latitude", shown(edges));
  }

  // A CRS that is null is unknown, and is mostly just one that nobody has set.
  if (const Value& crs = member_of(note, "crs"); !crs.is_null()) {
    check_crs(column, crs);
  } else if (note.members().find("crs") && passes_a_pole(column)) {
    column.obstacle = "its CRS is unknown, and its coordinates are not degrees of WGS 84";
  }
  return column;
}

/// The statistics number them as WKB does.
void read_forms_of_groups(GeoColumn& column, const ParquetFile& file) {
  constexpr int dimensions_step = 1000;
  const int leaf = file.footer->schema()->ColumnIndex(column.name);
  for (int group = 0; leaf >= 0 && group < file.footer->num_row_groups(); ++group) {
    const auto statistics = file.footer->RowGroup(group)->ColumnChunk(leaf)->geo_statistics();
    if (!statistics) continue;
    for (const int code : statistics->geometry_types().value_or(std::vector<std::int32_t>())) {
      column.has_heights |= code >= dimensions_step;
      const auto form =
          static_cast<Form>(std::clamp<int>(code % dimensions_step, 1, std::to_underlying(Form::collection)));
      if (!std::ranges::contains(column.forms, form)) column.forms.push_back(form);
    }
  }
}

GeoColumn typed_column(const std::string& name, const parquet::LogicalType& type, const ParquetFile& file) {
  GeoColumn column{.name = name};
  if (type.is_geography()) {
    column.obstacle = "it is a GEOGRAPHY, whose edges are not straight in longitude and latitude";
    return column;
  }
  reading_parquet(file.file->path(), [&] { read_forms_of_groups(column, file); });
  std::string crs = static_cast<const parquet::GeometryLogicalType&>(type).crs();
  constexpr std::string_view in_note = "projjson:";
  if (crs.starts_with(in_note)) crs = file.note(crs.substr(in_note.size())).value_or(crs);
  if (!crs.empty())
    check_crs(column, crs.starts_with('{') ? parse_structured(crs) : Value(std::string_view(from_utf8_lossy(crs))));
  return column;
}

std::vector<GeoColumn> geo_columns_of(const ParquetFile& file) try {
  const Value geo = parse_structured(file.note(geo_key).value_or("{}"));
  const std::vector<std::string> names = file.column_names();
  std::vector<GeoColumn> columns;
  for (int place = 0; place < std::ssize(names); ++place) {
    const parquet::LogicalType& type = *file.root().field(place)->logical_type();
    if (const Value& note = member_of(member_of(geo, "columns"), names[place]); note.has_members()) {
      columns.push_back(noted_column(names[place], note, file));
    } else if (type.is_geometry() || type.is_geography()) {
      columns.push_back(typed_column(names[place], type, file));
    }
  }
  const auto primary = std::ranges::find(columns, text_in(member_of(geo, "primary_column")), &GeoColumn::name);
  if (!columns.empty()) (primary == columns.end() ? columns.front() : *primary).is_primary = true;
  return columns;
} catch (const Error& error) {
  throw Error(Code::data, "the GeoParquet metadata of {} is damaged: {}", file.file->path(), error.what());
}

bool is_point_group(SqlType type) {
  return type.is(SqlType::Id::structure) && std::ranges::all_of(std::array{"x", "y"}, [&](std::string_view name) {
           const auto place = find_member(type.members(), name);
           return place && type.members()[*place].type.is_floating();
         });
}

void warn_of_dropped_heights(Console& console, const std::string& column) {
  console.warn(formatted("the heights and measures in the column {} are dropped", shown(column)));
}

}  // namespace

void GeometryFinder::begin(const ParquetFile& file) {
  columns_.clear();
  try {
    columns_ = geo_columns_of(file);
  } catch (const Error& error) {
    if (is_geoparquet_) throw;
    console_.warn(error.what());
  }
  const auto primary = std::ranges::find_if(columns_, &GeoColumn::is_primary);
  if (primary != columns_.end() && !primary_) primary_ = primary->name;
  // Else the rows of this file would seem to have no geometry.
  if (is_geoparquet_ && file.footer->num_rows() > 0 &&
      (!primary_ || !std::ranges::contains(columns_, *primary_, &GeoColumn::name))) {
    throw Error(Code::data, "{} has no column {}of geometries", file.file->path(),
                primary_ ? shown(*primary_) + ' ' : "")
        .hint("it needs GeoParquet's metadata; in SQL, st_geomfromwkb reads a plain column of WKB");
  }
}

std::shared_ptr<const GeoColumn> GeometryFinder::geometry(const std::string& name, SqlType stored) const {
  const auto column = std::ranges::find(columns_, name, &GeoColumn::name);
  if (column == columns_.end()) return nullptr;
  std::string obstacle = column->obstacle;
  if (obstacle.empty() && !(column->is_point_group ? is_point_group(stored) : stored.is(SqlType::Id::binary))) {
    obstacle = formatted("its encoding does not fit its type {}", stored.name());
  }
  if (is_geoparquet_) {
    if (!obstacle.empty()) throw Error(Code::data, "{}", obstacle);

  } else if (obstacle.empty() && (column->has_heights || column->is_point_group)) {
    obstacle = formatted("it has {}; the adapter geoparquet makes it one",
                         column->has_heights ? "heights or measures" : "GeoArrow's encoding");
  }
  if (obstacle.empty()) {
    const auto read = std::make_shared<GeoColumn>(*column);
    read->warn_of_heights = portable<void()>(warn_of_dropped_heights, console_, name);
    if (read->has_heights) read->warn_of_heights();
    if (passes_a_pole(*read)) {
      console_.warn(formatted(
          "the Parquet column {} has latitudes beyond 90; its longitudes and latitudes may be swapped", shown(name)));
    }
    return read;
  }
  console_.warn(formatted("the Parquet column {} is read as {} and not as a GEOMETRY, because {}", shown(name),
                          stored.name(), obstacle));
  return nullptr;
}

bool GeometryFinder::hides(const std::string& name) const {
  return std::ranges::any_of(columns_, [&](const GeoColumn& column) {
    return column.box_leaves && column.box_column == name && (is_geoparquet_ || column.box_column_is_added);
  });
}

}  // namespace galley
