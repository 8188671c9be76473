#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "connectors/record_boundary.h"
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

/// The splits of a file, of which there can be too many to list.
struct TextSplits {
  static TextSplits of(const TextRanges& ranges, std::uint64_t size, std::size_t split_bytes);

  std::uint64_t count() const;
  /// Without its URI.
  Split at(std::uint64_t number) const;

  std::uint64_t size = 0;
  std::uint64_t step = 1;
  std::int32_t first_partition = 0;
  /// Those that have just `range_bytes`. The rest of the file is one more.
  std::uint64_t full_ranges = 0;
  std::uint64_t range_bytes = 0;
};

/// Some adjacent splits of a file.
struct TextShare {
  std::shared_ptr<const TextFile> file;
  TextSplits splits;
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

/// Reads the records of one file. Several threads use it at once.
class RecordParser {
 public:
  virtual ~RecordParser() = default;

  /// Finds records, as `parse_csv_block` does. The text may begin at a wrong guess.
  virtual CsvBlock parse(const CsvText& text, std::size_t limit) const = 0;
  /// Whether a line break may stand inside a record.
  virtual bool spans_lines() const = 0;
  /// If so: as `find_csv_record`.
  virtual std::optional<std::uint64_t> find_record(const TextBoundary& boundary) const = 0;
  /// Makes rows of records that are known to be true ones. An error has its place.
  virtual Batch convert(Batch records) const { return records; }
  /// The same for a whole block.
  virtual Batch rows_of(CsvBlock block) const { return convert(std::move(block.batch)); }
  /// The warning about the blocks' `odd_records`, if it wants one.
  virtual std::string describe_odd_records(std::uint64_t /*count*/) const { return {}; }
};

/// Moves a window from the start of a file to its first record, and says how to go on.
using StartReading = std::function<std::shared_ptr<const RecordParser>(TextWindow&)>;

/// A pass over the files as they are now. Plain ones are cut into splits of `split_bytes`, and the others are streamed
/// in blocks of that size. The console outlives the scan.
std::unique_ptr<Scan> scan_text(const std::vector<TextRanges>& files, StartReading start, std::size_t split_bytes,
                                Console& console);

/// The same for a part of that pass.
std::unique_ptr<Scan> scan_text_shares(const std::vector<TextShare>& shares, StartReading start,
                                       std::size_t split_bytes, Console& console);

}  // namespace galley
