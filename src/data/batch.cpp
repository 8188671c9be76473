#include "data/batch.h"

#include <algorithm>

namespace galley {
namespace {

Batch map_vectors(const Batch& batch, std::size_t rows, auto change) {
  Batch result{.rows = rows, .label = batch.label};
  result.columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) result.columns.push_back(change(column));
  for (const Vector& origin : batch.origins) result.origins.push_back(change(origin));
  return result;
}

}  // namespace

std::string Batch::place_of(std::size_t row) const {
  std::string place;
  for (const Vector& vector : origins) {
    if (vector.is_null(row)) continue;
    const Origin origin = vector.cells<Origin>()[row];
    place += (place.empty() ? "" : ": joined with ") + origin.input->locate(origin.position);
  }
  return place;
}

Batch Batch::slice(std::size_t offset, std::size_t count) const {
  return map_vectors(*this, count, [&](const Vector& vector) { return vector.slice(offset, count); });
}

Batch take(const Batch& batch, Rows rows) {
  return map_vectors(batch, rows.size(), [&](const Vector& vector) { return take(vector, rows); });
}

Batch take_or_null(const Batch& batch, Rows rows) {
  return map_vectors(batch, rows.size(), [&](const Vector& vector) { return take_or_null(vector, rows); });
}

Batch concatenate(std::span<const Batch> batches) {
  Batch result{.label = batches.front().label};
  std::size_t origins = 0;
  for (const Batch& batch : batches) {
    result.rows += batch.rows;
    origins = std::max(origins, batch.origins.size());
  }
  std::vector<Vector> parts(batches.size());
  for (std::size_t column = 0; column < batches.front().columns.size(); ++column) {
    std::ranges::transform(batches, parts.begin(), [&](const Batch& batch) { return batch.columns[column]; });
    result.columns.push_back(concatenate(parts));
  }
  for (std::size_t input = 0; input < origins; ++input) {
    std::ranges::transform(batches, parts.begin(), [&](const Batch& batch) {
      return input < batch.origins.size() ? batch.origins[input] : Vector::repeating(Kind::origin, {}, batch.rows);
    });
    result.origins.push_back(concatenate(parts));
  }
  return result;
}

Batch detached(const Batch& batch) {
  return map_vectors(batch, batch.rows, [](const Vector& vector) { return detached(vector); });
}

std::size_t bytes_of(const Batch& batch) {
  std::size_t bytes = 0;
  for (const Vector& column : batch.columns) bytes += bytes_of(column);
  for (const Vector& origin : batch.origins) bytes += bytes_of(origin);
  return bytes;
}

}  // namespace galley
