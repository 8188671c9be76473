#pragma once

#include "exec/job.h"

namespace galley {

/// The memory of a join or an aggregation, which spills when it is refused.
///
/// A holder that has taken all that spilling holders may have would send every other to the disk, however little that
/// needs. So a small share is assured, out of the rest of the budget.
class Workspace {
 public:
  /// For an operator that has not spilled.
  static Workspace at_first(const Job& job) {
    return {job.budget(), job.budget().spill_limit() == 0 ? 0 : job.budget().limit() / 64};
  }

  /// For one thread's work on rows that have spilled.
  static Workspace after_spilling(const Job& job) {
    return {job.budget(), job.budget().limit() / 4 / job.settings().threads};
  }

  /// Several threads may grow it at once.
  bool try_grow(std::size_t bytes) {
    if (memory_.try_grow(bytes)) return true;
    if (memory_.bytes() + bytes > assured_ || budget_.used() + bytes > budget_.limit() / 8 * 7) return false;
    memory_.grow(bytes, "a join or grouping");
    return true;
  }

  /// For what cannot be split. A refusal is an error that names `purpose`.
  void grow(std::size_t bytes, std::string_view purpose) { memory_.grow(bytes, purpose); }
  void shrink(std::size_t bytes) { memory_.shrink(bytes); }
  std::size_t bytes() const { return memory_.bytes(); }

 private:
  Workspace(MemoryBudget& budget, std::size_t assured) : budget_(budget), assured_(assured), memory_(budget) {}

  MemoryBudget& budget_;
  std::size_t assured_;
  Reservation memory_;
};

}  // namespace galley
