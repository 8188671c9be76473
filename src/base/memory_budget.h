#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>

namespace galley {

/// How much memory the operators that hold data may take between them.
class MemoryBudget {
 public:
  /// Holders that can spill get only half, so that those that cannot still have room.
  explicit MemoryBudget(std::size_t limit, bool always_spills = false)
      : limit_(limit), spill_limit_(always_spills ? 0 : limit / 2) {}

  static std::size_t machine_memory();

  std::size_t limit() const { return limit_; }
  std::size_t spill_limit() const { return spill_limit_; }
  std::size_t used() const { return used_; }

 private:
  friend class Reservation;

  std::size_t limit_;
  std::size_t spill_limit_;
  std::atomic<std::size_t> used_ = 0;
};

/// One holder's share of the budget, given back when it ends. Several threads may grow it at once.
class Reservation {
 public:
  explicit Reservation(MemoryBudget& budget) : budget_(budget) {}
  Reservation(const Reservation&) = delete;
  ~Reservation() { budget_.used_ -= bytes_; }

  /// For holders that can spill.
  bool try_grow(std::size_t bytes) { return grow_within(bytes, budget_.spill_limit_); }

  /// For holders that cannot spill. A refusal is an error that names `purpose`.
  void grow(std::size_t bytes, std::string_view purpose);

  void shrink(std::size_t bytes);

  std::size_t bytes() const { return bytes_; }

 private:
  bool grow_within(std::size_t bytes, std::size_t limit);

  MemoryBudget& budget_;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace galley
