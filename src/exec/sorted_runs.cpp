#include "exec/sorted_runs.h"

#include "exec/held_rows.h"
#include "exec/radix_sort.h"

namespace galley {
namespace {

constexpr std::size_t least_slab_blocks = 16;
constexpr std::size_t most_loose_keys = 64;

std::size_t place_among(const std::vector<std::uint64_t>& starts, std::uint64_t row) {
  return static_cast<std::size_t>(std::ranges::upper_bound(starts, row) - starts.begin()) - 1;
}

}  // namespace

void SortedRun::append(SpillFile& file, const Batch& block, const RowOrder& order) {
  blocks.push_back(file.write(block));
  starts.push_back(starts.back() + block.rows);
  Batch keys = pick(block, order.places());
  keys.origins.clear();
  first_keys.push_back(copy_of_row(keys, 0));
  if (blocks.size() % most_loose_keys != 0) return;
  Batch together = detached(concatenate(std::span(first_keys).last(most_loose_keys)));
  first_keys.resize(first_keys.size() - most_loose_keys);
  first_keys.push_back(std::move(together));
}

MergedRuns::MergedRuns(Job& job, const SpillFile& file, std::vector<SortedRun> runs, const RowOrder& order,
                       bool in_parallel)
    : file_(file), runs_(std::move(runs)), order_(order), cuts_(runs_.size()) {
  for (SortedRun& run : runs_) run.first_keys = {concatenate(run.first_keys)};
  const Batch bounds = choose_bounds(job);
  for_each_index(job, in_parallel, runs_.size(),
                 [&](std::size_t run) { cuts_[run] = find_cuts(job, runs_[run], bounds); });
  slabs_.resize(bounds.rows + 1);
  starts_.resize(bounds.rows + 2);
  for (const auto& cuts : cuts_) std::ranges::transform(starts_, cuts, starts_.begin(), std::plus());
}

// A slab shares a block of each run with the next, so it has enough blocks for that to matter little.
Batch MergedRuns::choose_bounds(Job& job) const {
  std::vector<Batch> of_runs;
  of_runs.reserve(runs_.size());
  for (const SortedRun& run : runs_) of_runs.push_back(run.first_keys.front());
  const Batch keys = concatenate(of_runs);
  const std::vector<std::uint32_t> order = sort_rows(job, keys, order_.of_keys_alone(), false);
  const std::size_t step = std::max(least_slab_blocks, 2 * runs_.size());
  std::vector<std::uint32_t> chosen;
  for (std::size_t place = step; place < order.size(); place += step) chosen.push_back(order[place]);
  return take(keys, chosen);
}

std::vector<std::uint64_t> MergedRuns::find_cuts(const Job& job, const SortedRun& run, const Batch& bounds) const {
  const RowOrder order = order_.of_keys_alone();
  std::vector<std::uint64_t> cuts{0};
  std::size_t blocks_before = 0;
  Batch keys;
  for (std::size_t bound = 0; bound < bounds.rows; ++bound) {
    job.check();
    const auto count_before = [&](const Batch& rows) {
      return bisect(0UZ, rows.rows, [&](std::size_t row) { return order.compare(rows, row, bounds, bound) < 0; });
    };
    if (const std::size_t blocks = count_before(run.first_keys.front()); blocks != blocks_before) {
      blocks_before = blocks;
      keys = file_.read(without_origins(run.blocks[blocks - 1]), order_.places());
    }
    cuts.push_back(blocks_before == 0 ? 0 : run.starts[blocks_before - 1] + count_before(keys));
  }
  cuts.push_back(run.starts.back());
  return cuts;
}

void MergedRuns::read(Job& job, std::uint64_t begin, std::uint64_t end, const std::vector<std::size_t>& places,
                      std::size_t step, const std::function<void(Batch)>& take_rows) {
  while (begin < end) {
    job.check();
    const std::size_t slab = place_among(starts_, begin);
    const std::uint64_t count = std::min(end, starts_[slab + 1]) - begin;
    const std::shared_ptr<const Loaded> loaded = claim(job, slab, count);
    const Batch rows = pick(loaded->rows, places);
    const Rows order = Rows(loaded->order).subspan(begin - starts_[slab], count);
    for (std::size_t done = 0; done < count; done += step) {
      take_rows(take(rows, order.subspan(done, std::min(step, count - done))));
    }
    begin += count;
  }
}

std::shared_ptr<const MergedRuns::Loaded> MergedRuns::claim(Job& job, std::size_t slab, std::uint64_t rows) {
  auto& [mutex, loaded, unread] = slabs_[slab];
  const std::scoped_lock lock(mutex);
  if (!loaded) {
    loaded = std::make_shared<const Loaded>(load(job, slab));
    unread = loaded->rows.rows;
  }
  unread -= std::min(unread, rows);
  return unread == 0 ? std::move(loaded) : loaded;
}

MergedRuns::Loaded MergedRuns::load(Job& job, std::size_t slab) const {
  std::vector<Batch> parts;
  for (std::size_t index = 0; index < runs_.size(); ++index) {
    const SortedRun& run = runs_[index];
    for (std::uint64_t row = cuts_[index][slab], end = cuts_[index][slab + 1]; row < end; row += parts.back().rows) {
      const std::size_t block = place_among(run.starts, row);
      parts.push_back(
          file_.read(run.blocks[block]).slice(row - run.starts[block], std::min(end, run.starts[block + 1]) - row));
    }
  }
  Batch rows = concatenate(std::exchange(parts, {}));
  std::vector<std::uint32_t> order = sort_rows(job, rows, order_, false);
  return {std::move(rows), std::move(order)};
}

}  // namespace galley
