#include "exec/lanes.h"

#include <chrono>

namespace galley {

void Lanes::submit(std::size_t morsel, std::vector<Task> tasks, bool last, std::size_t weight) {
  std::unique_lock lock(mutex_);
  Early& early = early_[morsel];
  early.complete = last;
  if (!tasks.empty()) {
    early.calls.push_back(std::make_shared<Call>(std::move(tasks), weight));
    early_calls_ += weight;
  }
  release_due();
  while (true) {
    while (!ready_.empty()) run_next(lock);
    // The morsel whose turn it is must not wait for later ones, which wait for it.
    const std::size_t early_excess = morsel > turn_ ? early_calls_ - std::min(early_calls_, more_early_) : 0;
    if (released_calls_ + early_excess <= most_queued_) return;
    // A thread that fails does not pass by here, so look up now and then.
    changed_.wait_for(lock, std::chrono::milliseconds(20));
    job_.check();
  }
}

void Lanes::release_due() try {
  while (const auto due = early_.extract(turn_)) {
    for (const std::shared_ptr<Call>& call : due.mapped().calls) {
      call->unfinished = call->tasks.size();
      for (Task& task : std::exchange(call->tasks, {})) {
        const std::int32_t number = task.lane;
        std::deque<Queued>& lane = lanes_[number];
        lane.push_back({tickets_++, std::move(task), call});
        if (lane.size() == 1) ready_.emplace(lane.front().ticket, number);
      }
      early_calls_ -= call->weight;
      released_calls_ += call->weight;
    }
    if (!due.mapped().complete) break;
    ++turn_;
  }
  changed_.notify_all();
} catch (...) {
  // Memory ran out, and the tasks that are lost may be any morsel's.
  job_.abandon();
  throw;
}

// The lowest ticket goes first: the next stage may be waiting for it.
void Lanes::run_next(std::unique_lock<std::mutex>& lock) {
  const auto [ticket, number] = ready_.extract(ready_.begin()).value();
  std::deque<Queued>& lane = lanes_[number];
  auto work = std::move(lane.front().task.work);
  lock.unlock();
  try {
    work(ticket);
  } catch (...) {
    // The task may be of a morsel before this thread's own, and others may be waiting for it.
    job_.abandon();
    throw;
  }
  work = nullptr;
  lock.lock();
  if (Call& call = *lane.front().call; --call.unfinished == 0) {
    released_calls_ -= call.weight;
    changed_.notify_all();
  }
  lane.pop_front();
  if (!lane.empty()) ready_.emplace(lane.front().ticket, number);
}

}  // namespace galley
