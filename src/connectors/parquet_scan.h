#pragma once

#include "connectors/parquet_table.h"

namespace galley {

/// A split for each row group. A field that cannot be read is an error at once.
std::unique_ptr<Scan> scan_parquet(std::shared_ptr<const ParquetTable> table, ScanRequest request);

}  // namespace galley
