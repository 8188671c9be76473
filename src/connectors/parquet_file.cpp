#include "connectors/parquet_file.h"

#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/file_reader.h>

#include <unordered_set>

#include "data/recipes.h"

namespace galley {
namespace {

/// One of our files, for Arrow.
class ArrowFile final : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowFile(std::shared_ptr<const File> file) : file_(std::move(file)), size_(file_->size()) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Result<std::int64_t> Tell() const override { return position_; }

  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return {};
  }

  arrow::Result<std::int64_t> Read(std::int64_t size, void* out) override {
    const std::int64_t count = file_->read_at(position_, {static_cast<char*>(out), static_cast<std::size_t>(size)});
    position_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(size));
    ARROW_RETURN_NOT_OK(buffer->Resize(*Read(size, buffer->mutable_data())));
    return buffer;
  }

 private:
  std::shared_ptr<const File> file_;
  std::int64_t size_;
  std::int64_t position_ = 0;
};

/// Reads the footer, unless it is given.
std::unique_ptr<parquet::ParquetFileReader> open_file(std::shared_ptr<const File> file,
                                                      std::shared_ptr<parquet::FileMetaData> footer = nullptr) {
  // Without a buffer Arrow would hold all of a column chunk, which can be gigabytes.
  constexpr std::int64_t buffer_bytes = 64 << 10;
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();
  properties.set_buffer_size(buffer_bytes);
  properties.set_page_checksum_verification(true);
  return parquet::ParquetFileReader::Open(std::make_shared<ArrowFile>(std::move(file)), properties, std::move(footer));
}

std::string place_of_row(const std::string& path, std::uint64_t row) { return formatted("{}:{}", path, row + 1); }

}  // namespace

std::uint64_t start_of_chunk(const parquet::ColumnChunkMetaData& chunk) {
  const std::uint64_t data = chunk.data_page_offset();
  const bool has_dictionary = chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0;
  return has_dictionary ? std::min<std::uint64_t>(data, chunk.dictionary_page_offset()) : data;
}

ParquetFile::ParquetFile(std::shared_ptr<const InputFile> input)
    : file(std::move(input)),
      footer(reading_parquet(file->path(), [&] { return open_file(file->open())->metadata(); })) {}

std::string ParquetFile::locate(std::uint64_t row) const { return place_of_row(file->path(), row); }

Portable<std::string(std::uint64_t)> ParquetFile::locate_elsewhere() const {
  return portable<std::string(std::uint64_t)>(place_of_row, file->path());
}

std::uint64_t ParquetFile::share_of_bytes(std::uint64_t rows) const {
  // Some writers leave the total at zero.
  const double share = footer->num_rows() > 0 ? static_cast<double>(rows) / static_cast<double>(footer->num_rows())
                                              : 1.0 / footer->num_row_groups();
  return 1 + static_cast<std::uint64_t>(std::min(share, 1.0) * static_cast<double>(file->size()));
}

std::vector<std::string> ParquetFile::column_names() const {
  std::vector<std::string> names(root().field_count());
  for (int i = 0; i < root().field_count(); ++i) names[i] = from_utf8_lossy(root().field(i)->name());
  return names;
}

std::optional<std::string> ParquetFile::note(std::string_view key) const {
  const auto& notes = footer->key_value_metadata();
  const int place = notes ? notes->FindKey(std::string(key)) : -1;
  return place < 0 ? std::nullopt : std::optional(notes->value(place));
}

std::vector<GroupOfFile> ParquetFile::groups(std::size_t number, std::int64_t most_rows) const {
  return reading_parquet(file->path(), [&] {
    std::vector<GroupOfFile> found;
    std::uint64_t first_row = 0;
    for (int index = 0; index < footer->num_row_groups(); ++index) {
      const std::int64_t rows = footer->RowGroup(index)->num_rows();
      if (rows < 0 || rows > most_rows) throw parquet::ParquetException("a row group has ", rows, " rows");
      if (rows > 0) found.emplace_back(number, index, first_row, rows);
      first_row += rows;
    }
    return found;
  });
}

std::unique_ptr<parquet::ParquetFileReader> ParquetFile::open_for_arrow(std::shared_ptr<const File> opened) const {
  return open_file(opened ? std::move(opened) : file->open(), footer);
}

WantedBytes ParquetFile::bytes_of(int group, const std::vector<int>& fields) const {
  // The reader of pages looks a little beyond the last.
  constexpr std::uint64_t overshoot = 8 << 10;
  if (!file->is_remote()) return {};
  std::unordered_set<const parquet::schema::Node*> roots;
  for (const int field : fields) {
    if (field != absent_field) roots.insert(root().field(field).get());
  }
  WantedBytes wanted{roots.empty() ? nullptr : file.get()};
  const auto chunks = footer->RowGroup(group);
  for (int leaf = 0; leaf < footer->num_columns(); ++leaf) {
    if (!roots.contains(footer->schema()->GetColumnRoot(leaf))) continue;
    const auto chunk = chunks->ColumnChunk(leaf);
    wanted.ranges.push_back({start_of_chunk(*chunk), chunk->total_compressed_size() + overshoot});
  }
  return wanted;
}

}  // namespace galley
