#include "exec/packed_batch.h"

#include "data/serialization.h"

namespace galley {

PackedBatch::PackedBatch(const Batch& batch)
    : boxed_{.rows = batch.rows, .origins = std::vector<Vector>(batch.origins.size()), .label = batch.label} {
  std::string& bytes = *bytes_;
  boxed_.columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) {
    boxed_.columns.push_back(column.kind() == Kind::any ? detached(column) : Vector());
    if (column.kind() != Kind::any) append_serialized(bytes, column);
  }
  for (const Vector& origins : batch.origins) {
    append_serialized(bytes, origins);
    locators_->append_range(origins.backing());
  }
  bytes.shrink_to_fit();
}

Batch PackedBatch::unpacked() const {
  Batch batch = boxed_;
  std::string_view bytes = *bytes_;
  for (Vector& column : batch.columns) {
    if (column.size() == 0) column = read_serialized(bytes, bytes_);
  }
  for (Vector& origins : batch.origins) origins = read_serialized(bytes, locators_);
  return batch;
}

}  // namespace galley
