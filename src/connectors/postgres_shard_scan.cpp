#include "connectors/postgres_shard_scan.h"

#include <algorithm>
#include <ranges>

#include "connectors/postgres_snapshot.h"
#include "connectors/postgres_splits.h"
#include "data/recipes.h"

namespace galley {
namespace {

class TableLocator final : public Locator {
 public:
  explicit TableLocator(std::string title) : title_(std::move(title)) {}
  std::string locate(std::uint64_t /*position*/) const override { return title_; }

  Portable<std::string(std::uint64_t)> locate_elsewhere() const override {
    return portable<std::string(std::uint64_t)>(+[](const std::string& title, std::uint64_t) { return title; }, title_);
  }

 private:
  std::string title_;
};

PostgresTerm stray_key_of(const PostgresRelation& relation, const PostgresTerm& key, std::size_t shard,
                          bool is_grouped) {
  const std::string text =
      formatted("CASE WHEN {} THEN {}::text END", key.condition(~relation.bounds->values_of(shard)), key.sql);
  return {
      .name = relation.shards.key, .sql = is_grouped ? formatted("min({})", text) : text, .type = SqlType::Id::string};
}

PostgresSelect whole_query(const ShardPlan& plan, const PostgresQuestion& question) {
  PostgresSelect select = select_for(question, plan.terms, plan.table);
  if (plan.stray_key) select.terms.push_back(*plan.stray_key);
  return select;
}

}  // namespace

ShardPlan ShardPlan::of(const PostgresRelation& relation, const PostgresQuestion& question, std::size_t shard,
                        bool is_alone, PostgresConnection& connection, PostgresTable& table) {
  ShardPlan plan{.address = relation.shards.addresses[shard],
                 .title = table.title,
                 .table = table.sql_name,
                 .terms = relation.terms_in(table),
                 .most_connections = relation.most_connections};
  if (relation.bounds) {
    plan.stray_key = stray_key_of(relation, plan.terms[relation.key_field], shard, question.aggregation.has_value());
  }
  const PostgresSelect select = whole_query(plan, question);
  const ScanRequest& request = question.request;
  const PostgresCutting cutting{relation, request, plan.terms, table, connection};
  const PostgresPieces pieces = question.aggregation    ? PostgresPieces{{select}}
                                : request.order.empty() ? cut_by_size(select, cutting)
                                : is_alone ? cut_for_order_and_size(select, cutting)
                                           : PostgresPieces{cut_for_order(select, request.order, plan.terms)};
  plan.are_splits = pieces.are_splits;
  for (const PostgresSelect& query : pieces.queries) {
    plan.cuts.push_back(
        {{std::from_range, query.conditions | std::views::drop(select.conditions.size())}, query.order});
  }
  return plan;
}

class ShardScan::Reader final : public BatchReader {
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

ShardScan::ShardScan(ShardPlan plan, const PostgresQuestion& question, std::unique_ptr<PostgresConnection> connection)
    : plan_(std::move(plan)),
      request_(question.request),
      is_in_task_(!connection),
      locator_(std::make_shared<TableLocator>(plan_.title)) {
  const PostgresSelect whole = whole_query(plan_, question);
  for (const auto& [conditions, order] : plan_.cuts) {
    PostgresSelect& query = queries_.emplace_back(whole);
    query.conditions.append_range(conditions);
    query.order = order;
  }
  Line& line = idle_.emplace_back(std::move(connection));
  // So all servers work at once, however few threads there are.
  if (!plan_.are_splits) start(line, 0);
}

std::unique_ptr<BatchReader> ShardScan::open(std::size_t split) {
  std::unique_lock lock(mutex_);
  const auto is_due = [&] { return opened_ == split && split - first_unclosed_ < plan_.most_connections; };
  while (!changed_.wait_for(lock, std::chrono::milliseconds(50), is_due)) request_.check();
  Line line;
  if (!idle_.empty()) {
    line = std::move(idle_.back());
    idle_.pop_back();
  }
  ++opened_;
  changed_.notify_all();
  return std::make_unique<Reader>(*this, std::move(line), split, plan_.are_splits ? split + 1 : queries_.size());
}

std::unique_ptr<PostgresConnection> ShardScan::connect() const try {
  auto connection = std::make_unique<PostgresConnection>(plan_.address, request_.check);
  begin_transaction(*connection, reading_transaction);
  import_snapshot(*connection, plan_.snapshot);
  if (is_in_task_) make_order_repeatable(*connection);
  return connection;
} catch (Error& error) {
  if (is_in_task_ && error.code() == Code::io) {
    error.hint("executors connect by themselves, to the driver's snapshot; with connections 1 only the driver reads");
  }
  throw;
}

void ShardScan::start(Line& line, std::size_t query) const {
  if (!line.connection) line.connection = connect();
  line.rows = std::make_unique<PostgresRows>(*line.connection, queries_[query], plan_.title);
}

Batch ShardScan::checked(Batch batch) const {
  if (plan_.stray_key) {
    const Vector& strays = batch.columns.back();
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (strays.is_null(row)) continue;
      throw Error(Code::data, "{} has a row whose {} is {}, which shard_bounds put on another shard", plan_.title,
                  plan_.stray_key->name, shown(strays.cells<std::string_view>()[row]))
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

void ShardScan::close(std::size_t split, Line line) {
  const std::scoped_lock lock(mutex_);
  if (line.connection) (line.rows ? broken_off_ : idle_).push_back(std::move(line));
  closed_early_.insert(split);
  while (closed_early_.erase(first_unclosed_) > 0) ++first_unclosed_;
  if (first_unclosed_ == plan_.splits()) idle_.clear();
  changed_.notify_all();
}

}  // namespace galley
