#pragma once

#include <atomic>

#include "base/error.h"

namespace galley {

/// A request to stop, which long-running work looks at between batches.
class Cancellation {
 public:
  /// A request to `parent` reaches this one too.
  explicit Cancellation(const Cancellation* parent = nullptr) : parent_(parent) {}

  /// Safe in a signal handler.
  void request() { requested_.store(true, std::memory_order_relaxed); }

  /// For a session that goes on after a statement was stopped. No work may be running.
  void withdraw() { requested_.store(false, std::memory_order_relaxed); }

  bool requested() const { return requested_.load(std::memory_order_relaxed) || (parent_ && parent_->requested()); }

  void check() const {
    if (requested()) throw Error(Code::cancelled, "interrupted");
  }

 private:
  const Cancellation* parent_;
  std::atomic<bool> requested_ = false;
};

}  // namespace galley
