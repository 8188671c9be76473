// Each chunk is aggregated by itself, in the cache. Its groups then go to the shards of the whole table, in the order
// of the input, so the result is the same on any number of threads.
#include "exec/key_table.h"
#include "exec/lanes.h"
#include "exec/operators.h"
#include "exec/step.h"

namespace galley {
namespace {

std::vector<std::size_t> places_in(const std::vector<ColumnId>& ids, const std::vector<Column>& columns) {
  std::vector<std::size_t> places;
  places.reserve(ids.size());
  for (const ColumnId id : ids) places.push_back(place_of(id, columns));
  return places;
}

class HashAggregate {
 public:
  HashAggregate(Job& job, const Node& node, const op::Aggregate& aggregate)
      : job_(job),
        input_(*node.input()),
        calls_(aggregate.calls),
        keys_(places_in(aggregate.keys, input_.columns)),
        memory_(job.budget()),
        lanes_(job) {
    std::vector<Column> columns;
    columns.reserve(keys_.size());
    for (const std::size_t key : keys_) columns.push_back(input_.columns[key]);
    columns.append_range(defined_columns(node.op));
    output_ = places_of(node.columns, columns);
    for (Shard& shard : shards_) {
      for (const op::Aggregate::Call& call : calls_) shard.accumulators.push_back(call.function->make_accumulator());
    }
  }

  std::size_t run(const Outlet& out) {
    run_in_chunks(job_, input_, [&](std::size_t morsel, const Batch& chunk, bool last) {
      lanes_.submit(morsel, tasks_for(summarize(chunk)), last);
    });
    job_.make_morsels(out, shard_count, [&](std::size_t shard, Inlet& inlet) { emit(shard, inlet); });
    return shard_count;
  }

 private:
  struct Shard {
    KeyTable table;
    /// The key columns of the groups, in the order of their numbers.
    std::vector<Batch> groups;
    std::vector<std::unique_ptr<Accumulator>> accumulators;
  };

  /// A row for each group: the key columns, the states, and the two vectors of the keys.
  Batch summarize(const Batch& chunk) const {
    const Batch key_columns = pick(chunk, keys_);
    const Keys keys = Keys::of(key_columns.columns);
    std::vector<std::uint32_t> first_rows;
    const std::vector<std::uint32_t> groups = KeyTable().number(keys, first_rows);
    Batch summary = take(key_columns, first_rows);
    for (const op::Aggregate::Call& call : calls_) {
      const std::unique_ptr<Accumulator> accumulator = call.function->make_accumulator();
      accumulator->add(groups, first_rows.size(), pick(chunk, places_in(call.arguments, input_.columns)).columns);
      summary.columns.push_back(accumulator->state());
    }
    summary.columns.insert(summary.columns.end(), {take(keys.bytes, first_rows), take(keys.hashes, first_rows)});
    return summary;
  }

  static Keys keys_in(const Batch& summary) { return {summary.columns.end()[-2], summary.columns.back()}; }

  std::vector<Lanes::Task> tasks_for(const Batch& summary) {
    const Keys keys = keys_in(summary);
    VectorWriter<std::int32_t> shards(summary.rows);
    for (std::size_t row = 0; row < summary.rows; ++row)
      shards[row] = static_cast<std::int32_t>(shard_of(keys.hash(row)));
    std::vector<Lanes::Task> tasks;
    for (PartitionRows& part : split_by_partition(summary, shards.finish())) {
      tasks.push_back({part.partition, [this, part](std::size_t) { merge(shards_[part.partition], part.rows); }});
    }
    return tasks;
  }

  void merge(Shard& shard, Batch summary) {
    const std::size_t bytes_before = shard.table.bytes();
    std::vector<std::uint32_t> first_rows;
    const std::vector<std::uint32_t> groups = shard.table.number(keys_in(summary), first_rows);
    for (std::size_t call = 0; call < calls_.size(); ++call) {
      shard.accumulators[call]->merge(groups, shard.table.size(), summary.columns[keys_.size() + call]);
    }
    if (first_rows.empty()) return;
    summary.columns.resize(keys_.size());
    shard.groups.push_back(detached(take(summary, first_rows)));
    memory_.grow(shard.table.bytes() - bytes_before + bytes_of(shard.groups.back()), "grouping");
  }

  void emit(std::size_t number, Inlet& out) {
    const Shard shard = std::move(shards_[number]);
    if (shard.groups.empty()) return;
    Batch result = concatenate(shard.groups);
    result.label = number;
    for (const auto& accumulator : shard.accumulators) result.columns.push_back(accumulator->finish());
    job_.emit(pick(result, output_), out);
  }

  Job& job_;
  const Node& input_;
  const std::vector<op::Aggregate::Call>& calls_;
  std::vector<std::size_t> keys_;
  std::vector<std::size_t> output_;
  Reservation memory_;
  std::array<Shard, shard_count> shards_;
  Lanes lanes_;
};

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Aggregate& aggregate, const Outlet& out) {
  return HashAggregate(job, node, aggregate).run(out);
}

}  // namespace galley
