#pragma once

#include <vector>

#include "connectors/postgres_relation.h"

// Cutting the query of one shard into several, which together give the same rows.
namespace galley {

struct PostgresPieces {
  std::vector<PostgresSelect> queries;
  /// Whether they are worth a connection each. Otherwise they are sent one after the other.
  bool are_splits = false;
};

/// What a query that is to be cut is about.
struct PostgresCutting {
  const PostgresRelation& relation;
  const ScanRequest& request;
  /// One for each field of the relation.
  const std::vector<PostgresTerm>& terms;
  PostgresTable& table;
  /// It is in the transaction that the rows are read in.
  PostgresConnection& connection;
};

/// By ranges of an indexed key, or else of pages, if the server expects many rows.
PostgresPieces cut_by_size(const PostgresSelect& select, const PostgresCutting& cutting);

/// With ORDER BY, and in that order, so that an index with NULLs at the other end still serves.
std::vector<PostgresSelect> cut_for_order(PostgresSelect select, const std::vector<SortedField>& order,
                                          const std::vector<PostgresTerm>& terms);

/// The same, and by ranges of the first key if the server expects many rows.
PostgresPieces cut_for_order_and_size(const PostgresSelect& select, const PostgresCutting& cutting);

}  // namespace galley
