#pragma once

#include "connectors/parquet_table.h"

namespace galley {

/// `scan_parquet` for a cluster. A task reads the footers of its own files again, but not of those that are ruled out.
/// Nothing if a field cannot be read, which a scan reports.
std::optional<DividedFiles> divide_parquet(const ParquetTable& table, const ScanRequest& request,
                                           const PartSizes& sizes);

}  // namespace galley
