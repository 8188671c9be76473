#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "data/batch.h"
#include "formats/csv_record.h"

// Many records of delimited text at once, as columns.
namespace galley {

/// What the records of a file look like, and which of their fields are wanted.
struct CsvLayout {
  CsvDialect dialect;
  /// The width of the header or the list. Blank lines are records only if it is 1.
  std::size_t columns = 1;
  /// A record with fewer fields is an error.
  std::size_t needed = 1;
  /// Whether records that have text beyond `columns` are counted.
  bool counts_surplus = false;
  /// The field for each column of the batches, all below `needed`.
  std::vector<std::size_t> wanted;
  /// Whether a record must have just `columns` fields, with nothing in those beyond `needed`.
  bool is_strict = false;
  /// If it is strict: whether a record whose fields are all empty is passed over. Either way it is counted.
  bool skips_empty_records = false;
  /// If it is strict: whether any number of empty fields may follow `columns`.
  bool allows_trailing_delimiters = false;
  /// Whether a bad record is listed and passed over, and is no fault. So is one that would be counted for its surplus.
  /// The batches then have one more column, with the records' texts.
  bool sets_aside = false;
};

/// Bytes of an input that begin with a record.
struct CsvText {
  std::string_view bytes;
  /// Keeps the bytes alive.
  Backing backing;
  std::shared_ptr<const Locator> input;
  /// Of the first byte in the input.
  std::uint64_t offset = 0;
  /// Whether the input ends with these bytes.
  bool is_final = false;
};

/// An error that has no place yet: finding the line is costly, and the block may have been parsed on a wrong guess.
struct CsvFault {
  Error error;
  std::uint64_t offset;
};

struct BadRecord {
  std::uint64_t offset = 0;
  /// As in the input, without the line end.
  std::string text;
  std::string reason;
};

/// If the text is not valid UTF-8, that is the reason, and it gets U+FFFD.
BadRecord bad_record(std::uint64_t offset, std::string_view text, std::string reason);

struct CsvBlock {
  /// The records, up to the fault if there is one. Their fields point into the text.
  Batch batch;
  /// The bytes that were used. It is 0 if the text does not hold its whole first record.
  std::size_t size = 0;
  std::optional<CsvFault> fault;
  /// Those that the layout has counted, for a warning.
  std::size_t odd_records = 0;
  std::uint64_t first_odd_offset = 0;
  /// Those that were set aside, in any order.
  std::vector<BadRecord> bad_records;
};

/// Parses records that begin within the first `limit` bytes, though they may end later. It can stop sooner, as it does
/// at a record that the text does not hold to its end.
CsvBlock parse_csv_block(const CsvText& text, std::size_t limit, const CsvLayout& layout);

}  // namespace galley
