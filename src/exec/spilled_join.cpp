// Both sides go to disk in shards by key, and the shards are joined one by one. A shard that is still too large is
// split again, and one that will not split, as it has one huge key or none, is joined a block of build rows at a time.
#include "exec/spilled_join.h"

#include <algorithm>

#include "exec/join_table.h"
#include "exec/lanes.h"
#include "exec/spill_run.h"
#include "exec/spilled_nearest.h"
#include "exec/step.h"
#include "exec/turns.h"

namespace galley {
namespace {

/// A row's position is its morsel, over so many bits for its place in there.
constexpr int row_bits = 36;
constexpr std::int64_t first_position(std::size_t morsel) { return static_cast<std::int64_t>(morsel) << row_bits; }

/// Writes the rows of one side into shards, each in order of position.
class SideWriter {
 public:
  SideWriter(const Job& job, const JoinShape::Side& side)
      : side_(side), runs_(SpillRun::several(job, side.keys.empty() ? 1 : shard_count)), lanes_(job) {}

  /// As for `Lanes::submit`.
  void add(std::size_t morsel, Batch rows, bool last) {
    std::vector<Lanes::Task> tasks;
    const auto add_task = [&](std::size_t shard, Batch part) {
      tasks.push_back({static_cast<std::int32_t>(shard),
                       [&run = runs_[shard], part = std::move(part)](std::size_t) { run.append(part); }});
    };
    const std::int64_t first = count(morsel, rows);
    rows = with_positions(std::move(rows), first);
    rows.label = 0;
    if (rows.rows > 0 && side_.keys.empty()) {
      add_task(0, rows);
    } else if (rows.rows > 0) {
      const ShardedRows sharded(Keys::of(pick(rows, side_.keys).columns));
      for (std::size_t shard = 0; shard < shard_count; ++shard) {
        if (!sharded[shard].empty()) add_task(shard, take(rows, sharded[shard]));
      }
    }
    rows = {};
    lanes_.submit(morsel, std::move(tasks), last);
  }

  std::vector<SpillRun> finish() {
    std::ranges::for_each(runs_, &SpillRun::flush);
    return std::move(runs_);
  }

  /// Of each morsel.
  const std::vector<std::uint64_t>& labels() const { return labels_; }

 private:
  /// Returns the position of the first of the rows.
  std::int64_t count(std::size_t morsel, const Batch& rows) {
    const std::scoped_lock lock(mutex_);
    counts_.resize(std::max(counts_.size(), morsel + 1));
    labels_.resize(counts_.size());
    if (rows.rows > 0) labels_[morsel] = rows.label;
    return first_position(morsel) + std::exchange(counts_[morsel], counts_[morsel] + rows.rows);
  }

  const JoinShape::Side& side_;
  std::vector<SpillRun> runs_;
  Lanes lanes_;
  std::mutex mutex_;
  std::vector<std::size_t> counts_;
  std::vector<std::uint64_t> labels_;
};

class RunInlet final : public Inlet {
 public:
  explicit RunInlet(SpillRun& run) : run_(run) {}
  void push(Batch batch) override { run_.append(batch); }
  void close() override { run_.flush(); }

 private:
  SpillRun& run_;
};

/// For several parts of a join, what the probe rows gave and the build rows that come out alone.
struct Results {
  Results(const Job& job, std::size_t parts)
      : probed(SpillRun::several(job, parts)), alone(SpillRun::several(job, parts)) {}

  std::vector<SpillRun> probed, alone;
};

class ShardJoiner {
 public:
  ShardJoiner(const Job& job, const JoinShape& shape) : job_(job), shape_(shape) {}

  /// The build rows are one shard out of `whole_rows`.
  void join(const SpillRun& build, const SpillRun& probe, std::size_t whole_rows, std::size_t depth, SpillRun& probed,
            SpillRun& alone) const {
    if (build.rows() == 0 && (probe.rows() == 0 || !shape_.probe.keeps_unmatched())) return;
    if (probe.rows() == 0 && !shape_.build.keeps_unmatched()) return;
    if (Workspace memory = Workspace::after_spilling(job_); build.is_tiny() || memory.try_grow(bytes_for(build))) {
      std::vector<Batch> pieces;
      pieces.reserve(build.pieces());
      for (std::size_t piece = 0; piece < build.pieces(); ++piece) pieces.push_back(build.read(piece));
      return join_block(std::move(pieces), probe, {}, true, probed, alone);
    }
    Results results = build.rows() <= whole_rows / 4 * 3 ? join_split(build, probe, depth) : join_blocks(build, probe);
    merge_runs(job_, std::move(results.probed), probed);
    merge_runs(job_, std::move(results.alone), alone);
  }

 private:
  /// The rows are there twice while they are put together.
  std::size_t bytes_for(std::size_t rows, std::size_t bytes) const {
    return 2 * bytes + JoinIndex::bytes_for(shape_.join, rows) + SpatialIndex::bytes_for(shape_, rows);
  }
  std::size_t bytes_for(const SpillRun& build) const { return bytes_for(build.rows(), build.bytes()); }

  Results join_split(const SpillRun& build, const SpillRun& probe, std::size_t depth) const {
    const std::vector<SpillRun> builds = split_run(job_, build, shape_.build.keys, depth);
    const std::vector<SpillRun> probes = split_run(job_, probe, shape_.probe.keys, depth);
    Results results(job_, shard_count);
    for (std::size_t shard = 0; shard < shard_count; ++shard) {
      join(builds[shard], probes[shard], build.rows(), depth + 1, results.probed[shard], results.alone[shard]);
    }
    return results;
  }

  Results join_blocks(const SpillRun& build, const SpillRun& probe) const {
    Reservation memory_of_matches(job_.budget());
    std::vector<RowMatch> matches;
    if (shape_.probe.alone != JoinShape::Alone::none) {
      memory_of_matches.grow(probe.rows() * sizeof(RowMatch), "a join");
      matches.resize(probe.rows());
    }
    Results results(job_, build.pieces());
    for (std::size_t piece = 0, block = 0; piece < build.pieces(); ++block) {
      Workspace memory = Workspace::after_spilling(job_);
      std::vector<Batch> pieces;
      do {
        pieces.push_back(build.read(piece++));
      } while (piece < build.pieces() && memory.try_grow(bytes_for(pieces.back().rows, bytes_of(pieces.back()))));
      join_block(std::move(pieces), probe, matches, piece == build.pieces(), results.probed[block],
                 results.alone[block]);
    }
    return results;
  }

  /// `matches` may be empty if no other block needs them.
  void join_block(std::vector<Batch> pieces, const SpillRun& probe, std::span<RowMatch> matches, bool is_last,
                  SpillRun& probed, SpillRun& alone) const {
    Batch rows = pieces.empty() ? empty_batch(shape_.build.node.columns) : concatenate(std::exchange(pieces, {}));
    const std::size_t build_rows = rows.rows;
    JoinTable table(nullptr, shape_, std::move(rows));
    Prober prober(job_, table);
    RunInlet probed_inlet(probed);
    for (std::size_t piece = 0, done = 0; piece < probe.pieces(); ++piece) {
      job_.check();
      const Batch batch = probe.read(piece);
      prober.start(batch.columns.back().cells<std::uint64_t>()[0]);
      if (matches.empty()) {
        prober.probe(batch, probed_inlet);
      } else {
        prober.probe_block(batch, matches.subspan(std::exchange(done, done + batch.rows), batch.rows), is_last,
                           probed_inlet);
      }
    }
    probed_inlet.close();
    if (shape_.build.alone == JoinShape::Alone::none) return;
    RunInlet alone_inlet(alone);
    table.emit_alone(job_, 0, build_rows, 0, alone_inlet);
    alone_inlet.close();
  }

  const Job& job_;
  const JoinShape& shape_;
};

/// Makes a morsel for each label, out of the rows with its positions.
void emit_in_order(Job& job, std::vector<SpillRun> runs, const std::vector<std::uint64_t>& labels, const Outlet& out,
                   std::size_t first) {
  RunMerger merger(job, std::move(runs));
  Turn turn(job);
  // The last rows of a morsel are pushed while the next one is merged.
  const std::size_t most_waiting = job.budget().limit() / 16 / job.settings().threads;
  const auto fill = [&](std::size_t morsel, Inlet& inlet) {
    std::deque<Batch> waiting;
    std::size_t bytes = 0;
    turn.await(morsel);
    while (std::optional<Batch> rows = merger.next(first_position(morsel + 1))) {
      rows->columns.pop_back();
      rows->label = labels[morsel];
      bytes += bytes_of(waiting.emplace_back(*std::move(rows)));
      for (; bytes > most_waiting; waiting.pop_front()) {
        bytes -= bytes_of(waiting.front());
        job.emit(waiting.front(), inlet);
      }
    }
    turn.pass_on();
    for (; !waiting.empty(); waiting.pop_front()) job.emit(waiting.front(), inlet);
  };
  job.make_morsels(out, labels.size(), fill, first);
}

}  // namespace

std::size_t run_spilled_join(Job& job, JoinShape& shape, BuildRows& build, Workspace& memory, const Outlet& out) {
  SideWriter build_writer(job, shape.build);
  job.parallel_for(build.morsels().size(), [&](std::size_t morsel) {
    build.take_morsel(morsel, [&](const Batch& rows) { build_writer.add(morsel, rows, false); });
    build_writer.add(morsel, {}, true);
  });
  memory.shrink(memory.bytes());
  std::vector<SpillRun> builds = build_writer.finish();

  SideWriter probe_writer(job, shape.probe);
  const std::size_t morsels = run_in_chunks(job, shape.probe.node, [&](std::size_t morsel, Batch rows, bool last) {
    shape.observe(shape.probe, rows);
    probe_writer.add(morsel, std::move(rows), last);
  });
  std::vector<SpillRun> probes = probe_writer.finish();

  std::size_t bytes = 0;
  for (std::size_t shard = 0; shard < builds.size(); ++shard) bytes += builds[shard].bytes() + probes[shard].bytes();
  note_spill(job, shape.node, bytes);

  Results results(job, builds.size());
  job.parallel_for(builds.size(), [&](std::size_t shard) {
    ShardJoiner(job, shape)
        .join(builds[shard], probes[shard], build.rows(), 1, results.probed[shard], results.alone[shard]);
  });
  builds.clear();
  probes.clear();
  if (shape.join.nearest) results.probed[0] = nearest_of_blocks(job, shape, results.probed[0]);

  emit_in_order(job, std::move(results.probed), probe_writer.labels(), out, 0);
  if (shape.build.alone == JoinShape::Alone::none) return morsels;
  std::vector<std::uint64_t> labels = build_writer.labels();
  for (std::uint64_t& label : labels) label = label_alone(label, morsels);
  emit_in_order(job, std::move(results.alone), labels, out, morsels);
  return morsels + labels.size();
}

}  // namespace galley
