#pragma once

#include <limits>

#include "data/batch.h"

namespace galley {

/// Ends a chunk of rows at a fixed count, or sooner if they are long. It weighs only some rows, which it picks by their
/// numbers, so it costs little and a chunk ends at the same row whatever the batches were.
class ChunkMeter {
 public:
  static constexpr std::size_t usual_bytes = 8 << 20;
  /// For chunks whose ends show in a result, and so must not depend on which columns a plan has left.
  static constexpr std::size_t any_bytes = std::numeric_limits<std::size_t>::max();

  explicit ChunkMeter(std::size_t most_rows, std::size_t most_bytes = usual_bytes)
      : most_rows_(most_rows), most_bytes_(most_bytes) {}

  /// Counts the first rows of the batch, as far as there is room and up to `count`, and returns their number.
  std::size_t admit(const Batch& batch, std::size_t count);
  /// Splits off the first rows of the batch, as far as there is room.
  Batch take_from(Batch& batch);

  bool is_full() const { return rows_ == most_rows_ || bytes_ >= most_bytes_; }
  std::size_t rows() const { return rows_; }
  /// An estimate.
  std::size_t bytes() const { return bytes_; }
  void clear() { rows_ = bytes_ = 0; }

 private:
  std::size_t most_rows_;
  std::size_t most_bytes_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

/// Splits off the first `count` rows.
Batch take_first(Batch& batch, std::size_t count);

}  // namespace galley
