#include "exec/kept_rows.h"

#include <mutex>
#include <variant>

#include "exec/spill_file.h"
#include "exec/step.h"

namespace galley {
namespace {

class LocalRows final : public KeptRows {
 public:
  LocalRows(Job& job, const Node& plan) : KeptRows(plan.columns), memory_(job.budget()) {
    run_in_chunks(job, plan, [&](std::size_t morsel, const Batch& batch, bool /*last*/) {
      if (batch.rows == 0) return;
      Chunk chunk = memory_.try_grow(bytes_of(batch)) ? Chunk(detached(batch)) : Chunk(file_.write(batch));
      const std::scoped_lock lock(mutex_);
      morsels_.resize(std::max(morsels_.size(), morsel + 1));
      morsels_[morsel].push_back(std::move(chunk));
    });
    std::erase_if(morsels_, [](const std::vector<Chunk>& chunks) { return chunks.empty(); });
  }

  std::size_t replay(Job& job, const std::vector<Column>& wanted, const Outlet& out) const override {
    const std::vector<std::size_t> places = places_of(wanted, columns());
    job.make_morsels(out, morsels_.size(), [&](std::size_t morsel, Inlet& inlet) {
      for (const Chunk& chunk : morsels_[morsel]) {
        job.check();
        const Batch* const held = std::get_if<Batch>(&chunk);
        job.emit(held ? pick(*held, places) : file_.read(std::get<SpillFile::Entry>(chunk), places), inlet);
      }
    });
    return morsels_.size();
  }

 private:
  using Chunk = std::variant<Batch, SpillFile::Entry>;

  Reservation memory_;
  std::mutex mutex_;
  std::vector<std::vector<Chunk>> morsels_;
  SpillFile file_;
};

}  // namespace

std::unique_ptr<KeptRows> keep_here(Job& job, const Node& plan) { return std::make_unique<LocalRows>(job, plan); }

}  // namespace galley
