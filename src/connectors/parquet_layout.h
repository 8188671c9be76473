#pragma once

#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "connectors/parquet_geo_output.h"

namespace galley {

/// The schema of a Parquet file that is written with SQL's types.
struct ParquetLayout {
  /// Names that repeat in any letter case, in a STRUCT too, are an error.
  ParquetLayout(std::vector<SqlType::Member> columns, parquet::Compression::type compression, bool last_is_primary);

  /// For the footer: what Spark and GIS tools need beyond the schema. There is a summary for each of `geometries`.
  std::shared_ptr<const arrow::KeyValueMetadata> notes(std::span<const GeometrySummary> summaries) const;

  std::vector<SqlType::Member> columns;
  std::vector<WrittenGeometry> geometries;
  parquet::Compression::type compression;
  std::shared_ptr<parquet::schema::GroupNode> root;
};

}  // namespace galley
