#pragma once

#include <string>
#include <vector>

#include "connectors/postgres_catalog.h"
#include "spi/source.h"

// The SQL that a PostgreSQL server is sent. It means what the same would mean in Galley.
namespace galley {

/// An expression on the server whose binary form is that of an SQL type.
struct PostgresTerm {
  /// The column, read as the type. It is an error if that cannot be done exactly.
  static PostgresTerm of(const PostgresTable& table, const PostgresColumn& column, SqlType type);

  /// For messages.
  std::string name;
  std::string sql;
  SqlType type;
  /// Whether its STRINGs are `uuid`s.
  bool is_uuid = false;
  /// Whether it is the column as it stands, with our equality, and with our order. Then its index is of use.
  bool has_our_equality = false, has_our_order = false;
  bool is_in_utf8 = true;
  bool is_never_null = false;

  /// Something that the server sorts as we sort the term.
  std::string in_our_order() const;
  /// The same values, which the server groups as we do.
  PostgresTerm as_key() const;
  /// True if the term has one of the values, and else false or NULL. Unless `is_sent_whole`, it is true for more.
  std::string condition(const ValueSet& values) const;
};

bool is_sent_whole(const ValueSet& values, SqlType type);

/// Whether `postgres_total` can compute it, for a field of this type.
bool can_total(const PartialAggregation::Total& total, SqlType field);
/// `field` is null for a count of rows.
PostgresTerm postgres_total(const PartialAggregation::Total& total, const PostgresTerm* field);

struct PostgresSelect {
  std::vector<PostgresTerm> terms;
  std::string table;
  std::vector<std::string> conditions;
  std::vector<std::string> groups;
  std::vector<std::string> order;
  std::optional<std::uint64_t> limit;

  /// With a further condition.
  PostgresSelect where(std::string condition) const;
  std::string text() const;
};

}  // namespace galley
