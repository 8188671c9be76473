#pragma once

#include "connectors/parquet_table.h"

// What the footers say about the values of a field.
namespace galley {

/// False only if it is certain that no row of the group is in the range. `type` is the field's.
bool may_have_rows_in(const FieldRanges& range, const ParquetTable::RowGroup& group, SqlType type);

/// The same for all the ranges. Those of a field that cannot be read rule nothing out.
bool may_have_rows_in(std::span<const FieldRanges> ranges, const ParquetTable::RowGroup& group,
                      const ParquetTable& table);

/// May read the start of one column chunk.
FieldStatistics estimate_statistics(const ParquetTable& table, std::size_t field);

}  // namespace galley
