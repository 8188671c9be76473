#include "exec/turns.h"

#include <chrono>

namespace galley {
namespace {

constexpr std::size_t turn_chunk_rows = 1 << 14;
/// More than most morsels have, so that a morsel needs its turn only for a moment at its end.
constexpr std::size_t most_waiting_chunks = 64;

/// Gives the rows of a morsel one label, wherever they came from.
class LabellingInlet final : public Inlet {
 public:
  LabellingInlet(std::uint64_t label, std::unique_ptr<Inlet> next) : label_(label), next_(std::move(next)) {}

  void push(Batch batch) override {
    batch.label = label_;
    next_->push(std::move(batch));
  }
  void close() override { next_->close(); }

 private:
  std::uint64_t label_;
  std::unique_ptr<Inlet> next_;
};

class TurnInlet final : public ChunkingInlet {
 public:
  TurnInlet(const Job& job, Turn& turn, std::size_t morsel, const std::function<ChunkWork(Batch)>& prepare,
            std::unique_ptr<Inlet> next)
      : ChunkingInlet(turn_chunk_rows),
        turn_(turn),
        morsel_(morsel),
        prepare_(prepare),
        memory_(job.budget()),
        next_(morsel, std::move(next)) {}

 private:
  void take_chunk(Batch chunk) override {
    waiting_.push_back(prepare_(std::move(chunk)));
    if (waiting_.size() == most_waiting_chunks || !memory_.try_grow(waiting_.back().bytes)) catch_up(false);
  }

  void finish() override {
    catch_up(true);
    next_.close();
  }

  void catch_up(bool is_last) {
    turn_.await(morsel_);
    memory_.shrink(memory_.bytes());
    std::vector<ChunkWork::Output> outputs;
    for (ChunkWork& work : std::exchange(waiting_, {})) outputs.push_back(work.in_turn());
    if (is_last) turn_.pass_on();
    for (ChunkWork::Output& output : outputs) {
      if (output) std::exchange(output, nullptr)(next_);
    }
  }

  Turn& turn_;
  std::size_t morsel_;
  const std::function<ChunkWork(Batch)>& prepare_;
  Reservation memory_;
  LabellingInlet next_;
  std::vector<ChunkWork> waiting_;
};

}  // namespace

void Turn::await(std::size_t morsel) {
  std::unique_lock lock(mutex_);
  // A morsel that fails never passes the turn on, so look up now and then.
  while (morsel_ != morsel) {
    job_.check();
    passed_.wait_for(lock, std::chrono::milliseconds(2));
  }
}

void Turn::pass_on() {
  const std::scoped_lock lock(mutex_);
  ++morsel_;
  passed_.notify_all();
}

void ChunkingInlet::push(Batch batch) {
  while (batch.rows > 0) {
    pending_.push_back(meter_.take_from(batch));
    if (meter_.is_full()) flush();
  }
}

void ChunkingInlet::close() {
  if (!pending_.empty()) flush();
  finish();
}

void ChunkingInlet::flush() {
  Batch chunk = concatenate(pending_);
  pending_.clear();
  meter_.clear();
  take_chunk(std::move(chunk));
}

std::size_t run_in_turns(Job& job, const Producer& input, const std::function<ChunkWork(Batch)>& prepare,
                         const Outlet& out) {
  Turn turn(job);
  return input(
      [&](std::size_t morsel) { return std::make_unique<TurnInlet>(job, turn, morsel, prepare, out(morsel)); });
}

}  // namespace galley
