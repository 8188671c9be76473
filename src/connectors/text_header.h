#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/console.h"
#include "connectors/column_names.h"
#include "connectors/text_file.h"

// What comes before the records of a text file, and how it decides which field is which.
namespace galley {

/// How all the files of a source are read.
struct TextFormat {
  CsvDialect dialect;
  /// Not set for UTF-8.
  std::optional<std::string> encoding;
  bool has_header = false;
  /// The column list, which may repeat a name or hold `_`.
  std::vector<std::string> columns;
  /// Whether the list was taken from a header, as the script gave none.
  bool takes_all_columns = false;
  /// If false, `_` is a name like any other.
  bool skips_underscore = true;
  bool sets_aside = false;
};

/// Reads the start of a file, and passes over a byte order mark. A known binary format is an error.
void start_reading(TextWindow& window);

/// UTF-16 would otherwise fail as broken records, or be rejected line by line.
void refuse_utf16(const CsvText& start);

/// The names in the header of a file. One that has only blank lines has none.
std::vector<std::string> read_header_names(const std::shared_ptr<const TextFile>& file, const CsvDialect& dialect);

/// Moves a window from the start of a file to its first record, past any byte order mark and header. `requested` are
/// places among the format's attributes.
CsvLayout read_layout(TextWindow& window, const TextFormat& format, const std::vector<std::size_t>& requested,
                      Console& console);

}  // namespace galley
