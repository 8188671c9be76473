#pragma once

#include <memory>
#include <vector>

#include "connectors/postgres_encoding.h"
#include "connectors/postgres_shards.h"
#include "spi/sink.h"

namespace galley {

/// One data set on its way into a table.
struct PostgresLoad {
  PostgresShards shards;
  std::vector<Field> fields;
  bool overwrites = false;
  bool creates = true;
};

/// A transaction on each shard. They are committed one after the other, once all have taken every row.
class PostgresTransaction final : public Transaction {
 public:
  PostgresTransaction(const PostgresShards& shards, const std::function<void()>& check);
  ~PostgresTransaction() override;

  /// Creates or empties the table, as the load asks, and checks the columns. The load outlives the transaction's work.
  void expect(const PostgresLoad& load);
  /// Any thread may call it, but one load is complete before the next begins. `rows_before` is for errors.
  void write(const PostgresLoad& load, const Batch& batch, std::int32_t partition, std::uint64_t rows_before);

  void prepare() override;
  void commit() override;

 private:
  struct Shard;
  struct Route;

  void open_tables(const PostgresLoad& load);

  std::vector<std::unique_ptr<Shard>> shards_;
  std::vector<std::unique_ptr<Route>> routes_;
};

}  // namespace galley
