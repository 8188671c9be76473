#pragma once

#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "data/batch.h"

// Columns of SQL's types as Parquet.
namespace galley {

struct ParquetLayout {
  /// Names that repeat in any letter case, in a STRUCT too, are an error.
  ParquetLayout(std::vector<SqlType::Member> columns, parquet::Compression::type compression);

  /// For the footer: what Spark needs beyond the schema.
  std::shared_ptr<const arrow::KeyValueMetadata> notes() const;

  std::vector<SqlType::Member> columns;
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
};

}  // namespace galley
