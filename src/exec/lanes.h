#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "exec/job.h"

namespace galley {

/// Lets work that needs its rows in order still use every thread.
///
/// Morsels hand in tasks, each for a lane, such as a partition. The tasks of a lane run one at a time and in the order
/// of their morsels; different lanes run in parallel. There is no thread for this: whoever hands in a task also runs
/// those that are due, and waits only if too much is queued. So what a lane sees never depends on timing.
class Lanes {
 public:
  struct Task {
    std::int32_t lane;
    /// Tickets count all tasks from 0, in the order of morsels, so they can number the morsels of the next stage.
    std::move_only_function<void(std::size_t ticket)> work;
  };

  /// `most_queued` counts calls of `submit`. At least two for each thread are always allowed.
  /// `more_early` may wait besides for an earlier morsel to end, which takes long if that is a whole compressed file.
  explicit Lanes(const Job& job, std::size_t most_queued = 0, std::size_t more_early = 0)
      : job_(job), most_queued_(std::max(most_queued, 2 * job.settings().threads)), more_early_(more_early) {}

  /// Every morsel must call this, its final time with `last`. When all such calls have returned, all tasks have run.
  /// A call whose tasks hold much can count as `weight` calls.
  void submit(std::size_t morsel, std::vector<Task> tasks, bool last, std::size_t weight = 1);

  std::size_t tickets() const { return tickets_; }

 private:
  struct Call {
    std::vector<Task> tasks;
    std::size_t weight = 1;
    std::size_t unfinished = 0;
  };

  struct Queued {
    std::size_t ticket;
    Task task;
    std::shared_ptr<Call> call;
  };

  /// What a morsel handed in before its turn.
  struct Early {
    std::vector<std::shared_ptr<Call>> calls;
    bool complete = false;
  };

  void release_due();
  void run_next(std::unique_lock<std::mutex>& lock);

  const Job& job_;
  const std::size_t most_queued_;
  const std::size_t more_early_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// The lowest morsel that is not complete.
  std::size_t turn_ = 0;
  std::size_t tickets_ = 0;
  std::map<std::size_t, Early> early_;
  /// A task stays at the front of its lane while it runs.
  std::unordered_map<std::int32_t, std::deque<Queued>> lanes_;
  /// The ticket and lane of each task that can start.
  std::set<std::pair<std::size_t, std::int32_t>> ready_;
  std::size_t early_calls_ = 0;
  std::size_t released_calls_ = 0;
};

}  // namespace galley
