#pragma once

#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/files_ahead.h"

namespace parquet {
class ParquetFileReader;
}

namespace galley {

/// In place of a column's number in a file that lacks it.
inline constexpr int absent_field = -1;

/// Runs code that reports damage by Arrow's exceptions, which do not name the file.
auto reading_parquet(const std::string& path, auto action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& failure) {
    // Arrow passes a lack of memory on as text.
    if (std::string_view(failure.what()).contains(std::bad_alloc().what())) throw std::bad_alloc();
    throw Error(Code::data, "cannot read {} as Parquet: {}", path, trimmed(from_utf8_lossy(failure.what())));
  }
}

/// The offset of its first page.
std::uint64_t start_of_chunk(const parquet::ColumnChunkMetaData& chunk);

struct GroupOfFile {
  /// Among the files of a scan.
  std::size_t file = 0;
  int index = 0;
  std::uint64_t first_row = 0;
  std::uint64_t rows = 0;
};

/// A file whose footer was read. It holds no descriptor.
struct ParquetFile : Locator {
  explicit ParquetFile(std::shared_ptr<const InputFile> input);

  std::string locate(std::uint64_t row) const final;
  Portable<std::string(std::uint64_t)> locate_elsewhere() const final;

  const parquet::schema::GroupNode& root() const { return *footer->schema()->group_node(); }
  std::vector<std::string> column_names() const;
  /// From the footer's keys and values.
  std::optional<std::string> note(std::string_view key) const;
  /// Those that have rows, with `number` as their file. One with more than `most_rows` is an error.
  std::vector<GroupOfFile> groups(std::size_t number, std::int64_t most_rows = INT64_MAX) const;
  /// It opens the file itself unless it is given.
  std::unique_ptr<parquet::ParquetFileReader> open_for_arrow(std::shared_ptr<const File> opened = nullptr) const;
  /// Where a row group has these top-level fields, if the file is remote.
  WantedBytes bytes_of(int group, const std::vector<int>& fields) const;
  /// About how much of the file so many rows take. At least 1.
  std::uint64_t share_of_bytes(std::uint64_t rows) const;

  std::shared_ptr<const InputFile> file;
  std::shared_ptr<parquet::FileMetaData> footer;
};

}  // namespace galley
