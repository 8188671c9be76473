#include "exec/step.h"

#include <algorithm>
#include <mutex>
#include <numeric>

namespace galley {
namespace {

constexpr std::size_t chunk_rows = 1 << 15;

class StepPool {
 public:
  explicit StepPool(const std::function<std::unique_ptr<Step>()>& make_step) : make_step_(make_step) {}

  std::unique_ptr<Step> take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return make_step_();
    std::unique_ptr<Step> step = std::move(idle_.back());
    idle_.pop_back();
    return step;
  }

  void give_back(std::unique_ptr<Step> step) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(step));
  }

 private:
  const std::function<std::unique_ptr<Step>()>& make_step_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Step>> idle_;
};

class StepInlet final : public Inlet {
 public:
  StepInlet(StepPool& pool, std::unique_ptr<Inlet> next) : pool_(pool), next_(std::move(next)) {}

  void push(Batch batch) override {
    if (!step_) {
      step_ = pool_.take();
      step_->start(batch.label);
    }
    step_->process(std::move(batch), *next_);
  }

  void close() override {
    if (step_) pool_.give_back(std::move(step_));
    next_->close();
  }

 private:
  StepPool& pool_;
  std::unique_ptr<Step> step_;
  std::unique_ptr<Inlet> next_;
};

class ChunkInlet final : public Inlet {
 public:
  ChunkInlet(const Node& input, std::size_t morsel, const ChunkHandler& handle, std::size_t most_bytes)
      : input_(input), morsel_(morsel), handle_(handle), meter_(chunk_rows, most_bytes) {}

  void push(Batch batch) override {
    while (batch.rows > 0) {
      if (meter_.is_full()) flush(false);
      pending_.push_back(meter_.take_from(batch));
    }
  }

  void close() override { flush(true); }

 private:
  void flush(bool last) {
    Batch chunk = pending_.empty() ? empty_batch(input_.columns) : concatenate(pending_);
    pending_.clear();
    meter_.clear();
    handle_(morsel_, std::move(chunk), last);
  }

  const Node& input_;
  std::size_t morsel_;
  const ChunkHandler& handle_;
  std::vector<Batch> pending_;
  ChunkMeter meter_;
};

}  // namespace

std::size_t run_through(Job& job, const Node& input, const std::function<std::unique_ptr<Step>()>& make_step,
                        const Outlet& out) {
  StepPool pool(make_step);
  return job.run(input, [&](std::size_t morsel) { return std::make_unique<StepInlet>(pool, out(morsel)); });
}

std::size_t run_in_chunks(Job& job, const Node& input, const ChunkHandler& handle, std::size_t most_bytes) {
  return job.run(input,
                 [&](std::size_t morsel) { return std::make_unique<ChunkInlet>(input, morsel, handle, most_bytes); });
}

std::vector<std::vector<Batch>> gather(Job& job, const Node& input, const std::function<Batch(Batch)>& keep) {
  std::mutex mutex;
  std::vector<std::vector<Batch>> morsels;
  run_in_chunks(job, input, [&](std::size_t morsel, Batch chunk, bool /*last*/) {
    Batch kept = keep(std::move(chunk));
    const std::scoped_lock lock(mutex);
    morsels.resize(std::max(morsels.size(), morsel + 1));
    if (kept.rows > 0) morsels[morsel].push_back(std::move(kept));
  });
  std::erase_if(morsels, [](const std::vector<Batch>& chunks) { return chunks.empty(); });
  return morsels;
}

std::vector<PartitionRows> split_by_partition(const Batch& batch, const Vector& partitions) {
  if (batch.rows == 0) return {};
  const std::span numbers(partitions.cells<std::int32_t>(), batch.rows);
  const auto [least, greatest] = std::ranges::minmax(numbers);
  if (least == greatest) return {{least, batch}};

  std::vector<std::uint32_t> ends(static_cast<std::size_t>(greatest - least) + 1);
  for (const std::int32_t number : numbers) ++ends[number - least];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  std::vector<std::uint32_t> order(batch.rows);
  for (std::uint32_t row = 0; row < batch.rows; ++row) order[ends[numbers[row] - least]++] = row;

  const Batch sorted = std::ranges::is_sorted(numbers) ? batch : take(batch, order);
  std::vector<PartitionRows> parts;
  std::uint32_t begin = 0;
  for (std::int32_t partition = least; const std::uint32_t end : ends) {
    if (end > begin) parts.push_back({partition, sorted.slice(begin, end - begin)});
    begin = end;
    ++partition;
  }
  return parts;
}

bool morsels_are_partitions(const Node& node, ColumnId partition) {
  if (const auto* cluster = node.as<op::Cluster>()) return cluster->partition == partition;
  const bool keeps_morsels = node.as<op::Project>() || node.as<op::Filter>() || node.as<op::Unpack>();
  const auto* transform = node.as<op::Transform>();
  return (keeps_morsels || (transform && transform->partition.id == partition)) &&
         morsels_are_partitions(*node.input(), partition);
}

std::vector<std::uint32_t> true_rows(const Vector& conditions) {
  std::vector<std::uint32_t> rows(conditions.size());
  const bool* const holds = conditions.cells<bool>();
  std::size_t count = 0;
  // The cell of a NULL is false. No branch, as it would be guessed wrongly half the time.
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    rows[count] = row;
    count += holds[row];
  }
  rows.resize(count);
  return rows;
}

}  // namespace galley
