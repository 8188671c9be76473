#pragma once

#include "connectors/text_file.h"

// Where a record begins in the middle of a file, for a task that cannot wait for the one before it. The answer depends
// on nothing but the file's bytes. Near the start it is exact. Elsewhere it is a guess, which the task before must
// check.
namespace galley {

class RecordParser;

/// A place in a plain file.
struct TextBoundary {
  std::shared_ptr<const TextFile> file;
  std::uint64_t size = 0;
  std::uint64_t first_record = 0;
  std::uint64_t offset = 0;
};

/// Where the first record that begins after the boundary does so, or else the size of the file. The file's first record
/// is always before it. Nothing if no reading fits, as when a record just before it is bad.
std::optional<std::uint64_t> find_csv_record(const TextBoundary& boundary, CsvLayout layout);

/// The same for a parser whose blocks have the texts of JSON objects.
std::optional<std::uint64_t> find_json_record(const TextBoundary& boundary, const RecordParser& parser);

}  // namespace galley
