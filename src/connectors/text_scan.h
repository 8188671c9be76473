#pragma once

#include <memory>
#include <vector>

#include "connectors/text_header.h"
#include "spi/source.h"

namespace galley {

/// A file and its share of the partitions. Every range is a partition, and the last one runs to the end of the file,
/// wherever that is when it is read.
struct TextRanges {
  std::shared_ptr<const TextFile> file;
  std::int32_t first_partition = 0;
  std::int32_t count = 1;
  /// The size of each range but the last.
  std::uint64_t bytes = 0;
};

/// A pass over the files as they are now. Plain ones are cut into splits of `split_bytes`, and the others are streamed
/// in blocks of that size. The console outlives the scan.
std::unique_ptr<Scan> scan_text(const std::vector<TextRanges>& files, const TextFormat& format,
                                const ScanRequest& request, std::size_t split_bytes, Console& console);

}  // namespace galley
