#include "connectors/postgres_scan.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <ranges>
#include <set>

#include "connectors/postgres_decoding.h"
#include "connectors/postgres_merge.h"
#include "connectors/postgres_splits.h"

namespace galley {
namespace {

class TableLocator final : public Locator {
 public:
  explicit TableLocator(std::string title) : title_(std::move(title)) {}
  std::string locate(std::uint64_t /*position*/) const override { return title_; }

 private:
  std::string title_;
};

/// A connection within the shard's snapshot, and the query that it is busy with.
struct Line {
  std::unique_ptr<PostgresConnection> connection;
  std::unique_ptr<PostgresRows> rows;
};

/// The queries for one shard, and the connections that they share.
class ShardScan {
 public:
  ShardScan(const PostgresRelation& relation, const PostgresQuestion& question, std::size_t shard, bool is_alone)
      : relation_(relation), request_(question.request), address_(relation.shards.addresses[shard]) {
    auto connection = std::make_unique<PostgresConnection>(address_, request_.check);
    table_.emplace(open_for_reading(*connection, relation.shards.table));
    locator_ = std::make_shared<TableLocator>(table_->title);
    const std::vector<PostgresTerm> terms = relation.terms_in(*table_);
    PostgresSelect select = select_for(question, terms, table_->sql_name);
    if (relation.bounds) select.terms.push_back(stray_key(terms[relation.key_field], shard, question));

    const PostgresCutting cutting{relation, request_, terms, *table_, *connection};
    pieces_ = question.aggregation     ? PostgresPieces{{select}}
              : request_.order.empty() ? cut_by_size(select, cutting)
              : is_alone               ? cut_for_order_and_size(select, cutting)
                                       : PostgresPieces{cut_for_order(select, request_.order, terms)};
    Line& line = idle_.emplace_back(std::move(connection));
    if (pieces_.are_splits) {
      snapshot_ = line.connection->query("SELECT pg_export_snapshot()").text(0, 0);
    } else {
      // So all servers work at once, however few threads there are.
      start(line, 0);
    }
  }

  const PostgresTable& table() const { return *table_; }
  const PostgresAddress& address() const { return address_; }
  std::size_t splits() const { return pieces_.are_splits ? pieces_.queries.size() : 1; }

  /// Waits until the split may have a connection. Splits get theirs in order, since later ones wait for earlier ones,
  /// and none runs far ahead, since its rows would have to be held.
  std::unique_ptr<BatchReader> open(std::size_t split) {
    std::unique_lock lock(mutex_);
    const auto is_due = [&] { return opened_ == split && split - first_unclosed_ < relation_.most_connections; };
    while (!changed_.wait_for(lock, std::chrono::milliseconds(50), is_due)) request_.check();
    Line line;
    if (!idle_.empty()) {
      line = std::move(idle_.back());
      idle_.pop_back();
    }
    ++opened_;
    changed_.notify_all();
    return std::make_unique<Reader>(*this, std::move(line), split,
                                    pieces_.are_splits ? split + 1 : pieces_.queries.size());
  }

 private:
  class Reader final : public BatchReader {
   public:
    Reader(ShardScan& shard, Line line, std::size_t split, std::size_t end)
        : shard_(shard), line_(std::move(line)), split_(split), query_(split), end_(end) {}
    // Only now has the engine passed the rows on, so the count of connections bounds the memory too.
    ~Reader() override { shard_.close(split_, std::move(line_)); }

    std::optional<Batch> next() override {
      while (query_ < end_) {
        if (!line_.rows) shard_.start(line_, query_);
        if (std::optional<Batch> batch = line_.rows->next()) return shard_.checked(std::move(*batch));
        line_.rows.reset();
        ++query_;
      }
      return std::nullopt;
    }

   private:
    ShardScan& shard_;
    Line line_;
    std::size_t split_, query_, end_;
  };

  /// NULL, unless a row has a key that belongs to another shard.
  PostgresTerm stray_key(const PostgresTerm& key, std::size_t shard, const PostgresQuestion& question) const {
    const std::string text =
        formatted("CASE WHEN {} THEN {}::text END", key.condition(~relation_.bounds->values_of(shard)), key.sql);
    return {.sql = question.aggregation ? formatted("min({})", text) : text, .type = SqlType::Id::string};
  }

  void start(Line& line, std::size_t query) const {
    if (!line.connection) {
      auto connection = std::make_unique<PostgresConnection>(address_, request_.check);
      begin_transaction(*connection, reading_transaction);
      // An ALTER TABLE that waits for our first connection would keep this one waiting, and the server sees no cycle.
      connection->execute(
          formatted("SET TRANSACTION SNAPSHOT {}; SET LOCAL lock_timeout = '60s'", postgres_literal(snapshot_)));
      line.connection = std::move(connection);
    }
    line.rows = std::make_unique<PostgresRows>(*line.connection, pieces_.queries[query], table_->title);
  }

  Batch checked(Batch batch) const {
    if (relation_.bounds) {
      const Vector& strays = batch.columns.back();
      for (std::size_t row = 0; row < batch.rows; ++row) {
        if (strays.is_null(row)) continue;
        throw Error(Code::data, "{} has a row whose {} is {}, which shard_bounds put on another shard", table_->title,
                    relation_.shards.key, shown(strays.cells<std::string_view>()[row]))
            .hint("the URLs go in the order of the bounds, and each bound is the least key of the next shard");
      }
      batch.columns.pop_back();
    }
    if (request_.wants_origins) {
      VectorWriter<Origin> origins(batch.rows);
      std::fill_n(origins.cells(), batch.rows, Origin{locator_.get(), 0});
      origins.keep(locator_);
      batch.origins.push_back(origins.finish());
    }
    return batch;
  }

  void close(std::size_t split, Line line) {
    const std::scoped_lock lock(mutex_);
    if (line.connection) (line.rows ? broken_off_ : idle_).push_back(std::move(line));
    closed_early_.insert(split);
    while (closed_early_.erase(first_unclosed_) > 0) ++first_unclosed_;
    if (first_unclosed_ == splits()) idle_.clear();
    changed_.notify_all();
  }

  const PostgresRelation& relation_;
  const ScanRequest& request_;
  const PostgresAddress& address_;
  std::optional<PostgresTable> table_;
  std::shared_ptr<const Locator> locator_;
  PostgresPieces pieces_;
  std::string snapshot_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t opened_ = 0, first_unclosed_ = 0;
  std::set<std::size_t> closed_early_;
  std::vector<Line> idle_;
  /// They stay open, as the snapshot lasts only as long as the connection that took it.
  std::vector<Line> broken_off_;
};

/// Without the columns that were read only for their order.
class NarrowedReader final : public BatchReader {
 public:
  NarrowedReader(std::unique_ptr<BatchReader> reader, std::size_t columns)
      : reader_(std::move(reader)), columns_(columns) {}

  std::optional<Batch> next() override {
    std::optional<Batch> batch = reader_->next();
    if (batch) batch->columns.resize(columns_);
    return batch;
  }

 private:
  std::unique_ptr<BatchReader> reader_;
  std::size_t columns_;
};

class PostgresScan final : public Scan {
 public:
  PostgresScan(std::shared_ptr<const PostgresRelation> relation, PostgresQuestion question)
      : relation_(std::move(relation)), question_(std::move(question)), columns_(question_.request.fields.size()) {
    const std::vector<std::size_t> wanted = relation_->shards_for(question_.request.ranges);
    if (wanted.size() > 1) prepare_merge();
    shards_.resize(wanted.size());
    for_each_server(wanted.size(), [&](std::size_t i) {
      shards_[i] = std::make_unique<ShardScan>(*relation_, question_, wanted[i], wanted.size() == 1);
    });
    std::vector<const PostgresTable*> tables;
    std::size_t rounds = 0;
    for (const auto& shard : shards_) {
      tables.push_back(&shard->table());
      rounds = std::max(rounds, shard->splits());
    }
    check_distinct(tables);

    // The shards take turns, so that the threads are spread over the servers.
    for (std::size_t round = 0; round < rounds; ++round) {
      for (const auto& shard : shards_) {
        if (round >= shard->splits()) continue;
        const PostgresAddress& address = shard->address();
        splits_.push_back({.uri = address.name(), .begin = round, .end = round + 1});
        if (std::string host = address.parameter("host"); !host.empty()) splits_.back().hosts = {std::move(host)};
        owners_.push_back(shard.get());
      }
    }
    if (!merge_order_.empty()) splits_ = {{.uri = splits_[0].uri}};
  }

  const std::vector<Split>& splits() const override { return splits_; }

  std::unique_ptr<BatchReader> open(std::size_t split) override {
    if (merge_order_.empty()) return owners_[split]->open(splits_[split].begin);
    std::vector<std::unique_ptr<BatchReader>> readers;
    readers.reserve(shards_.size());
    for (const auto& shard : shards_) readers.push_back(shard->open(0));
    return std::make_unique<NarrowedReader>(merged_in_order(std::move(readers), merge_order_), columns_);
  }

  std::string report() const override {
    const std::size_t all = relation_->shards.addresses.size();
    const std::string splits = formatted("{} split{}", owners_.size(), owners_.size() == 1 ? "" : "s");
    return all == 1 ? splits : formatted("{} of {} shards skipped, {}", all - shards_.size(), all, splits);
  }

 private:
  void prepare_merge() {
    std::vector<std::size_t>& fields = question_.request.fields;
    for (const auto& [field, descending, nulls_first] : question_.request.order) {
      const auto place = static_cast<std::size_t>(std::ranges::find(fields, field) - fields.begin());
      if (place == fields.size()) fields.push_back(field);
      merge_order_.push_back({place, descending, nulls_first});
    }
  }

  std::shared_ptr<const PostgresRelation> relation_;
  PostgresQuestion question_;
  std::size_t columns_;
  /// Empty unless one split merges several shards.
  std::vector<SortedField> merge_order_;
  std::vector<std::unique_ptr<ShardScan>> shards_;
  std::vector<Split> splits_;
  std::vector<ShardScan*> owners_;
};

}  // namespace

std::unique_ptr<Scan> scan_postgres(std::shared_ptr<const PostgresRelation> relation, PostgresQuestion question) {
  return std::make_unique<PostgresScan>(std::move(relation), std::move(question));
}

}  // namespace galley
