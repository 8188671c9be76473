#pragma once

#include <parquet/schema.h>

#include <bitset>

#include "data/batch.h"
#include "data/geometry.h"

namespace parquet {
class RowGroupWriter;
}

// What makes a Parquet file GeoParquet 1.1: for each GEOMETRY column one of boxes, after all others, and a note.
namespace galley {

struct WrittenGeometry {
  /// Among the table's columns.
  std::size_t place = 0;
  std::string name;
  std::string box_column;
};

/// Of the geometries in a column.
struct GeometrySummary {
  void add(const GeometrySummary& other);

  BoundingBox box;
  /// By the numbers of `Geometry::Form`.
  std::bitset<8> forms;
};

/// The primary one comes first: the last column if `last_is_primary`, else one named `geometry`, else the first.
std::vector<WrittenGeometry> geometries_among(std::span<const SqlType::Member> columns, bool last_is_primary);

parquet::schema::NodePtr box_node(const WrittenGeometry& geometry);

/// Writes the leaves of its `box_node`.
GeometrySummary write_boxes(parquet::RowGroupWriter& group, const WrittenGeometry& geometry,
                            std::span<const Batch> batches);

std::string geo_note(std::span<const WrittenGeometry> geometries, std::span<const GeometrySummary> summaries);

}  // namespace galley
