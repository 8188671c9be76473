#pragma once

#include "connectors/parquet_table.h"

namespace galley {

/// False only if it is certain that the ranges or the boxes leave no row of the group.
bool may_have_rows(const ParquetTable& table, const ParquetTable::RowGroup& group, const ScanRequest& request);

/// A split for each row group. A field that cannot be read is an error at once.
std::unique_ptr<Scan> scan_parquet(std::shared_ptr<const ParquetTable> table, ScanRequest request);

}  // namespace galley
