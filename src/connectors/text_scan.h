#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "connectors/text_file.h"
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

/// Reads the records of one file. Several threads use it at once.
class RecordParser {
 public:
  virtual ~RecordParser() = default;

  /// Finds records, as `parse_csv_block` does. The text may begin at a wrong guess.
  virtual CsvBlock parse(const CsvText& text, std::size_t limit) const = 0;
  /// Whether a line break may stand inside a record.
  virtual bool spans_lines() const = 0;
  /// Makes rows of records that are known to be true ones. An error has its place.
  virtual Batch convert(Batch records) const { return records; }
  /// The warning about the blocks' `odd_records`, if it wants one.
  virtual std::string describe_odd_records(std::uint64_t /*count*/) const { return {}; }
};

/// Moves a window from the start of a file to its first record, and says how to go on.
using StartReading = std::function<std::shared_ptr<const RecordParser>(TextWindow&)>;

/// A pass over the files as they are now. Plain ones are cut into splits of `split_bytes`, and the others are streamed
/// in blocks of that size. The console outlives the scan.
std::unique_ptr<Scan> scan_text(const std::vector<TextRanges>& files, StartReading start, std::size_t split_bytes,
                                Console& console);

}  // namespace galley
