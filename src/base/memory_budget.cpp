#include "base/memory_budget.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/memory_watch.h"
#include "base/process_memory.h"

namespace galley {

constinit thread_local void (*memory_watcher)(const Reservation&) = nullptr;

std::size_t MemoryBudget::machine_memory() {
  static const std::size_t bytes = [] {
    rlimit address_space{};
    ::getrlimit(RLIMIT_AS, &address_space);
    return std::min<std::size_t>({static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)),
                                  container_memory(), address_space.rlim_cur});
  }();
  return bytes;
}

void Reservation::grow(std::size_t bytes, std::string_view purpose) {
  if (grow_within(bytes, budget_.limit_)) return;
  throw Error(Code::limit, "{} needs more than the memory budget of {} MiB", purpose, budget_.limit_ >> 20)
      .hint("raise the budget with --memory-limit or -m");
}

void Reservation::shrink(std::size_t bytes) {
  bytes_ -= bytes;
  budget_.used_ -= bytes;
}

bool Reservation::grow_within(std::size_t bytes, std::size_t limit) {
  if (budget_.used_.fetch_add(bytes) + bytes > limit) {
    budget_.used_ -= bytes;
    return false;
  }
  bytes_ += bytes;
  if (memory_watcher) memory_watcher(*this);
  return true;
}

}  // namespace galley
