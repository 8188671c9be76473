#include "exec/packed_batch.h"

#include "data/serialization.h"

namespace galley {

PackedBatch::PackedBatch(const Batch& batch)
    : boxed_{.rows = batch.rows, .origins = std::vector<Vector>(batch.origins.size()), .label = batch.label} {
  std::string& bytes = content_->bytes;
  boxed_.columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) {
    boxed_.columns.push_back(column.kind() == Kind::any ? detached(column) : Vector());
    if (column.kind() != Kind::any) append_serialized(bytes, column);
  }
  for (const Vector& origins : batch.origins) {
    append_serialized(bytes, origins);
    content_->locators.append_range(origins.backing());
  }
  bytes.shrink_to_fit();
}

Batch PackedBatch::unpacked() const {
  Batch batch = boxed_;
  std::string_view bytes = content_->bytes;
  for (std::vector<Vector>* vectors : {&batch.columns, &batch.origins}) {
    for (Vector& vector : *vectors) {
      if (vector.size() == 0) vector = read_serialized(bytes, content_);
    }
  }
  return batch;
}

}  // namespace galley
