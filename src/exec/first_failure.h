#pragma once

#include <exception>
#include <limits>
#include <mutex>

#include "base/error.h"

namespace galley {

/// Of the errors of several threads, the one that a run on one thread would have met first.
class FirstFailure {
 public:
  /// Notes the exception that is being handled. An interruption may follow from another error, so it comes last.
  void record(std::size_t index) {
    try {
      throw;
    } catch (const Error& error) {
      keep(error.code() == Code::cancelled ? std::numeric_limits<std::size_t>::max() : index);
    } catch (...) {
      keep(index);
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void keep(std::size_t rank) {
    const std::scoped_lock lock(mutex_);
    if (error_ && rank >= rank_) return;
    rank_ = rank;
    error_ = std::current_exception();
  }

  std::mutex mutex_;
  std::size_t rank_ = 0;
  std::exception_ptr error_;
};

}  // namespace galley
