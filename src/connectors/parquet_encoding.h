#pragma once

#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "connectors/parquet_geo_output.h"
#include "data/batch.h"

// Columns of SQL's types as Parquet.
namespace galley {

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

/// A file of one row group, in memory. So any thread can encode it, without knowing where it will go.
struct EncodedRowGroup {
  EncodedRowGroup(const ParquetLayout& layout, std::span<const Batch> batches);

  /// Writes the pages, and describes them at their new place.
  void append_to(arrow::io::OutputStream& out, parquet::FileMetaDataBuilder& metadata) const;

  std::shared_ptr<arrow::Buffer> file;
  std::shared_ptr<parquet::FileMetaData> footer;
  std::vector<GeometrySummary> summaries;
};

}  // namespace galley
