#pragma once

#include <vector>

#include "spi/sink.h"

namespace galley {

/// The memory that a sink counts for a batch that it keeps.
inline std::size_t weight_of_held(const Batch& batch) { return bytes_of(batch) + batch.columns.size() * vector_bytes; }

/// A chunk that keeps copies of its batches' columns.
struct BatchChunk : Chunk {
  void add(const Batch& batch) final {
    Batch& held = batches.emplace_back(batch.rows);
    for (const Vector& column : batch.columns) held.columns.push_back(detached(column));
    held_bytes += weight_of_held(held);
    rows += batch.rows;
  }
  std::size_t bytes() const final { return held_bytes; }

  std::vector<Batch> batches;
  std::size_t rows = 0;
  std::size_t held_bytes = 0;
};

}  // namespace galley
