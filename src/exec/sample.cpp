#include <mutex>
#include <queue>

#include "exec/operators.h"
#include "exec/step.h"

namespace galley {
namespace {

/// The least ranks that have been seen, of which there are at most `count`.
class LeastRanks {
 public:
  explicit LeastRanks(std::uint64_t count) : count_(count) {}

  /// The rows that are among the least so far. Few rows of a long input ever are.
  std::vector<std::uint32_t> offer(const Vector& ranks) {
    const std::scoped_lock lock(mutex_);
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < ranks.size(); ++row) {
      const double rank = ranks.cells<double>()[row];
      if (least_.size() == count_ && rank > least_.top()) continue;
      least_.push(rank);
      if (least_.size() > count_) least_.pop();
      rows.push_back(row);
    }
    return rows;
  }

  /// After the last offer, and in the order of the input: the rows that stayed among the least.
  std::vector<std::uint32_t> accept(const Vector& ranks) {
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < ranks.size() && accepted_ < count_; ++row) {
      if (ranks.cells<double>()[row] > least_.top()) continue;
      rows.push_back(row);
      ++accepted_;
    }
    return rows;
  }

 private:
  std::uint64_t count_;
  std::uint64_t accepted_ = 0;
  std::mutex mutex_;
  std::priority_queue<double> least_;
};

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Sample& sample, const Outlet& out) {
  const std::size_t rank = place_of(sample.rank, node.input()->columns);
  const std::vector<std::size_t> output = places_of(node.columns, node.input()->columns);
  Reservation memory(job.budget());
  LeastRanks least(sample.count);
  auto morsels = gather(job, *node.input(), [&](const Batch& chunk) {
    const Batch candidates = take(chunk, least.offer(chunk.columns[rank]));
    memory.grow(bytes_of(candidates), "LIMIT");
    return detached(candidates);
  });
  for (std::vector<Batch>& chunks : morsels) {
    for (Batch& chunk : chunks) chunk = take(pick(chunk, output), least.accept(chunk.columns[rank]));
  }
  job.make_morsels(out, morsels.size(), [&](std::size_t morsel, Inlet& inlet) {
    for (const Batch& chunk : morsels[morsel]) job.emit(chunk, inlet);
  });
  return morsels.size();
}

}  // namespace galley
