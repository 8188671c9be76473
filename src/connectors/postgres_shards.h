#pragma once

#include <functional>
#include <string>
#include <vector>

#include "connectors/postgres_connection.h"
#include "spi/source.h"

// Where the rows of a table are, as the options of the adapters `postgres` say.
namespace galley {

/// Which values of the key each shard has. A NULL may be in any.
class ShardBounds {
 public:
  /// It is an error if the texts are not ascending values of the type.
  ShardBounds(const std::vector<std::string>& texts, SqlType type);

  ValueSet values_of(std::size_t shard) const;
  /// Whether the shard can have one of the values.
  bool may_have(std::size_t shard, const ValueSet& values) const;
  /// For NULL the first.
  std::size_t shard_of(const Value& key) const;

 private:
  std::vector<Value> bounds_;
  SqlType type_;
};

struct PostgresShards {
  /// `path` is the table, or the URLs. `default_table` is for when nothing else names one.
  PostgresShards(const Options& options, const std::string& path, const std::string& default_table = {});

  static std::vector<OptionSpec> options();

  /// One that a query with these comparisons is likely to need. The key's type is not known yet, and is guessed.
  std::size_t likely_shard(const std::vector<SourceHandle::Comparison>& sought) const;

  std::vector<PostgresAddress> addresses;
  std::string table;
  /// Empty if there are no bounds.
  std::string key;
  /// The least key of each shard but the first.
  std::vector<std::string> bounds;
};

/// Calls `work` for each number below `count`, side by side, as it mostly waits for a server. Of several errors the
/// first is thrown.
void for_each_server(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace galley
