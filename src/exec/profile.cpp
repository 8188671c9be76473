#include "exec/profile.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/memory_budget.h"
#include "base/memory_watch.h"

namespace galley {
namespace {

thread_local const Node* charged_node = nullptr;
thread_local Profile* charged_profile = nullptr;
thread_local std::chrono::nanoseconds charged_since;

/// It stands still while the thread waits.
std::chrono::nanoseconds thread_time() {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

std::optional<Profile::Entry> Profile::of(const Node& node) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(&node);
  return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

void Profile::add(const Node& node, const Entry& entry) {
  for (const std::string& note : entry.notes) add_note(node, note);
  const std::scoped_lock lock(mutex_);
  Entry& own = entries_[&node];
  own.rows += entry.rows;
  own.time += entry.time;
  own.memory_bytes = std::max(own.memory_bytes, entry.memory_bytes);
  own.spilled_bytes += entry.spilled_bytes;
}

void Profile::add_rows(const Node& node, std::uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  entries_[&node].rows += rows;
}

void Profile::add_note(const Node& node, std::string note) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string>& notes = entries_[&node].notes;
  if (!std::ranges::contains(notes, note)) notes.push_back(std::move(note));
}

Profile::Charge::Charge(Profile* profile, const Node* node)
    : profile_(profile), outer_profile_(charged_profile), outer_(charged_node) {
  switch_to(profile_, node);
}

Profile::Charge::~Charge() { switch_to(outer_profile_, outer_); }

const Node* Profile::Charge::current_node() { return charged_node; }

void Profile::Charge::add_spilled(std::uint64_t bytes) {
  if (!charged_profile) return;
  const std::scoped_lock lock(charged_profile->mutex_);
  charged_profile->entries_[charged_node].spilled_bytes += bytes;
}

void Profile::Charge::note_growth(const Reservation& grown) {
  const std::size_t bytes = grown.bytes();
  const std::scoped_lock lock(charged_profile->mutex_);
  std::size_t& peak = charged_profile->peaks_[{charged_node, &grown}];
  if (bytes > peak) charged_profile->entries_[charged_node].memory_bytes += bytes - std::exchange(peak, bytes);
}

void Profile::Charge::switch_to(Profile* profile, const Node* node) {
  if (!profile_) return;
  charged_profile = node ? profile : nullptr;
  memory_watcher = charged_profile ? note_growth : nullptr;
  const std::chrono::nanoseconds now = thread_time();
  const std::chrono::nanoseconds spent = now - std::exchange(charged_since, now);
  if (const Node* const before = std::exchange(charged_node, node)) {
    const std::scoped_lock lock(profile_->mutex_);
    profile_->entries_[before].time += spent;
  }
}

}  // namespace galley
