#pragma once

#include <optional>
#include <vector>

#include "connectors/postgres_query.h"
#include "connectors/postgres_shards.h"

namespace galley {

/// What a scan asks of each shard.
struct PostgresQuestion {
  /// From a request to the table's source, or to its `grouped` one.
  static PostgresQuestion of(ScanRequest request, const std::optional<PartialAggregation>& aggregation);
  ScanRequest request;
  /// If it is set, the request has its ranges, and its fields are places among the keys and then the totals.
  std::optional<PartialAggregation> aggregation;
};

/// The shards of a table, seen as one with SQL's types.
struct PostgresRelation {
  /// It connects to one shard, unless the options have a schema.
  PostgresRelation(const SourceHandle& handle, Console& console);

  static std::vector<OptionSpec> options();

  /// Those that can have rows within the ranges.
  std::vector<std::size_t> shards_for(const std::vector<FieldRanges>& ranges) const;
  /// A term for each field. It is an error if the shard's columns are not those of the others.
  std::vector<PostgresTerm> terms_in(const PostgresTable& shard) const;

  PostgresShards shards;
  /// The first `shown_fields` are the source's. The shard key follows if it is none of them.
  std::vector<Field> fields;
  std::size_t shown_fields = 0;
  /// The shard that the types and the estimates come from.
  std::optional<PostgresTable> described;
  std::optional<ShardBounds> bounds;
  std::size_t key_field = 0;

  std::size_t most_connections = 0;
  std::size_t split_rows = 0;

 private:
  void describe(PostgresConnection& connection, const SourceHandle& handle, Console& console);
  void take_schema(const SourceHandle& handle);
  void check_columns(const PostgresTable& shard) const;
};

/// The query, without its order. `terms` has one for each field of the relation.
PostgresSelect select_for(const PostgresQuestion& question, const std::vector<PostgresTerm>& terms, std::string table);

/// Finds a table and its columns, and leaves a transaction open in which they and the rows stay as they are.
PostgresTable open_for_reading(PostgresConnection& connection, const std::string& name);

inline constexpr std::string_view reading_transaction = "ISOLATION LEVEL REPEATABLE READ READ ONLY";

}  // namespace galley
