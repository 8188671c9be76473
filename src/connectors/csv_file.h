#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/text_scan.h"
#include "formats/csv_shape.h"
#include "formats/json_columns.h"

// One file of the adapter `csv`.
namespace galley {

/// How all the files of a source are read.
struct CsvFormat {
  CsvExpectation expected;
  std::uint64_t skipped_lines = 0;
  /// Without a header, the names by place. If there are none, they are `_c0`, `_c1` and so on.
  std::vector<std::string> names;
  std::string null_text;
  bool trims_start = true;
  bool trims_end = true;
  /// If it is not set, each file decides what a record of empty fields is, with a warning.
  std::optional<bool> skips_empty_records;
  bool sets_aside = false;
};

struct CsvStart {
  CsvShape shape;
  FieldNames names;
};

/// Moves a window from the start of a file to its first record.
CsvStart read_csv_start(TextWindow& window, const CsvFormat& format);

/// What `read_csv_start` decides, as options.
std::string csv_decisions(TextWindow& window, const CsvFormat& format);

/// For batches of these columns, whose `path` is their name. One that a file lacks is NULL.
StartReading csv_reading(CsvFormat format, std::vector<JsonType> columns);

}  // namespace galley
