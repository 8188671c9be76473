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
  /// Those that it is partitioned by come last.
  std::vector<Field> columns;
  std::size_t partition_columns = 0;
  /// Whether it has more columns than these, as when it was made of `*` from a table that is not known.
  bool is_open = false;
  bool is_view = false;
  /// What a view reads, as in `Context::reads`.
  std::set<std::string> reads;
};

/// What the schema and the statements so far have told.
struct Catalog {
  /// `database.name` in lower case, for a name of one part or two.
  std::string key_of(std::span<const sql::Name> path) const;
  const Table* find(std::span<const sql::Name> path) const;

  /// The one in use.
  std::string database = "default";
  std::map<std::string, Table> tables;
};

}  // namespace galley::translate
