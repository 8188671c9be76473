#pragma once

#include <optional>
#include <set>

#include "base/console.h"
#include "connectors/parquet_file.h"
#include "connectors/parquet_geo_notes.h"

namespace galley {

/// The footers of some Parquet files, seen as one table with SQL's types.
struct ParquetTable {
  struct Column {
    /// Its place among the file's top-level fields.
    int field = absent_field;
    /// Among the file's leaves, its first.
    int leaf = 0;
    /// As it is stored, so never GEOMETRY.
    SqlType type;
    /// Set if it is read as a GEOMETRY.
    std::shared_ptr<const GeoColumn> geo;

    bool is_absent() const { return field == absent_field; }
  };

  struct Part final : ParquetFile {
    using ParquetFile::ParquetFile;

    /// For each of the table's fields.
    std::vector<Column> columns;
  };

  struct RowGroup {
    /// In a task, null for one that the driver has ruled out.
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

  struct Wanted {
    /// Just these fields, each once.
    std::optional<std::vector<std::string>> names;
    /// Whether the files are said to be GeoParquet. Otherwise a column is a GEOMETRY only if that loses nothing.
    bool is_geoparquet = false;
    /// Whether the primary geometry must be there. It is the last field if `names` lacks it.
    bool needs_geometry = false;
    /// If there are any, `names` are among them. A file need not have them, but its types must widen to theirs.
    std::vector<Field> settled;
  };

  ParquetTable() = default;
  ParquetTable(const InputFiles& files, const Wanted& wanted, Console& console);

  std::vector<Field> fields;
  /// The columns that the files have and do not hide, each with the path of the first file that has it.
  std::vector<std::pair<std::string, std::string>> stored;
  /// For each field, why it cannot be read, if it cannot.
  std::vector<std::optional<Error>> faults;
  /// Those that have rows.
  std::vector<RowGroup> groups;
  std::uint64_t rows = 0;
  /// The field of the primary geometry, if that was needed.
  std::optional<std::size_t> geometry;
  /// Those that the files declare for it.
  std::set<Geometry::Form> forms;
};

}  // namespace galley
