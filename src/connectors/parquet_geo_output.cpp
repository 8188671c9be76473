#include "connectors/parquet_geo_output.h"

#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "connectors/parquet_geo_notes.h"
#include "connectors/parquet_types.h"
#include "data/value_text.h"
#include "formats/json_document.h"

namespace galley {
namespace {

constexpr std::array edges{&BoundingBox::west, &BoundingBox::south, &BoundingBox::east, &BoundingBox::north};

void append_item(std::string& list, std::string_view item) { list.append(list.empty() ? "" : ",").append(item); }

std::string column_note(const WrittenGeometry& geometry, const GeometrySummary& summary) {
  std::string forms;
  for (std::size_t form = 1; form < summary.forms.size(); ++form) {
    if (summary.forms[form]) append_item(forms, json_string(form_name(static_cast<Geometry::Form>(form))));
  }
  std::string covering;
  for (const std::string_view field : box_fields)
    append_item(covering, formatted(R"("{0}":[{1},"{0}"])", field, json_string(geometry.box_column)));
  // Without a CRS it is longitude and latitude on WGS 84.
  std::string note =
      formatted(R"("encoding":"WKB","geometry_types":[{}],"covering":{{"bbox":{{{}}}}})", forms, covering);
  const BoundingBox& box = summary.box;
  if (std::ranges::all_of(edges, [&](auto edge) { return std::isfinite(box.*edge); }))
    note += formatted(R"(,"bbox":[{},{},{},{}])", box.west, box.south, box.east, box.north);
  return formatted("{}:{{{}}}", json_string(geometry.name), note);
}

}  // namespace

void GeometrySummary::add(const GeometrySummary& other) {
  box.add(other.box);
  forms |= other.forms;
}

std::vector<WrittenGeometry> geometries_among(std::span<const SqlType::Member> columns, bool last_is_primary) {
  std::vector<WrittenGeometry> geometries;
  for (std::size_t place = 0; place < columns.size(); ++place) {
    if (!columns[place].type.is(SqlType::Id::geometry)) continue;
    const bool is_primary = last_is_primary ? place + 1 == columns.size() : columns[place].name == "geometry";
    geometries.insert(is_primary ? geometries.begin() : geometries.end(), {place, columns[place].name});
  }
  std::vector<SqlType::Member> taken(std::from_range, columns);
  for (WrittenGeometry& geometry : geometries) {
    geometry.box_column = find_member(taken, "bbox") ? geometry.name + "_bbox" : "bbox";
    while (find_member(taken, geometry.box_column)) geometry.box_column += '_';
    taken.push_back({geometry.box_column});
  }
  return geometries;
}

parquet::schema::NodePtr box_node(const WrittenGeometry& geometry) {
  parquet::schema::NodeVector fields;
  for (const std::string_view field : box_fields) {
    fields.push_back(
        parquet::schema::PrimitiveNode::Make(std::string(field), parquet::Repetition::REQUIRED, parquet::Type::DOUBLE));
  }
  return parquet::schema::GroupNode::Make(geometry.box_column, parquet::Repetition::OPTIONAL, fields);
}

GeometrySummary write_boxes(parquet::RowGroupWriter& group, const WrittenGeometry& geometry,
                            std::span<const Batch> batches) {
  GeometrySummary summary;
  std::vector<std::int16_t> definitions;
  std::array<std::vector<double>, edges.size()> leaves;
  for (const Batch& batch : batches) {
    const Vector& column = batch.columns[geometry.place];
    for (std::size_t row = 0; row < batch.rows; ++row) {
      definitions.push_back(column.is_null(row) ? 0 : 1);
      if (column.is_null(row)) continue;
      const std::string_view wkb = column.cells<std::string_view>()[row];
      const BoundingBox box = box_of(wkb);
      summary.box.add(box);
      summary.forms.set(std::to_underlying(form_of(wkb)));
      // An empty box runs from infinity to minus infinity, which no filter finds and which widens no bound.
      for (std::size_t i = 0; i < edges.size(); ++i) leaves[i].push_back(box.*edges[i]);
    }
  }
  for (const std::vector<double>& values : leaves) {
    static_cast<parquet::DoubleWriter*>(group.NextColumn())
        ->WriteBatch(std::ssize(definitions), definitions.data(), nullptr, values.data());
  }
  return summary;
}

std::string geo_note(std::span<const WrittenGeometry> geometries, std::span<const GeometrySummary> summaries) {
  std::string columns;
  for (const auto& [geometry, summary] : std::views::zip(geometries, summaries))
    append_item(columns, column_note(geometry, summary));
  return formatted(R"({{"version":"1.1.0","primary_column":{},"columns":{{{}}}}})",
                   json_string(geometries.front().name), columns);
}

}  // namespace galley
