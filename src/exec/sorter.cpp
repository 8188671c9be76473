#include "exec/sorter.h"

#include <numeric>

#include "exec/held_rows.h"
#include "exec/radix_sort.h"
#include "exec/spill_run.h"
#include "exec/turns.h"

namespace galley {
namespace {

constexpr std::size_t input_chunk_rows = 1 << 14;
constexpr std::size_t output_morsel_rows = 1 << 16;
constexpr std::size_t most_rows_in_memory = std::size_t{1} << 31;
constexpr std::size_t most_runs_at_once = 64;

/// A row's sequence number is its morsel's number, and then so many bits for its place in that.
constexpr int sequence_bits = 38;

/// Column by column, so that only few are in memory twice.
Batch concatenate_and_free(Job& job, std::vector<Batch> batches, bool in_parallel) {
  Batch all{.columns = std::vector<Vector>(batches.front().columns.size())};
  const auto move_column = [&](std::size_t column) {
    std::vector<Vector> parts;
    parts.reserve(batches.size());
    for (Batch& batch : batches) parts.push_back(std::exchange(batch.columns[column], {}));
    all.columns[column] = concatenate(parts);
  };
  for_each_index(job, in_parallel && batches.size() > 4, all.columns.size(), move_column);
  for (Batch& batch : batches) batch.columns.clear();
  Batch rest = concatenate(batches);
  rest.columns = std::move(all.columns);
  return rest;
}

}  // namespace

class Sorter::Input final : public ChunkingInlet {
 public:
  Input(Sorter& sorter, std::size_t morsel)
      : ChunkingInlet(std::clamp<std::uint64_t>(sorter.limit_, default_batch_rows, input_chunk_rows)),
        sorter_(sorter),
        morsel_(morsel) {}

  void push(Batch batch) override {
    if (const auto threshold = sorter_.is_limited() ? sorter_.threshold() : nullptr) {
      const auto kept = sorter_.order_.rows_before(batch, threshold->row, morsel_ < threshold->morsel);
      if (kept.empty()) return;
      // A few rows must not hold on to all the texts of their batch.
      if (kept.size() < batch.rows) batch = detached(take(batch, kept));
    }
    ChunkingInlet::push(std::move(batch));
  }

 private:
  void take_chunk(Batch chunk) override {
    if (morsel_ >> (63 - sequence_bits) || (rows_ + chunk.rows) >> sequence_bits) {
      throw Error(Code::limit, "too many rows to sort");
    }
    const auto sequence = static_cast<std::int64_t>(morsel_ << sequence_bits | rows_);
    rows_ += chunk.rows;
    if (sorter_.is_limited()) chunk = with_positions(std::move(chunk), sequence);
    sorter_.add({with_own_texts(std::move(chunk)), sequence});
  }

  void finish() override {}

  Sorter& sorter_;
  std::size_t morsel_;
  std::uint64_t rows_ = 0;
};

Sorter::Sorter(Job& job, RowOrder order, std::uint64_t limit)
    : job_(job), order_(std::move(order)), limit_(limit), memory_(job.budget()) {}

std::unique_ptr<Inlet> Sorter::open(std::size_t morsel) { return std::make_unique<Input>(*this, morsel); }

std::shared_ptr<const Sorter::Threshold> Sorter::threshold() {
  const std::scoped_lock lock(mutex_);
  return threshold_;
}

RowOrder Sorter::order_with_sequence(const Batch& rows) const {
  RowOrder order = order_;
  order.keys.push_back({rows.columns.size() - 1});
  return order;
}

void Sorter::add(Chunk chunk) {
  const std::size_t bytes = bytes_of(chunk.rows) + chunk.rows.rows * sort_bytes_per_row;
  const bool is_granted = memory_.try_grow(bytes);
  chunk.bytes = bytes;
  chunk.is_reserved = is_granted;

  std::unique_lock lock(mutex_);
  chunk_rows_ += chunk.rows.rows;
  chunk_bytes_ += bytes;
  row_bytes_ = std::max(row_bytes_, bytes / chunk.rows.rows);
  chunks_.push_back(std::move(chunk));
  // Where others have taken the whole budget, runs of a few rows would cost more memory than they free.
  const std::size_t least_run_bytes = job_.budget().spill_limit() / (8 * job_.settings().threads);
  if (chunk_rows_ >= most_rows_in_memory || (!is_granted && chunk_bytes_ > least_run_bytes)) {
    // Only this thread's share, so that the others have some to sort when they are refused in their turn.
    std::vector<Chunk> share = take_chunks(std::max(least_run_bytes, memory_.bytes() / job_.settings().threads));
    lock.unlock();
    spill(std::move(share));
  } else if (chunk_rows_ / 2 >= limit_) {
    std::vector<Chunk> all = take_chunks(chunk_bytes_);
    lock.unlock();
    keep_first_rows(std::move(all));
  }
}

std::vector<Sorter::Chunk> Sorter::take_chunks(std::size_t bytes) {
  std::vector<Chunk> taken;
  for (std::size_t sum = 0; !chunks_.empty() && sum <= bytes; chunks_.pop_back()) {
    sum += chunks_.back().bytes;
    chunk_bytes_ -= chunks_.back().bytes;
    chunk_rows_ -= chunks_.back().rows.rows;
    taken.push_back(std::move(chunks_.back()));
  }
  return taken;
}

Sorter::Sorted Sorter::sort(std::vector<Chunk> chunks, bool in_parallel) {
  std::ranges::sort(chunks, {}, &Chunk::sequence);
  Sorted sorted;
  std::vector<Batch> batches;
  for (Chunk& chunk : chunks) {
    batches.push_back(std::move(chunk.rows));
    sorted.reserved += chunk.is_reserved ? chunk.bytes : 0;
  }
  sorted.rows = concatenate_and_free(job_, std::move(batches), in_parallel);
  const RowOrder order = is_limited() ? order_with_sequence(sorted.rows) : order_;
  sorted.order = sort_rows(job_, sorted.rows, order, in_parallel, limit_);
  if (sorted.order.size() == limit_) {
    Batch last = copy_of_row(sorted.rows, sorted.order.back());
    const auto morsel = static_cast<std::size_t>(*last.columns.back().cells<std::int64_t>() >> sequence_bits);
    const std::scoped_lock lock(mutex_);
    if (!threshold_ || order.compare(last, 0, threshold_->row, 0) < 0) {
      threshold_ = std::make_shared<const Threshold>(std::move(last), morsel);
    }
  }
  return sorted;
}

void Sorter::keep_first_rows(std::vector<Chunk> chunks) {
  Sorted sorted = sort(std::move(chunks), false);
  Batch kept = detached(take(std::exchange(sorted.rows, {}), sorted.order));
  memory_.shrink(sorted.reserved);
  add({std::move(kept)});
}

void Sorter::spill(std::vector<Chunk> chunks) {
  std::size_t bytes = 0;
  for (Chunk& chunk : chunks) {
    if (!is_limited()) chunk.rows = with_positions(std::move(chunk.rows), chunk.sequence);
    bytes += chunk.bytes;
  }
  const Sorted sorted = sort(std::move(chunks), false);
  // Each thread merges a slab of two or three blocks for each run, and holds that twice.
  const std::size_t block_bytes =
      std::max<std::size_t>(32 << 10, job_.budget().limit() / (16 * most_runs_at_once * job_.settings().threads));
  const std::size_t block_rows =
      std::clamp<std::size_t>(block_bytes / (bytes / sorted.rows.rows), 1, std::max(job_.settings().batch_rows, 16UZ));
  const RowOrder order = order_with_sequence(sorted.rows);
  SortedRun run;
  for (std::size_t done = 0; done < sorted.order.size(); done += block_rows) {
    job_.check();
    const Rows some = Rows(sorted.order).subspan(done, std::min(block_rows, sorted.order.size() - done));
    run.append(file_, take(sorted.rows, some), order);
  }
  memory_.shrink(sorted.reserved);
  const std::scoped_lock lock(mutex_);
  runs_.push_back(std::move(run));
  run_order_ = order;
  block_rows_ = block_rows;
}

void Sorter::finish(const Node& node, bool in_parallel) {
  if (runs_.empty()) {
    if (!chunks_.empty()) sorted_ = sort(std::move(chunks_), in_parallel);
    rows_ = sorted_.order.size();
    return;
  }
  std::vector<std::vector<Chunk>> shares;
  for (const std::size_t bytes = chunk_bytes_ / job_.settings().threads; !chunks_.empty();) {
    shares.push_back(take_chunks(bytes));
  }
  for_each_index(job_, in_parallel, shares.size(), [&](std::size_t share) { spill(std::move(shares[share])); });
  job_.note(node, "spilled");
  while (runs_.size() > most_runs_at_once) merge_runs(in_parallel);
  merged_.emplace(job_, file_, std::move(runs_), run_order_, in_parallel);
  rows_ = std::min(limit_, merged_->rows());
}

/// Makes fewer and longer runs.
void Sorter::merge_runs(bool in_parallel) {
  std::vector<std::size_t> all_columns(run_order_.keys.back().place + 1);
  std::ranges::iota(all_columns, 0UZ);
  const std::size_t needed = (runs_.size() + most_runs_at_once - 1) / most_runs_at_once;
  std::vector<SortedRun> longer(std::max(needed, std::min(job_.settings().threads, most_runs_at_once)));
  for_each_index(job_, in_parallel, longer.size(), [&](std::size_t index) {
    std::vector<SortedRun> some;
    for (std::size_t run = index; run < runs_.size(); run += longer.size()) some.push_back(std::move(runs_[run]));
    MergedRuns merged(job_, file_, std::move(some), run_order_, false);
    merged.read(job_, 0, std::min(limit_, merged.rows()), all_columns, block_rows_,
                [&](const Batch& block) { longer[index].append(file_, block, run_order_); });
  });
  runs_ = std::move(longer);
}

std::size_t Sorter::emit(Job& job, const std::vector<std::size_t>& places, const Outlet& out,
                         std::uint64_t least_morsels) {
  const std::uint64_t morsel_rows =
      least_morsels > 1 ? std::clamp<std::uint64_t>(rows_ / least_morsels, 1, output_morsel_rows) : output_morsel_rows;
  const std::size_t morsels = (rows_ + morsel_rows - 1) / morsel_rows;
  job.make_morsels(out, morsels, [&](std::size_t morsel, Inlet& inlet) {
    const std::uint64_t begin = morsel * morsel_rows;
    read(job, begin, std::min(rows_, begin + morsel_rows), places, [&](Batch batch) {
      job.check();
      batch.label = morsel;
      inlet.push(std::move(batch));
    });
  });
  return morsels;
}

void Sorter::read(Job& job, std::uint64_t begin, std::uint64_t end, const std::vector<std::size_t>& places,
                  const std::function<void(Batch)>& take_rows) {
  const std::size_t step = std::clamp(ChunkMeter::usual_bytes / row_bytes_, 1UZ, job.settings().batch_rows);
  if (merged_) return merged_->read(job, begin, end, places, step, take_rows);
  for (; begin < end; begin += step) {
    take_rows(take(pick(sorted_.rows, places), Rows(sorted_.order).subspan(begin, std::min(step, end - begin))));
  }
}

}  // namespace galley
