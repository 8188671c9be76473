#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/postgres_connection.h"
#include "connectors/postgres_types.h"

// What a PostgreSQL server knows of a table.
namespace galley {

struct PostgresColumn {
  std::string name;
  /// As the server spells it.
  std::string type_name;
  PostgresType type;
  bool is_never_null = false;
  bool is_generated = false;
  /// Whether its collation has texts equal only if their bytes are, and whether it sorts them by their bytes.
  bool is_equal_by_bytes = true, is_ordered_by_bytes = true;

  // These come from the server's last ANALYZE.
  double null_share = 0;
  /// If it is negative, a share of the rows. 0 is unknown.
  double distinct = 0;
  double average_bytes = 16;
  /// Between the order of the values and that of the rows on disk.
  std::optional<double> correlation;
  /// Of numbers and times: ascending values with equally many rows between them.
  std::vector<Value> quantiles;
};

struct PostgresTable {
  /// Looks for `name` as it is spelt, and then in lower case.
  PostgresTable(PostgresConnection& connection, const std::string& name);

  bool exists() const { return !oid.empty(); }
  /// Within `begin_transaction`, and after any lock that is to keep the answer true.
  void read_columns(PostgresConnection& connection);
  void read_indexes(PostgresConnection& connection);
  /// By its exact name, or else in any letter case. It is an error if there is none.
  const PostgresColumn& column(const std::string& name) const;

  /// For messages: `the table 't' on postgresql://…`.
  std::string title;
  /// Quoted, and with its schema if it exists.
  std::string sql_name;
  std::string oid;
  /// The same for every URL that leads to this table.
  std::string identity;
  /// Whether the rows lie in pages of its own, by which the server can find them.
  bool has_page_ranges = false;
  bool can_be_locked = false;
  bool is_in_utf8 = true;
  /// Estimates, with its partitions. A view has none.
  double rows = 0, bytes = 0;

  std::vector<PostgresColumn> columns;
  /// For each B-tree, the first columns that it has in their own order.
  std::vector<std::vector<std::string>> indexes;
};

/// `characteristics` follow BEGIN. The texts of values then do not depend on how the server is set up.
void begin_transaction(PostgresConnection& connection, std::string_view characteristics);

/// It is an error if two shards are one table.
void check_distinct(std::span<const PostgresTable* const> shards);

}  // namespace galley
