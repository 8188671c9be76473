#include "exec/spill_run.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "exec/keys.h"

namespace galley {
namespace {

std::span<const std::int64_t> positions_of(const Batch& batch) {
  return {batch.columns.back().cells<std::int64_t>(), batch.rows};
}

/// Each of the parts ascends by position.
Batch interleaved(std::span<const Batch> parts) {
  Batch all = concatenate(parts);
  const std::span positions = positions_of(all);
  if (std::ranges::is_sorted(positions)) return all;
  std::vector<std::uint32_t> order(all.rows);
  const auto [least, greatest] = std::ranges::minmax(positions);
  if (const auto range = static_cast<std::size_t>(greatest - least); range < 8 * all.rows) {
    std::vector<std::uint32_t> starts(range + 1);
    for (const std::int64_t position : positions) ++starts[position - least];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (std::uint32_t row = 0; row < all.rows; ++row) order[starts[positions[row] - least]++] = row;
  } else {
    std::ranges::iota(order, 0U);
    std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return positions[row]; });
  }
  return take(all, order);
}

}  // namespace

SpillRun::SpillRun(const Job& job)
    : file_(std::make_shared<SpillFile>()),
      piece_bytes_(std::clamp<std::size_t>(job.budget().limit() / 1024 / job.settings().threads, 1 << 10, 1 << 18)) {}

std::vector<SpillRun> SpillRun::several(const Job& job, std::size_t count) { return {count, SpillRun(job)}; }

void SpillRun::append(const Batch& batch) {
  if (batch.rows == 0) return;
  if (!pending_.empty() && pending_.front().label != batch.label) flush();
  const std::size_t bytes = bytes_of(batch);
  if (bytes > 2 * piece_bytes_ && batch.rows > 1) {
    append(batch.slice(0, batch.rows / 2));
    return append(batch.slice(batch.rows / 2, batch.rows - batch.rows / 2));
  }
  rows_ += batch.rows;
  bytes_ += bytes;
  // A vector takes some room of its own.
  pending_bytes_ += bytes + 32 * batch.columns.size();
  const bool is_full = pending_bytes_ >= piece_bytes_;
  pending_.push_back(is_full ? batch : detached(batch));
  if (is_full) flush();
}

void SpillRun::flush() {
  if (pending_.empty()) return;
  entries_.push_back(file_->write(concatenate(pending_)));
  pending_.clear();
  pending_bytes_ = 0;
}

Batch with_positions(Batch batch, std::int64_t first) {
  VectorWriter<std::int64_t> positions(batch.rows);
  std::iota(positions.cells(), positions.cells() + batch.rows, first);
  batch.columns.push_back(positions.finish());
  return batch;
}

std::vector<SpillRun> split_run(const Job& job, const SpillRun& run, const std::vector<std::size_t>& keys,
                                std::size_t depth) {
  std::vector<SpillRun> parts = SpillRun::several(job, shard_count);
  for (std::size_t piece = 0; piece < run.pieces(); ++piece) {
    job.check();
    const Batch batch = run.read(piece);
    const ShardedRows rows(Keys::of(pick(batch, keys).columns), depth);
    for (std::size_t shard = 0; shard < shard_count; ++shard) {
      if (!rows[shard].empty()) parts[shard].append(take(batch, rows[shard]));
    }
  }
  std::ranges::for_each(parts, &SpillRun::flush);
  return parts;
}

RunMerger::RunMerger(const Job& job, std::vector<SpillRun> runs) : job_(job) {
  std::erase_if(runs, [](const SpillRun& run) { return run.rows() == 0; });
  // A piece of each is in memory, so there must not be too many.
  while (runs.size() > shard_count) {
    auto groups = runs | std::views::chunk(shard_count);
    std::vector<SpillRun> fewer = SpillRun::several(job, groups.size());
    for (auto into = fewer.begin(); const auto& some : groups) {
      merge_runs(job, {std::move_iterator(some.begin()), std::move_iterator(some.end())}, *into++);
    }
    runs = std::move(fewer);
  }
  for (SpillRun& run : runs) cursors_.push_back({std::move(run)});
}

std::optional<Batch> RunMerger::next(std::int64_t end) {
  job_.check();
  std::erase_if(cursors_, [](const Cursor& at) { return at.rows.rows == 0 && at.next_piece == at.run.pieces(); });
  // Nothing that is still on disk comes before the last row of the piece that ends first.
  std::pair bound(end - 1, cursors_.size());
  for (std::size_t index = 0; Cursor& cursor : cursors_) {
    if (cursor.rows.rows == 0) cursor.rows = cursor.run.read(cursor.next_piece++);
    bound = std::min(bound, {positions_of(cursor.rows).back(), index++});
  }
  std::vector<Batch> parts;
  for (std::size_t index = 0; Cursor& cursor : cursors_) {
    const std::span positions = positions_of(cursor.rows);
    const std::int64_t last = index++ <= bound.second ? bound.first : bound.first - 1;
    const auto count = static_cast<std::size_t>(std::ranges::upper_bound(positions, last) - positions.begin());
    if (count == 0) continue;
    parts.push_back(cursor.rows.slice(0, count));
    cursor.rows = cursor.rows.slice(count, cursor.rows.rows - count);
  }
  return parts.empty() ? std::nullopt : std::optional(interleaved(parts));
}

void merge_runs(const Job& job, std::vector<SpillRun> runs, SpillRun& into) {
  RunMerger merger(job, std::move(runs));
  while (const std::optional<Batch> rows = merger.next()) into.append(*rows);
  into.flush();
}

void note_spill(const Job& job, const Node& node, std::size_t bytes) {
  job.note(node, formatted("spilled {:.1f} MB", static_cast<double>(bytes) / 1e6));
}

}  // namespace galley
