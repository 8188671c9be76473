#pragma once

#include <memory>

#include "data/vector.h"
#include "spi/source.h"

namespace parquet {
class RowGroupReader;
}

namespace galley {

/// Decodes one top-level field of a Parquet row group.
class ParquetColumn {
 public:
  virtual ~ParquetColumn() = default;

  /// The next rows. A bad value is an `Error` that knows its row; a damaged file may be one of Arrow's exceptions.
  virtual Vector read(std::size_t rows) = 0;
};

/// Strings for Columnar records, with nested values as JSON, and values of any type for Structured ones.
std::unique_ptr<ParquetColumn> open_parquet_column(parquet::RowGroupReader& group, int field, RecordType type);

}  // namespace galley
