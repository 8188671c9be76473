#pragma once

#include <unordered_map>
#include <vector>

#include "data/batch.h"
#include "plan/expr.h"

namespace galley {

class Ledger;
class NonNumbers;

/// Runs one expression, over vectors or over the boxed values of a row. It holds the state of the expression's kernels,
/// so it belongs to one thread at a time.
class Evaluator {
 public:
  /// Where each column is in the batches or rows to come.
  using Places = std::unordered_map<ColumnId, std::size_t>;

  /// Given a ledger, `run` counts there the values that are used as numbers and are none.
  Evaluator(ExprPtr expr, const Places& places, Ledger* ledger = nullptr);

  /// Starts the random numbers for a piece of work. They depend on nothing but these two and the number of rows before.
  void seed(std::uint64_t run_seed, std::uint64_t piece);

  Vector run(const Batch& batch);

  Value call(std::span<const Value> row);

 private:
  /// The rows in which a use as a number gave NULL. They count, unless a call further out has a test that excuses them.
  struct Suspects {
    NonNumbers* count;
    Vector values;
    std::vector<std::uint32_t> rows;
  };

  Vector run(const Batch& batch, std::vector<Suspects>& suspects);
  /// Computes just the rows for which `is_open` is true. The others are NULL.
  Vector run_where(const Batch& batch, const std::vector<bool>& is_open);
  void mark_places_read(std::vector<bool>& is_read) const;

  ExprPtr expr_;
  std::size_t place_ = 0;

  /// A constant as a vector, so that kernels need no second loop for it.
  Vector repeated_;
  std::unique_ptr<Kernel> kernel_;
  std::vector<Evaluator> arguments_;
  Random random_;
  std::shared_ptr<NonNumbers> non_numbers_;
};

Evaluator::Places places_by_id(const std::vector<Column>& columns);

/// The value of an expression that reads no column.
Value evaluate(const ExprPtr& expr, std::uint64_t run_seed = 0);

}  // namespace galley
