#pragma once

#include "connectors/parquet_layout.h"
#include "data/batch.h"

// Columns of SQL's types as Parquet.
namespace galley {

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
