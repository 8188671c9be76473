#pragma once

#include "base/portable.h"
#include "connectors/text_scan.h"

namespace galley {

/// How to read these fields of a source, in any process.
using ReadFields = StartReading(const std::vector<std::size_t>& fields);

/// `scan_text` for a cluster. The splits are only counted here. With `tells_lines`, a file that several tasks share is
/// read here once, so that none of them has to count the lines before its own.
DividedFiles divide_text(const std::vector<TextRanges>& files, const Portable<ReadFields>& reading,
                         std::size_t split_bytes, const PartSizes& sizes, Console& console, bool tells_lines = false);

}  // namespace galley
