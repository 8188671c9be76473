#pragma once

#include "connectors/parquet_chunk.h"
#include "connectors/parquet_table.h"

namespace galley {

/// Reads a field of the table in one row group, a stretch of rows at a time.
class ParquetFieldReader {
 public:
  virtual ~ParquetFieldReader() = default;

  /// Moves on to a stretch that has this row, and returns its end. It decodes nothing.
  virtual std::size_t seek(std::size_t row) = 0;
  /// Does the work for the stretch that is the same whichever of its rows are read.
  virtual void load() {}
  /// Rows of the stretch. A bad value is an `Error` that knows its row in the group.
  virtual Vector read(Selection rows) = 0;
  /// Set for a flat column.
  virtual ParquetChunkReader* chunk() { return nullptr; }
};

std::unique_ptr<ParquetFieldReader> open_field(const ParquetTable::RowGroup& group,
                                               const std::shared_ptr<const File>& file, std::size_t field,
                                               SqlType type);

}  // namespace galley
