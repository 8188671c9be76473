#include "exec/coalescing.h"

namespace galley {
namespace {

/// A batch can hold on to the whole buffer that it was read from, so only so many may wait.
constexpr std::size_t most_waiting = 64;

class CoalescingInlet final : public Inlet {
 public:
  CoalescingInlet(std::size_t batch_rows, std::unique_ptr<Inlet> next)
      : batch_rows_(batch_rows), next_(std::move(next)) {}

  void push(Batch batch) override {
    if (batch.rows > batch_rows_ / 8) {
      flush();
      return next_->push(std::move(batch));
    }
    rows_ += batch.rows;
    waiting_.push_back(std::move(batch));
    if (rows_ >= batch_rows_ / 2 || waiting_.size() == most_waiting) flush();
  }

  void close() override {
    flush();
    next_->close();
  }

 private:
  void flush() {
    if (std::exchange(rows_, 0) > 0) next_->push(concatenate(std::exchange(waiting_, {})));
  }

  std::size_t batch_rows_;
  std::unique_ptr<Inlet> next_;
  std::vector<Batch> waiting_;
  std::size_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Inlet> coalescing(const Job& job, std::unique_ptr<Inlet> next) {
  return std::make_unique<CoalescingInlet>(job.settings().batch_rows, std::move(next));
}

}  // namespace galley
