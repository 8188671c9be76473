#pragma once

#include <parquet/types.h>

#include <memory>
#include <optional>
#include <string_view>

#include "base/file.h"
#include "data/vector.h"

namespace parquet {
class ColumnChunkMetaData;
}

namespace galley {

/// Bytes with their owner. Some more after them can be read, so that a loop need not stop exactly.
struct PageBytes {
  static constexpr std::size_t slack = 128;

  /// Their content is to be written through the pointer.
  static std::pair<PageBytes, char*> allocate(std::size_t size);

  std::string_view view;
  Backing owner;
};

struct PageHeader {
  int type = -1;
  std::size_t plain_size = 0;
  std::size_t stored_size = 0;
  std::optional<std::uint32_t> checksum;
  /// With NULLs.
  std::size_t entries = 0;
  int encoding = -1;
  // Only for data pages of version 1.
  int definition_encoding = parquet::Encoding::RLE;
  int repetition_encoding = parquet::Encoding::RLE;
  // Only for those of version 2, whose levels are never compressed.
  std::size_t definition_bytes = 0;
  std::size_t repetition_bytes = 0;
  bool is_compressed = true;

  /// Where the content is in the file.
  std::uint64_t offset = 0;

  bool is_data() const { return type == parquet::PageType::DATA_PAGE || type == parquet::PageType::DATA_PAGE_V2; }
  bool is_dictionary() const { return type == parquet::PageType::DICTIONARY_PAGE; }
  bool has_codes() const {
    return encoding == parquet::Encoding::RLE_DICTIONARY || encoding == parquet::Encoding::PLAIN_DICTIONARY;
  }
};

struct PageContent {
  /// Of a data page of version 2.
  PageBytes levels;
  PageBytes body;
};

/// The pages of a column chunk. Only those that are asked for are read. Damage is one of Arrow's exceptions.
class ParquetPages {
 public:
  ParquetPages(std::shared_ptr<const File> file, std::uint64_t file_size, const parquet::ColumnChunkMetaData& chunk);
  ~ParquetPages();

  PageHeader next();
  PageContent content(const PageHeader& page);

 private:
  /// At least `size` bytes from `offset` on.
  PageBytes bytes_at(std::uint64_t offset, std::size_t size);

  std::shared_ptr<const File> file_;
  std::uint64_t file_size_;
  std::uint64_t next_header_;
  parquet::Compression::type compression_;
  std::unique_ptr<arrow::util::Codec> codec_;
  PageBytes buffer_;
  std::uint64_t buffer_offset_ = 0;
};

}  // namespace galley
