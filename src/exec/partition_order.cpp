#include "exec/partition_order.h"

#include <mutex>
#include <numeric>

#include "exec/sorter.h"

namespace galley {
namespace {

struct Counts {
  std::mutex mutex;
  std::vector<std::uint64_t> of_partitions;
};

class CountingInlet final : public Inlet {
 public:
  CountingInlet(Counts& counts, std::size_t place, std::unique_ptr<Inlet> next)
      : counts_(counts), place_(place), next_(std::move(next)) {}

  void push(Batch batch) override {
    count({batch.columns[place_].cells<std::uint32_t>(), batch.rows});
    next_->push(std::move(batch));
  }

  void close() override { next_->close(); }

 private:
  void count(Rows partitions) {
    const std::size_t end = std::ranges::max(partitions) + 1UZ;
    const std::scoped_lock lock(counts_.mutex);
    counts_.of_partitions.resize(std::max(counts_.of_partitions.size(), end));
    for (const std::uint32_t partition : partitions) ++counts_.of_partitions[partition];
  }

  Counts& counts_;
  std::size_t place_;
  std::unique_ptr<Inlet> next_;
};

}  // namespace

std::size_t run_by_partition(Job& job, const Node& node, const Node& input, std::size_t place, const Outlet& out) {
  Sorter sorter(job, {{{place}}});
  Counts counts;
  job.run(input,
          [&](std::size_t morsel) { return std::make_unique<CountingInlet>(counts, place, sorter.open(morsel)); });
  sorter.finish(node);

  std::vector<std::uint64_t> starts{0};
  std::inclusive_scan(counts.of_partitions.begin(), counts.of_partitions.end(), std::back_inserter(starts));
  std::vector<std::size_t> places(input.columns.size());
  std::ranges::iota(places, 0UZ);
  job.make_morsels(out, counts.of_partitions.size(), [&](std::size_t partition, Inlet& inlet) {
    sorter.read(job, starts[partition], starts[partition + 1], places, [&](Batch rows) {
      job.check();
      rows.label = partition;
      inlet.push(std::move(rows));
    });
  });
  return counts.of_partitions.size();
}

}  // namespace galley
