#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>

namespace galley {

/// How much memory the operators that hold data may take between them.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t limit) : limit_(limit) {}

  static std::size_t machine_memory();

  std::size_t limit() const { return limit_; }
  std::size_t used() const { return used_; }

 private:
  friend class Reservation;

  std::size_t limit_;
  std::atomic<std::size_t> used_ = 0;
};

/// One holder's share of the budget, given back when it ends. Several threads may grow it at once.
class Reservation {
 public:
  explicit Reservation(MemoryBudget& budget) : budget_(budget) {}
  Reservation(const Reservation&) = delete;
  ~Reservation() { budget_.used_ -= bytes_; }

  /// For holders that can spill. They get only half of the budget, so that those that cannot still have room.
  bool try_grow(std::size_t bytes) { return grow_within(bytes, budget_.limit_ / 2); }

  /// For holders that cannot spill. A refusal is an error that names `purpose`.
  void grow(std::size_t bytes, std::string_view purpose);

  void shrink(std::size_t bytes);

 private:
  bool grow_within(std::size_t bytes, std::size_t limit);

  MemoryBudget& budget_;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace galley
