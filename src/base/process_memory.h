#pragma once

#include <cstddef>
#include <limits>
#include <new>
#include <string>

#include "base/error.h"

namespace galley {

// The memory of the whole process. `MemoryBudget` is what the operators of one run count.

inline constexpr std::size_t no_memory_limit = std::numeric_limits<std::size_t>::max();

/// The least limit of this process's control groups, of either version, and of those above them. `root` comes before
/// the system's paths.
std::size_t container_memory(const std::string& root = "");

/// The share of the machine's or the container's memory that a run takes unless it is told otherwise.
std::size_t default_memory_limit();

/// For a process that does one run, before that starts. Without it the process is held only to the machine's memory.
void limit_process_memory(std::size_t limit, std::size_t threads);
/// What that was given, for caches that belong to no run.
std::size_t process_memory_limit();

/// What a guarded allocation throws in place of taking the process far beyond its limit.
class MemoryExceeded final : public std::bad_alloc {
 public:
  Error error() const;
};

/// The last resort for what no operator can reserve or spill: one huge value, a track, the arrays of a transform.
///
/// While a guard lives, its thread's allocations now and then look at the resident size, and above the limit have the
/// allocator give back its free pages. Other threads belong to libraries, which may not survive an exception.
class MemoryGuard {
 public:
  MemoryGuard();
  MemoryGuard(const MemoryGuard&) = delete;
  ~MemoryGuard();

  /// The allocator calls this first. `release` gives its free pages back to the system.
  static void before_allocating(std::size_t bytes, void (*release)()) {
    if (bytes < unchecked_bytes_) [[likely]] {
      unchecked_bytes_ -= bytes;
    } else {
      check(bytes, release);
    }
  }

 private:
  static void check(std::size_t bytes, void (*release)());

  static constinit thread_local std::size_t unchecked_bytes_;
};

}  // namespace galley
