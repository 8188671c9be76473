#pragma once

#include <condition_variable>
#include <mutex>

#include "exec/chunk_meter.h"
#include "exec/job.h"

// For operators whose morsels run in parallel, but for a short step that needs what the morsels before have left.
namespace galley {

/// Goes from morsel to morsel, in order.
class Turn {
 public:
  explicit Turn(const Job& job) : job_(job) {}

  /// Returns when all morsels before this one have passed the turn on.
  void await(std::size_t morsel);
  void pass_on();

 private:
  const Job& job_;
  std::mutex mutex_;
  std::condition_variable passed_;
  std::size_t morsel_ = 0;
};

/// Regroups a morsel's batches into chunks, which do not depend on the batch size.
class ChunkingInlet : public Inlet {
 public:
  explicit ChunkingInlet(std::size_t most_rows, std::size_t most_bytes = ChunkMeter::usual_bytes)
      : meter_(most_rows, most_bytes) {}

  void push(Batch batch) override;
  void close() final;

 private:
  virtual void take_chunk(Batch chunk) = 0;
  virtual void finish() = 0;

  void flush();

  ChunkMeter meter_;
  std::vector<Batch> pending_;
};

/// Sends rows to an outlet, and returns the number of morsels.
using Producer = std::function<std::size_t(const Outlet&)>;

/// What is left to do for a chunk once the work that needs nothing else is done.
struct ChunkWork {
  using Output = std::move_only_function<void(Inlet&)>;

  /// What it holds meanwhile.
  std::size_t bytes = 0;
  /// Runs for one chunk at a time, in their order. What it returns, if anything, runs in parallel again.
  std::move_only_function<Output()> in_turn;
};

/// Each morsel of the input makes one of the output.
std::size_t run_in_turns(Job& job, const Producer& input, const std::function<ChunkWork(Batch chunk)>& prepare,
                         const Outlet& out);

}  // namespace galley
