#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/csv_block.h"

// Finds the table in the first lines of a delimited file: its delimiter, its header and its width.
namespace galley {

/// What is known before the file is seen.
struct CsvExpectation {
  /// Without a delimiter, it is one of the usual ones.
  CsvDialect dialect{.rules = CsvDialect::Rules::as_spelt};
  bool has_header = true;
  bool may_have_title = true;
  /// Whether a backslash is the escape if the first records are well formed only so.
  bool may_have_backslash_escapes = true;
  /// If it is not set, they are allowed where the first records have them.
  std::optional<bool> has_trailing_delimiters;
  /// Without a header: how many columns there are, or 0 if the first record says so.
  std::size_t columns = 0;
};

struct CsvShape {
  /// Nothing is wanted yet. `needed` counts the columns, and is 0 for a file without records.
  CsvLayout layout;
  /// A name for each column, which may be empty or repeat.
  std::vector<std::string> header;
  /// Offsets in the input.
  std::uint64_t header_offset = 0;
  std::uint64_t first_record = 0;
  bool has_title = false;
  bool has_trailing_delimiters = false;
  /// A name that is a number or a date, if there is one.
  std::string value_in_header;
};

/// Nothing if it takes more of the text to tell. Where there are two good readings, an error names the option.
std::optional<CsvShape> find_csv_shape(const CsvText& start, const CsvExpectation& expected);

}  // namespace galley
