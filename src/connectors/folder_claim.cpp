#include "connectors/folder_claim.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <random>

#include "base/random.h"
#include "connectors/folder_tree.h"
#include "connectors/remote_calls.h"

namespace galley {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto time_between_renewals = 3s;
/// After this long without a renewal the holder starts no request, and after twice as long others take over.
constexpr auto time_of_validity = 15s;
constexpr auto time_until_abandoned = 2 * time_of_validity;

}  // namespace

/// Makes all the requests, on a thread that may outlast the claim.
class FolderClaim::Keeper {
 public:
  Keeper(const RemoteStore& store, std::string place) : store_(store), place_(std::move(place)) {}

  /// Throws only if the claim's file cannot be removed at the end.
  void run() {
    try {
      acquire();
      held_.set_value();
    } catch (...) {
      held_.set_exception(std::current_exception());
      attempt([&] { withdraw(); });
      return;
    }
    while (pause(time_between_renewals)) attempt([&] { renew(); });
    withdraw();
  }

  std::shared_future<void> held() { return held_.get_future(); }
  bool is_valid() const { return Clock::now() - renewed_.load() < time_of_validity; }

  void release() {
    const std::scoped_lock lock(mutex_);
    is_released_ = true;
    released_.notify_one();
  }

 private:
  void acquire() {
    while (true) {
      renewed_ = Clock::now();
      put_next();
      if (!has_rivals()) return;
      withdraw();
      do {
        // By chance, so that two runs that have met do not meet again.
        if (!pause(std::chrono::milliseconds(20 + chance_() % 200))) return;
      } while (has_rivals());
    }
  }

  void renew() {
    const auto start = Clock::now();
    put_next();
    if (is_valid()) renewed_ = start;
    withdraw(1);
  }

  void put_next() {
    own_.push_back(random_name());
    const auto upload = store_.upload(child_of(place_, own_.back()), "text/plain");
    try {
      upload->send(0, "A run of Galley is publishing here.\n");
      upload->publish();
    } catch (...) {
      attempt([&] { upload->abort(); });
      throw;
    }
  }

  void withdraw(std::size_t kept = 0) {
    for (; own_.size() > kept; own_.erase(own_.begin())) store_.remove(child_of(place_, own_.front()));
  }

  /// Removes the files of killed runs.
  bool has_rivals() {
    const auto start = Clock::now();
    bool has_any = false;
    for (const FileEntry& entry : store_.list(place_, false)) {
      if (std::ranges::contains(own_, entry.name)) continue;
      if (start - first_seen_.try_emplace(entry.name, Clock::now()).first->second < time_until_abandoned) {
        has_any = true;
      } else {
        attempt([&] { store_.remove(child_of(place_, entry.name)); });
      }
    }
    return has_any;
  }

  /// False once the claim is released.
  bool pause(Clock::duration time) {
    std::unique_lock lock(mutex_);
    return !released_.wait_for(lock, time, [&] { return is_released_; });
  }

  const RemoteStore& store_;
  std::string place_;
  std::random_device chance_;
  /// The names that may be there, from the oldest on.
  std::vector<std::string> own_;
  std::map<std::string, Clock::time_point> first_seen_;
  std::promise<void> held_;
  std::atomic<Clock::time_point> renewed_;

  std::mutex mutex_;
  std::condition_variable released_;
  bool is_released_ = false;
};

FolderClaim::FolderClaim(const RemoteStore& store, const std::string& folder, Console& console)
    : folder_(folder), console_(console), keeper_(std::make_shared<Keeper>(store, child_of(folder, ".galley-claims"))) {
  const std::shared_future<void> held = keeper_->held();
  ended_ = in_background([keeper = keeper_] { keeper->run(); });
  try {
    awaited(held);
  } catch (...) {
    keeper_->release();
    // An interrupt must not wait for a silent server. A file that stays only delays the next run.
    ended_.wait_for(500ms);
    throw;
  }
}

FolderClaim::~FolderClaim() {
  keeper_->release();
  try {
    ended_.get();
  } catch (const std::exception& failure) {
    console_.warn(formatted("the next run that writes {} will wait {} seconds: {}", folder_,
                            time_until_abandoned.count(), failure.what()));
  }
}

void FolderClaim::check() const {
  if (keeper_->is_valid()) return;
  throw Error(Code::io, "cannot write {}: our claim to it was not renewed for {} seconds, so another run may take over",
              folder_, time_of_validity.count());
}

}  // namespace galley
