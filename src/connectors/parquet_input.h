#pragma once

#include "connectors/input_file.h"

namespace galley {

/// Reads the files as `parquetColumnar` does.
std::shared_ptr<const Source> open_parquet_columns(const SourceHandle& handle, InputFiles files, Console& console);

}  // namespace galley
