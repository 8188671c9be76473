#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "translate/type.h"

namespace galley::translate {

/// A table or a view.
struct Table {
  enum class Storage : std::uint8_t { files, iceberg, kudu };

  /// Its place among `columns`, for a name in any case.
  std::optional<std::size_t> index_of(const sql::Name& column) const;
  std::size_t data_columns() const { return columns.size() - partition_columns; }

  /// Those that it is partitioned by come last.
  std::vector<Field> columns;
  std::size_t partition_columns = 0;
  /// Whether it has more columns than these, as when it was made of `*` from a table that is not known.
  bool is_open = false;
  bool is_view = false;
  /// What a view reads, as in `Context::reads`.
  std::set<std::string> reads;

  Storage storage = Storage::files;
  /// Whether Spark may have it from a Hive metastore, and not by `CREATE TABLE ... USING`.
  bool is_in_hive = true;
  bool is_external_in_spark = false;
  /// Whether DROP TABLE leaves the files.
  bool impala_keeps_files = false;
  bool spark_keeps_files = false;
  /// Whether Spark stores the rows in another way than Impala would.
  bool has_other_format = false;
};

/// What the schema and the statements so far have told.
struct Catalog {
  /// `database.name` in lower case, for a name of one part or two.
  std::string key_of(std::span<const sql::Name> path) const;
  const Table* find(std::span<const sql::Name> path) const;
  /// The same, if all its columns are known.
  const Table* find_complete(std::span<const sql::Name> path) const;

  /// The one in use.
  std::string database = "default";
  /// Of a new table without STORED AS.
  std::string default_format = "TEXTFILE";
  std::map<std::string, Table> tables;
};

}  // namespace galley::translate
