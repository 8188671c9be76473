#include "exec/row_placer.h"

#include <algorithm>

namespace galley {
namespace {

void place_cells(const Vector& vector, Rows places, UntypedVectorWriter& writer) {
  visit_cells(vector.kind(), [&]<class Cell>() {
    auto* const cells = static_cast<Cell*>(writer.untyped_cells());
    for (const Cell* cell = vector.cells<Cell>(); const std::uint32_t place : places) cells[place] = *cell++;
  });
  for (std::size_t row = 0; vector.validity() && row < places.size(); ++row) {
    writer.validity()[places[row]] = vector.validity()[row];
  }
  // A copied value owns its text.
  if (vector.kind() != Kind::any) writer.keep_texts_of(vector);
}

}  // namespace

void RowPlacer::place(const Batch& batch, Rows places) {
  for (std::size_t at = 0; at < batch.columns.size(); ++at) {
    if (at == columns_.size()) columns_.emplace_back(batch.columns[at].kind(), rows_);
    place_cells(batch.columns[at], places, columns_[at]);
  }
  for (std::size_t at = 0; at < batch.origins.size(); ++at) {
    if (at == origins_.size()) {
      // Other batches may have fewer origins, which leaves NULLs.
      UntypedVectorWriter& writer = origins_.emplace_back(Kind::origin, rows_);
      std::fill_n(static_cast<Origin*>(writer.untyped_cells()), rows_, Origin{});
      std::fill_n(writer.validity(), rows_, false);
    }
    for (const std::uint32_t place : places) origins_[at].validity()[place] = true;
    place_cells(batch.origins[at], places, origins_[at]);
  }
}

Batch RowPlacer::finish() {
  Batch batch{.rows = rows_};
  for (UntypedVectorWriter& writer : columns_) batch.columns.push_back(writer.finish());
  for (UntypedVectorWriter& writer : origins_) batch.origins.push_back(writer.finish());
  return batch;
}

}  // namespace galley
