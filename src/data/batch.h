#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/vector.h"

namespace galley {

/// Enough rows to pay for a call per column, and few enough that their vectors stay in the cache.
inline constexpr std::size_t default_batch_rows = 2048;

/// Some rows of a relation. Every vector has exactly `rows` rows.
struct Batch {
  std::size_t rows = 0;
  std::vector<Vector> columns;
  /// Where the rows came from, for errors: a vector of `Origin` for each input that was joined into them.
  std::vector<Vector> origins;
  /// Names the morsel that the rows are in, the same in every run of a plan. Dealing and chance start from it.
  std::uint64_t label = 0;

  /// `PATH:LINE` of a row, or an empty text if it is not known.
  std::string place_of(std::size_t row) const;

  Batch slice(std::size_t offset, std::size_t count) const;
};

Batch take(const Batch& batch, Rows rows);
Batch take_or_null(const Batch& batch, Rows rows);
/// There is at least one batch.
Batch concatenate(std::span<const Batch> batches);
Batch detached(const Batch& batch);
std::size_t bytes_of(const Batch& batch);

}  // namespace galley
