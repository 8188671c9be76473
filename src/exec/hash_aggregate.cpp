// Each stretch of a morsel is aggregated by itself, in the cache. Its groups then go to the shards of the whole table,
// in the order of the input. Where stretches end depends on the rows alone, so the result is the same, to the last bit
// of a sum, with any threads, batches and memory. A sequential aggregation sends all its rows to the shards.
#include <algorithm>
#include <numeric>

#include "exec/chunk_meter.h"
#include "exec/group_table.h"
#include "exec/lanes.h"
#include "exec/operators.h"
#include "exec/spill_run.h"
#include "exec/workspace.h"
#include "plan/sequential.h"

namespace galley {
namespace {

/// A stretch of short rows can end only after a multiple of these.
constexpr std::size_t checkpoint_rows = 1 << 13;
constexpr std::size_t most_stretch_rows = 1 << 17;
constexpr std::size_t most_stretch_groups = 1 << 14;
constexpr std::size_t most_stretch_bytes = 16 << 20;
/// A stretch that waits for its shards counts once more for so many bytes.
constexpr std::size_t bytes_in_weight = 4 << 20;
/// So many rounds of splitting tell any keys apart whose hashes differ.
constexpr std::size_t most_depth = 16;

class HashAggregate {
 public:
  HashAggregate(Job& job, const Node& node, const op::Aggregate& aggregate)
      : job_(job),
        node_(node),
        grouping_(aggregate, node.input()->columns),
        is_sequential_(is_sequential(aggregate)),
        keys_(aggregate.keys.size()),
        memory_(Workspace::at_first(job)),
        lanes_(job, std::min<std::size_t>(job.budget().limit() >> 24, 32 * job.settings().threads)) {
    std::ranges::iota(keys_, 0UZ);
    std::vector<Column> columns;
    columns.reserve(keys_.size());
    for (const std::size_t key : keys_) columns.push_back(node.input()->columns[grouping_.places[key]]);
    columns.append_range(defined_columns(node.op));
    output_ = places_of(node.columns, columns);
    for (SpillRun& run : SpillRun::several(job, keys_.empty() ? 1 : shard_count)) shards_.push_back({std::move(run)});
  }

  std::size_t run(const Outlet& out) {
    job_.run(*node_.input(), [&](std::size_t morsel) { return std::make_unique<MorselInlet>(*this, morsel); });
    std::size_t spilled = 0;
    for (Shard& shard : shards_) {
      shard.spilled.flush();
      spilled += shard.spilled.bytes();
    }
    if (spilled > 0) note_spill(job_, node_, spilled);
    job_.make_morsels(out, shards_.size(), [&](std::size_t shard, Inlet& inlet) { emit(shard, inlet); });
    return shards_.size();
  }

 private:
  /// Its groups are either all in the table or all on disk.
  struct Shard {
    SpillRun spilled;
    std::unique_ptr<GroupTable> table;
    std::size_t reserved = 0;
  };

  class MorselInlet final : public Inlet {
   public:
    MorselInlet(HashAggregate& owner, std::size_t morsel)
        : owner_(owner), morsel_(morsel), passes_rows_(owner.is_sequential_) {}

    void push(Batch batch) override {
      batch.origins.clear();
      batch.label = GroupTable::arguments;
      batch = pick(batch, owner_.grouping_.places);
      while (batch.rows > 0) {
        const std::size_t room = checkpoint_rows - meter_.rows() % checkpoint_rows;
        add(take_first(batch, meter_.admit(batch, std::min(room, batch.rows))));
      }
    }

    void close() override { end_stretch(true); }

   private:
    void add(Batch batch) {
      if (passes_rows_) {
        passed_.push_back(std::move(batch));
      } else {
        if (!table_) table_.emplace(owner_.grouping_, owner_.expected_groups_.load(std::memory_order_relaxed));
        table_->add(batch);
      }
      const std::size_t rows = meter_.rows();
      if (rows % checkpoint_rows != 0 && !meter_.is_full()) return;
      if (passes_rows_) {
        if (rows >= most_stretch_groups || meter_.is_full()) end_stretch(false);
      } else if (const bool is_futile = table_->size() > rows / 8 * 7;
                 is_futile || table_->size() >= most_stretch_groups || meter_.is_full()) {
        end_stretch(false);
        passes_rows_ = is_futile;
      }
    }

    void end_stretch(bool last) {
      Batch rows = table_ ? table_->summary() : passed_.empty() ? Batch() : concatenate(passed_);
      if (table_) owner_.expected_groups_.store(table_->size(), std::memory_order_relaxed);
      const std::size_t weight = 1 + (table_ ? table_->bytes() : meter_.bytes()) / bytes_in_weight;
      table_.reset();
      passed_.clear();
      meter_.clear();
      owner_.lanes_.submit(morsel_, owner_.tasks_for(std::move(rows)), last, weight);
    }

    HashAggregate& owner_;
    std::size_t morsel_;
    ChunkMeter meter_{most_stretch_rows, most_stretch_bytes};
    std::optional<GroupTable> table_;
    /// Where nearly every row is a group of its own, the rest of the morsel goes to the shards as it is.
    bool passes_rows_;
    std::vector<Batch> passed_;
  };

  std::vector<Lanes::Task> tasks_for(Batch rows) {
    std::vector<Lanes::Task> tasks;
    const auto add_task = [&](std::size_t shard, Batch part) {
      tasks.push_back({static_cast<std::int32_t>(shard),
                       [this, shard, part = std::move(part)](std::size_t) { merge(shards_[shard], part); }});
    };
    if (rows.rows == 0) return tasks;
    if (keys_.empty()) {
      add_task(0, std::move(rows));
      return tasks;
    }
    const ShardedRows sharded(Keys::of({rows.columns.data(), keys_.size()}));
    rows = take(rows, sharded.all());
    for (std::size_t shard = 0; shard < shard_count; ++shard) {
      if (!sharded[shard].empty()) add_task(shard, rows.slice(sharded.start(shard), sharded[shard].size()));
    }
    return tasks;
  }

  void merge(Shard& shard, const Batch& rows) {
    if (shard.spilled.rows() > 0) return spill(shard, rows);
    if (!shard.table) shard.table = std::make_unique<GroupTable>(grouping_);
    shard.table->add(rows);
    const std::size_t bytes = shard.table->bytes();
    if (bytes <= shard.reserved) return;
    // On its way to the disk a shard is there several times, so even one with a huge group must go early.
    if (bytes <= job_.budget().limit() / 8 && memory_.try_grow(bytes - shard.reserved)) {
      shard.reserved = bytes;
      return;
    }
    spill(shard, std::exchange(shard.table, nullptr)->summary());
    memory_.shrink(std::exchange(shard.reserved, 0));
  }

  static void spill(Shard& shard, const Batch& rows) {
    shard.spilled.append(with_positions(rows, static_cast<std::int64_t>(shard.spilled.rows())));
  }

  void emit(std::size_t number, Inlet& out) {
    Shard shard = std::move(shards_[number]);
    const auto push = [&](Batch results) {
      results.label = number;
      job_.emit(pick(results, output_), out);
    };
    if (shard.spilled.rows() > 0) return reduce(shard.spilled, 1, push);
    if (!shard.table && keys_.empty()) shard.table = std::make_unique<GroupTable>(grouping_);
    if (shard.table) {
      Batch results = std::exchange(shard.table, nullptr)->results();
      push(std::move(results));
    }
    memory_.shrink(shard.reserved);
  }

  /// Gives the results of a run's groups, in order, each with the position of its first row.
  void reduce(const SpillRun& run, std::size_t depth, const std::function<void(Batch)>& give) {
    if (reduce_in_memory(run, depth, give)) return;
    std::vector<SpillRun> results = SpillRun::several(job_, shard_count);
    for (auto result = results.begin(); const SpillRun& part : split_run(job_, run, keys_, depth)) {
      if (part.rows() > 0) reduce(part, depth + 1, [&](const Batch& rows) { result->append(rows); });
      result++->flush();
    }
    RunMerger merger(job_, std::move(results));
    while (std::optional<Batch> rows = merger.next()) give(*std::move(rows));
  }

  bool reduce_in_memory(const SpillRun& run, std::size_t depth, const std::function<void(Batch)>& give) {
    Workspace memory = Workspace::after_spilling(job_);
    auto table = std::make_unique<GroupTable>(grouping_);
    std::vector<Vector> positions;
    for (std::size_t piece = 0; piece < run.pieces(); ++piece) {
      job_.check();
      const Batch rows = run.read(piece);
      positions.push_back(take(rows.columns.back(), table->add(rows)));
      if (positions.size() > 1 && positions.back().size() == 0) positions.pop_back();
      // The results take about as much again as the table.
      const std::size_t bytes = 2 * table->bytes();
      if (run.is_tiny() || bytes <= memory.bytes() || memory.try_grow(bytes - memory.bytes())) continue;
      if (table->size() > 1 && depth < most_depth) return false;
      table->spill_values([this] { job_.check(); });
      if (const std::size_t left = table->bytes(); left > memory.bytes())
        memory.grow(left - memory.bytes(), "a single group");
    }
    Batch results = std::exchange(table, nullptr)->results();
    if (!keys_.empty()) results.columns.push_back(concatenate(positions));
    give(std::move(results));
    return true;
  }

  Job& job_;
  const Node& node_;
  const Grouping grouping_;
  const bool is_sequential_;
  /// Their places, which are the first.
  std::vector<std::size_t> keys_;
  std::vector<std::size_t> output_;
  Workspace memory_;
  std::vector<Shard> shards_;
  /// Those of the last stretch, so that the next need not grow its table.
  std::atomic<std::size_t> expected_groups_ = 0;
  Lanes lanes_;
};

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Aggregate& aggregate, const Outlet& out) {
  return HashAggregate(job, node, aggregate).run(out);
}

}  // namespace galley
