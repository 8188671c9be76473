#pragma once

#include "base/ledger.h"
#include "data/batch.h"

namespace galley {

/// Counts the values that are not numbers at one use (functions/number_uses.h), on one thread.
class NonNumbers {
 public:
  NonNumbers(Ledger& ledger, Span use) : ledger_(ledger), use_(std::move(use)) {}

  /// For a value that has given NULL. `batch` is null if it is in no row.
  void add(const Value& value, const Batch* batch = nullptr, std::size_t row = 0);
  /// Passes on what has been added.
  void enter();

 private:
  Ledger& ledger_;
  Span use_;
  /// Set with the first value, as to find a line in a script takes time.
  std::optional<Tally::Site> site_;
  Tally::NonNumbers values_;
};

}  // namespace galley
