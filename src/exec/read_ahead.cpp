#include "exec/read_ahead.h"

#include <condition_variable>
#include <deque>
#include <thread>

#include "base/process_memory.h"

namespace galley {
namespace {

class AheadReader final : public BatchReader {
 public:
  explicit AheadReader(std::unique_ptr<BatchReader> reader) : reader_(std::move(reader)) {
    try {
      thread_ = std::jthread([this](const std::stop_token& stop) { read_all(stop); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): without the thread it only takes longer.
    }
  }

  std::optional<Batch> next() override {
    if (!thread_.joinable()) return reader_->next();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !ready_.empty() || has_ended_; });
    if (ready_.empty()) {
      if (failure_) std::rethrow_exception(failure_);
      return std::nullopt;
    }
    Batch batch = std::move(ready_.front());
    ready_.pop_front();
    changed_.notify_all();
    return batch;
  }

 private:
  void read_all(const std::stop_token& stop) {
    constexpr std::size_t most_ready = 3;
    try {
      const MemoryGuard guard;
      while (std::optional<Batch> batch = reader_->next()) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, stop, [&] { return ready_.size() < most_ready; });
        if (stop.stop_requested()) break;
        ready_.push_back(*std::move(batch));
        changed_.notify_all();
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
  }

  std::unique_ptr<BatchReader> reader_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> ready_;
  std::exception_ptr failure_;
  bool has_ended_ = false;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<BatchReader> read_ahead(std::unique_ptr<BatchReader> reader) {
  return std::make_unique<AheadReader>(std::move(reader));
}

}  // namespace galley
