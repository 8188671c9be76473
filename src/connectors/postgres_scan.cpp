#include "connectors/postgres_scan.h"

#include <algorithm>
#include <ranges>

#include "connectors/postgres_merge.h"
#include "connectors/postgres_shard_scan.h"
#include "connectors/postgres_snapshot.h"
#include "connectors/scan_parts.h"
#include "data/recipes.h"

namespace galley {
namespace {

struct Shard {
  ShardPlan plan;
  /// The one that it was planned with. Null in a task.
  std::unique_ptr<PostgresConnection> connection;
};

/// Connects to those that can have an answer.
std::vector<Shard> plan_shards(const PostgresRelation& relation, const PostgresQuestion& question) {
  const std::vector<std::size_t> wanted = relation.shards_for(question.request.ranges);
  std::vector<Shard> shards(wanted.size());
  std::vector<std::optional<PostgresTable>> tables(wanted.size());
  for_each_server(wanted.size(), [&](std::size_t i) {
    auto& [plan, connection] = shards[i];
    connection = std::make_unique<PostgresConnection>(relation.shards.addresses[wanted[i]], question.request.check);
    tables[i] = open_for_reading(*connection, relation.shards.table);
    plan = ShardPlan::of(relation, question, wanted[i], wanted.size() == 1, *connection, *tables[i]);
    if (plan.are_splits) plan.snapshot = export_snapshot(*connection);
  });
  check_distinct(std::vector<const PostgresTable*>(
      std::from_range, tables | std::views::transform([](const auto& table) { return &*table; })));
  return shards;
}

bool merges(std::size_t shards, const ScanRequest& request) { return shards > 1 && !request.order.empty(); }

std::vector<std::string> hosts_of(const ShardPlan& plan) {
  const std::string host = plan.address.parameter("host");
  return host.empty() ? std::vector<std::string>() : std::vector{host};
}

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
  /// `all` counts those that are skipped too.
  PostgresScan(std::vector<Shard> shards, std::size_t all, PostgresQuestion question)
      : all_(all), question_(std::move(question)), columns_(question_.request.fields.size()), shards_(shards.size()) {
    if (merges(shards.size(), question_.request)) prepare_merge();
    for_each_server(shards.size(), [&](std::size_t i) {
      shards_[i] = std::make_unique<ShardScan>(std::move(shards[i].plan), question_, std::move(shards[i].connection));
    });
    std::size_t rounds = 0;
    for (const auto& shard : shards_) rounds = std::max(rounds, shard->plan().splits());

    // The shards take turns, so that the threads are spread over the servers.
    for (std::size_t round = 0; round < rounds; ++round) {
      for (const auto& shard : shards_) {
        const ShardPlan& plan = shard->plan();
        if (round >= plan.splits()) continue;
        splits_.push_back({.uri = plan.address.name(), .begin = round, .end = round + 1, .hosts = hosts_of(plan)});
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
    const std::string splits = formatted("{} split{}", owners_.size(), owners_.size() == 1 ? "" : "s");
    return all_ == 1 ? splits : formatted("{} of {} shards skipped, {}", all_ - shards_.size(), all_, splits);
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

  std::size_t all_;
  PostgresQuestion question_;
  std::size_t columns_;
  /// Empty unless one split merges several shards.
  std::vector<SortedField> merge_order_;
  std::vector<std::unique_ptr<ShardScan>> shards_;
  std::vector<Split> splits_;
  std::vector<ShardScan*> owners_;
};

std::unique_ptr<Scan> start_shards(const std::vector<ShardPlan>& plans,
                                   const std::optional<PartialAggregation>& aggregation, const ScanRequest& request) {
  std::vector<Shard> shards(std::from_range,
                            plans | std::views::transform([](const ShardPlan& plan) { return Shard{plan}; }));
  return std::make_unique<PostgresScan>(std::move(shards), plans.size(), PostgresQuestion::of(request, aggregation));
}

/// Runs of adjacent splits, which together have no more connections than the whole.
std::vector<ShardPlan> shares_of(ShardPlan whole, std::size_t workers) {
  if (!whole.are_splits) return {std::move(whole)};
  const std::vector<ShardPlan::Cut> cuts = std::exchange(whole.cuts, {});
  const std::size_t count = std::min({cuts.size(), whole.most_connections, workers});
  whole.most_connections /= count;
  std::vector<ShardPlan> shares(count, whole);
  for (std::size_t cut = 0; cut < cuts.size(); ++cut) shares[cut * count / cuts.size()].cuts.push_back(cuts[cut]);
  return shares;
}

}  // namespace

std::unique_ptr<Scan> scan_postgres(const PostgresRelation& relation, PostgresQuestion question) {
  std::vector<Shard> shards = plan_shards(relation, question);
  return std::make_unique<PostgresScan>(std::move(shards), relation.shards.addresses.size(), std::move(question));
}

std::optional<DividedScan> divide_postgres(const PostgresRelation& relation, const PostgresQuestion& question,
                                           const PartSizes& sizes) {
  if (relation.most_connections == 1) return std::nullopt;
  const auto shards = std::make_shared<std::vector<Shard>>(plan_shards(relation, question));
  std::vector<ShardPlan> plans;
  for (auto& [plan, connection] : *shards) {
    const std::optional<PostgresAddress> address = connection->settled(plan.address);
    if (!address) return std::nullopt;
    plan.address = *address;
    --plan.most_connections;
    if (plan.snapshot.empty()) plan.snapshot = export_snapshot(*connection);
    // It may outlast the job.
    connection->set_check([] {});
    plans.push_back(std::move(plan));
  }

  DividedScan divided{.held = shards};
  const auto add_part = [&](const std::vector<ShardPlan>& own) {
    divided.parts.push_back(
        {divided.splits, portable<StartScan>(start_shards, own, question.aggregation), hosts_of(own[0])});
    divided.splits += own[0].splits();
  };
  if (merges(plans.size(), question.request)) {
    add_part(plans);
    return divided;
  }
  for (ShardPlan& plan : plans) {
    for (ShardPlan& share : shares_of(std::move(plan), sizes.workers)) add_part({std::move(share)});
  }
  return divided;
}

}  // namespace galley
