#include "exec/chunk_meter.h"

#include <algorithm>
#include <utility>

namespace galley {
namespace {

/// A prime, so that it is out of step with most patterns in the rows.
constexpr std::size_t stride = 61;

std::size_t bytes_of_row(const Batch& batch, std::size_t row) {
  constexpr std::size_t word = 8;
  std::size_t bytes = word * batch.columns.size();
  for (const Vector& column : batch.columns) {
    if (column.kind() == Kind::string) bytes += word + column.cells<std::string_view>()[row].size();
    if (column.kind() == Kind::any) bytes += word + heap_bytes(column.cells<Value>()[row]);
  }
  return bytes;
}

}  // namespace

std::size_t ChunkMeter::admit(const Batch& batch, std::size_t count) {
  if (is_full()) return 0;
  count = std::min(count, most_rows_ - rows_);
  for (std::size_t row = (stride - rows_ % stride) % stride; row < count && most_bytes_ != any_bytes; row += stride) {
    bytes_ += stride * bytes_of_row(batch, row);
    if (bytes_ >= most_bytes_) count = row + 1;
  }
  rows_ += count;
  return count;
}

Batch ChunkMeter::take_from(Batch& batch) { return take_first(batch, admit(batch, batch.rows)); }

Batch take_first(Batch& batch, std::size_t count) {
  if (count == batch.rows) return std::exchange(batch, {});
  Batch first = batch.slice(0, count);
  batch = batch.slice(count, batch.rows - count);
  return first;
}

}  // namespace galley
