#include "exec/profile.h"

#include <algorithm>
#include <ctime>
#include <utility>

namespace galley {
namespace {

thread_local const Node* charged_node = nullptr;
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
  entries_[&node].rows += entry.rows;
  entries_[&node].time += entry.time;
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

Profile::Charge::Charge(Profile* profile, const Node* node) : profile_(profile), outer_(charged_node) {
  switch_to(node);
}

Profile::Charge::~Charge() { switch_to(outer_); }

const Node* Profile::Charge::current_node() { return charged_node; }

void Profile::Charge::switch_to(const Node* node) {
  if (!profile_) return;
  const std::chrono::nanoseconds now = thread_time();
  const std::chrono::nanoseconds spent = now - std::exchange(charged_since, now);
  if (const Node* const before = std::exchange(charged_node, node)) {
    const std::scoped_lock lock(profile_->mutex_);
    profile_->entries_[before].time += spent;
  }
}

}  // namespace galley
