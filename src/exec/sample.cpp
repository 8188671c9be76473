#include <mutex>
#include <queue>
#include <ranges>

#include "exec/held_rows.h"
#include "exec/operators.h"
#include "exec/sorter.h"
#include "exec/step.h"

namespace galley {
namespace {

/// Drops rows that cannot be in the sample, if there is room to remember its least ranks so far.
class Sieve {
 public:
  Sieve(const Job& job, std::uint64_t count)
      : count_(count), has_room_(count <= job.budget().limit() / 64 / sizeof(double)) {}

  /// Few rows of a long input ever pass.
  Batch candidates(const Batch& chunk, std::size_t place) {
    if (!has_room_) return chunk;
    std::unique_lock lock(mutex_);
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < chunk.rows; ++row) {
      const double rank = chunk.columns[place].cells<double>()[row];
      if (least_.size() == count_ && rank > least_.top()) continue;
      least_.push(rank);
      if (least_.size() > count_) least_.pop();
      rows.push_back(row);
    }
    lock.unlock();
    return take(chunk, rows);
  }

 private:
  std::uint64_t count_;
  bool has_room_;
  std::mutex mutex_;
  std::priority_queue<double> least_;
};

struct Candidates {
  Shelf::Item rows;
  /// How many are in the sample. Where ranks are tied, that may be fewer than qualify.
  std::size_t taken = 0;
};

using Morsels = std::vector<std::vector<Candidates>>;

/// The greatest rank in the sample. There is a candidate.
double last_rank(Job& job, const Node& node, const Shelf& shelf, const Morsels& morsels, std::size_t place,
                 std::uint64_t count) {
  Sorter sorter(job, {{{0}}}, count);
  job.make_morsels(std::bind_front(&Sorter::open, &sorter), morsels.size(), [&](std::size_t morsel, Inlet& inlet) {
    for (const Candidates& some : morsels[morsel]) inlet.push(shelf.get(some.rows, {place}, false));
  });
  sorter.finish(node);
  double rank = 0;
  sorter.read(job, sorter.rows() - 1, sorter.rows(), {0},
              [&](const Batch& row) { rank = *row.columns[0].cells<double>(); });
  return rank;
}

std::vector<std::uint32_t> rows_up_to(double last, const Vector& ranks) {
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < ranks.size(); ++row) {
    if (!(ranks.cells<double>()[row] > last)) rows.push_back(row);
  }
  return rows;
}

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Sample& sample, const Outlet& out) {
  const std::size_t rank = place_of(sample.rank, node.input()->columns);
  const std::vector<std::size_t> output = places_of(node.columns, node.input()->columns);
  Shelf shelf(job.budget());
  Sieve sieve(job, sample.count);
  std::mutex mutex;
  Morsels morsels;
  run_in_chunks(job, *node.input(), [&](std::size_t morsel, const Batch& chunk, bool /*last*/) {
    const Batch candidates = sieve.candidates(chunk, rank);
    if (candidates.rows == 0) return;
    Shelf::Item rows = shelf.put(candidates);
    const std::scoped_lock lock(mutex);
    morsels.resize(std::max(morsels.size(), morsel + 1));
    morsels[morsel].push_back({std::move(rows)});
  });
  shelf.report(job, node);
  std::erase_if(morsels, [](const std::vector<Candidates>& chunks) { return chunks.empty(); });
  if (morsels.empty()) return 0;

  const double last = last_rank(job, node, shelf, morsels, rank, sample.count);
  for (std::uint64_t left = sample.count; Candidates& some : morsels | std::views::join) {
    job.check();
    some.taken = std::min<std::uint64_t>(left, rows_up_to(last, shelf.get(some.rows, {rank}, false).columns[0]).size());
    left -= some.taken;
  }
  job.make_morsels(out, morsels.size(), [&](std::size_t morsel, Inlet& inlet) {
    for (Candidates& some : morsels[morsel]) {
      job.check();
      const Batch rows = shelf.remove(std::move(some.rows));
      job.emit(take(pick(rows, output), Rows(rows_up_to(last, rows.columns[rank])).first(some.taken)), inlet);
    }
  });
  return morsels.size();
}

}  // namespace galley
