#include "base/process_memory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <exception>
#include <filesystem>
#include <fstream>

#include "base/memory_budget.h"

namespace galley {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
/// The program itself takes much of this, whatever the limit.
constexpr std::size_t least_to_trim = 96 * mebibyte;

std::size_t given_limit = no_memory_limit;
std::size_t given_threads = 1;
constinit thread_local int guards = 0;
/// The least resident size since the allocator last gave back its free pages.
std::atomic<std::size_t> trimmed_bytes = 0;

/// A group without a limit has no such file, or says `max`.
std::size_t least_limit(const std::string& mount, std::filesystem::path group, const char* file) {
  std::size_t least = no_memory_limit;
  // In a container the mount may be the process's own group, and then only the last of these exists.
  for (;; group = group.parent_path()) {
    if (std::size_t limit = 0; std::ifstream(mount + (group / file).native()) >> limit) least = std::min(least, limit);
    if (!group.has_relative_path()) return least;
  }
}

struct Resident {
  std::size_t all = 0;
  /// Less the pages of files, which the system can drop.
  std::size_t own = 0;
};

struct Ceiling {
  Ceiling() {
    const std::size_t machine = MemoryBudget::machine_memory();
    // For the program, the rows in flight, and the moments in which something is there twice.
    const std::size_t margin = std::max(given_limit / 4, 192 * mebibyte) + given_threads * 32 * mebibyte;
    bytes = given_limit > no_memory_limit - margin ? no_memory_limit : given_limit + margin;
    // Who asks for more than the machine has may be counting on swap.
    if (given_limit <= machine || given_limit == no_memory_limit) bytes = std::min(bytes, machine / 20 * 19);
  }

  /// It allocates nothing.
  Resident resident() const {
    std::array<char, 128> text{};
    const char* const end = text.data() + std::max<ssize_t>(::pread(statm, text.data(), text.size() - 1, 0), 0);
    std::array<std::size_t, 3> pages{};
    for (const char* at = text.data(); std::size_t& count : pages) {
      at = std::min(std::from_chars(at, end, count).ptr + 1, end);
    }
    const auto [mapped, all, of_files] = pages;
    const auto page = static_cast<std::size_t>(::getpagesize());
    return {all * page, (all - std::min(all, of_files)) * page};
  }

  std::size_t bytes = 0;
  int statm = ::open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
};

const Ceiling& ceiling() {
  static const Ceiling only;
  return only;
}

}  // namespace

std::size_t container_memory(const std::string& root) {
  std::size_t least = no_memory_limit;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    if (controllers.empty()) {
      for (const char* file : {"memory.max", "memory.high"}) {
        least = std::min(least, least_limit(root + "/sys/fs/cgroup", group, file));
      }
    } else if (controllers.contains("memory")) {
      least = std::min(least, least_limit(root + "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return least;
}

std::size_t default_memory_limit() {
  // What comes on top of the limit is a larger share of a small container.
  const std::size_t machine = MemoryBudget::machine_memory();
  return machine <= 1024 * mebibyte ? machine / 2 : machine / 4 * 3 - 256 * mebibyte;
}

void limit_process_memory(std::size_t limit, std::size_t threads) {
  given_limit = limit;
  given_threads = threads;
}

std::size_t process_memory_limit() { return given_limit; }

Error MemoryExceeded::error() const {
  const bool is_given = given_limit < ceiling().bytes;
  return Error(Code::limit, "what cannot spill needs more than the {} of {} MiB",
               is_given ? "memory budget" : "machine's memory",
               (is_given ? given_limit : MemoryBudget::machine_memory()) / mebibyte)
      .note("that may be a huge value or track, the variables of a script or transform, or a batch of very long rows")
      .hint("raise the budget with --memory-limit or -m, or for long rows lower --batch-rows");
}

constinit thread_local std::size_t MemoryGuard::unchecked_bytes_ = no_memory_limit;

MemoryGuard::MemoryGuard() {
  // Making it allocates, so that must come before any check.
  ceiling();
  if (guards++ == 0) unchecked_bytes_ = mebibyte;
}

MemoryGuard::~MemoryGuard() {
  if (--guards == 0) unchecked_bytes_ = no_memory_limit;
}

void MemoryGuard::check(std::size_t bytes, void (*release)()) {
  if (guards == 0) return;
  unchecked_bytes_ = mebibyte;
  // Clearing up after a failure must go through.
  if (std::uncaught_exceptions() > 0) return;
  const std::size_t most = ceiling().bytes;
  const auto fits = [&](Resident resident) { return resident.own <= most && bytes <= most - resident.own; };
  Resident resident = ceiling().resident();
  // Using free pages again is much faster than getting new ones, so they stay as long as the limit has room for them.
  const std::size_t trimmed = trimmed_bytes;
  if (!fits(resident) || resident.all + bytes > std::max({given_limit, least_to_trim, trimmed + trimmed / 16})) {
    release();
    resident = ceiling().resident();
    trimmed_bytes = resident.all;
  } else if (resident.all < trimmed) {
    trimmed_bytes = resident.all;
  }
  if (!fits(resident)) throw MemoryExceeded();
  // Other threads take from the same room.
  unchecked_bytes_ = std::max(mebibyte, (most - resident.own - bytes) / 64);
}

}  // namespace galley
