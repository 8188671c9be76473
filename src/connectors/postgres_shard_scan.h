#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "connectors/postgres_decoding.h"
#include "connectors/postgres_relation.h"

namespace galley {

/// How one shard is read, whichever of its fields are wanted. It is plain data, so a task can be given some of it.
struct ShardPlan {
  /// What one query adds to that of the whole shard.
  struct Cut {
    std::vector<std::string> conditions, order;
  };

  /// The connection is in the transaction of `open_for_reading`.
  static ShardPlan of(const PostgresRelation& relation, const PostgresQuestion& question, std::size_t shard,
                      bool is_alone, PostgresConnection& connection, PostgresTable& table);

  std::size_t splits() const { return are_splits ? cuts.size() : 1; }

  PostgresAddress address;
  std::string title, table;
  /// One for each field of the relation.
  std::vector<PostgresTerm> terms;
  /// NULL, unless a row has a key that belongs to another shard. Its name is the key's.
  std::optional<PostgresTerm> stray_key;
  std::vector<Cut> cuts;
  /// Whether they are worth a connection each. Otherwise they are sent one after the other.
  bool are_splits = false;
  /// For every connection but the one that it was planned with.
  std::string snapshot;
  std::size_t most_connections = 1;
};

/// The queries for one shard, and the connections that they share.
class ShardScan {
 public:
  /// `connection` is the one that it was planned with, or null in a task. The question outlives it.
  ShardScan(ShardPlan plan, const PostgresQuestion& question, std::unique_ptr<PostgresConnection> connection);

  const ShardPlan& plan() const { return plan_; }

  /// Waits until the split may have a connection. Splits get theirs in order, since later ones wait for earlier ones,
  /// and none runs far ahead, since its rows would have to be held.
  std::unique_ptr<BatchReader> open(std::size_t split);

 private:
  class Reader;

  /// A connection within the shard's snapshot, and the query that it is busy with.
  struct Line {
    std::unique_ptr<PostgresConnection> connection;
    std::unique_ptr<PostgresRows> rows;
  };

  std::unique_ptr<PostgresConnection> connect() const;
  void start(Line& line, std::size_t query) const;
  Batch checked(Batch batch) const;
  void close(std::size_t split, Line line);

  const ShardPlan plan_;
  const ScanRequest& request_;
  const bool is_in_task_;
  std::shared_ptr<const Locator> locator_;
  std::vector<PostgresSelect> queries_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t opened_ = 0, first_unclosed_ = 0;
  std::set<std::size_t> closed_early_;
  std::vector<Line> idle_;
  /// They stay open, as the snapshot lasts only as long as the connection that took it.
  std::vector<Line> broken_off_;
};

}  // namespace galley
