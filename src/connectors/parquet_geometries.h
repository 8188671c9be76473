#pragma once

#include "connectors/parquet_fields.h"

// Reading a field of the type GEOMETRY.
namespace galley {

/// Gives plain WKB for what `stored` gives of the column: WKB of any kind, or a STRUCT of x and y.
std::unique_ptr<ParquetFieldReader> geometry_field(std::unique_ptr<ParquetFieldReader> stored,
                                                   const ParquetTable::Column& column);

/// False only if the footer shows that no geometry of the group touches the range's box.
bool may_touch(const FieldBox& wanted, const ParquetTable::RowGroup& group);

}  // namespace galley
