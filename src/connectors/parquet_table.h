#pragma once

#include <optional>

#include "connectors/parquet_file.h"

namespace galley {

/// The footers of some Parquet files, seen as one table with SQL's types.
struct ParquetTable {
  struct Column {
    /// Its place among the file's top-level fields.
    int field = absent_field;
    /// Among the file's leaves, its first.
    int leaf = 0;
    SqlType type;

    bool is_absent() const { return field == absent_field; }
  };

  struct Part final : ParquetFile {
    using ParquetFile::ParquetFile;

    /// For each of the table's fields.
    std::vector<Column> columns;
  };

  struct RowGroup {
    std::shared_ptr<const Part> part;
    int index = 0;
    /// In its file.
    std::uint64_t first_row = 0;
    std::uint64_t rows = 0;

    std::unique_ptr<parquet::ColumnChunkMetaData> chunk(int leaf) const;
    const parquet::ColumnDescriptor& descriptor(int leaf) const { return *part->footer->schema()->Column(leaf); }
    /// It is an error if the file is not the one whose footer was read.
    std::shared_ptr<const File> open_file() const;
  };

  /// With `names`, it has just these fields, each once.
  ParquetTable(const InputFiles& files, const std::optional<std::vector<std::string>>& names);

  std::vector<Field> fields;
  /// For each field, why it cannot be read, if it cannot.
  std::vector<std::optional<Error>> faults;
  /// Those that have rows.
  std::vector<RowGroup> groups;
  std::uint64_t rows = 0;
};

}  // namespace galley
