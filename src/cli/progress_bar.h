#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <thread>

#include "base/ledger.h"
#include "base/progress.h"

namespace galley {

/// Shows on standard error, a terminal, how far the work is, once it has taken a second. Such work ends with a line for
/// each output.
class ProgressBar final : public Progress {
 public:
  explicit ProgressBar(const Ledger& ledger) : ledger_(ledger) {}

  void begin_plan(std::uint64_t bytes) override;
  void add_read(std::uint64_t rows, std::uint64_t bytes) override;
  void end_work() override;

  /// The bar is off the screen until the lock is released.
  std::unique_lock<std::mutex> hide();

 private:
  using Clock = std::chrono::steady_clock;

  void draw_until(const std::stop_token& stop);
  std::string line() const;

  const Ledger& ledger_;
  std::atomic<std::uint64_t> rows_ = 0, bytes_ = 0;
  std::mutex mutex_;
  std::condition_variable_any stopped_;
  std::uint64_t all_bytes_ = 0;
  Clock::time_point plan_start_;
  bool is_on_screen_ = false;
  bool was_drawn_ = false;
  std::size_t earlier_outputs_ = 0;
  std::jthread drawer_;
};

}  // namespace galley
