#pragma once

#include "data/batch.h"

namespace galley {

/// Makes one batch out of many, with each row at a place of the caller's choice. Unlike concatenating them and then
/// taking the rows, it never holds the cells twice.
class RowPlacer {
 public:
  explicit RowPlacer(std::size_t rows) : rows_(rows) {}

  /// `places` has one for each row. All batches have the same kinds of columns.
  void place(const Batch& batch, Rows places);
  /// After each place was given once.
  Batch finish();

 private:
  std::size_t rows_;
  std::vector<UntypedVectorWriter> columns_;
  std::vector<UntypedVectorWriter> origins_;
};

}  // namespace galley
