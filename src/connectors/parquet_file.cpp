#include "connectors/parquet_file.h"

#include <arrow/io/interfaces.h>
#include <parquet/file_reader.h>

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
std::unique_ptr<parquet::ParquetFileReader> open_file(const InputFile& file,
                                                      std::shared_ptr<parquet::FileMetaData> footer = nullptr) {
  // Without a buffer Arrow would hold all of a column chunk, which can be gigabytes.
  constexpr std::int64_t buffer_bytes = 64 << 10;
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();
  properties.set_buffer_size(buffer_bytes);
  properties.set_page_checksum_verification(true);
  return parquet::ParquetFileReader::Open(std::make_shared<ArrowFile>(file.open()), properties, std::move(footer));
}

}  // namespace

ParquetFile::ParquetFile(std::shared_ptr<const InputFile> input)
    : file(std::move(input)), footer(reading_parquet(file->path(), [&] { return open_file(*file)->metadata(); })) {}

std::vector<std::string> ParquetFile::column_names() const {
  std::vector<std::string> names(root().field_count());
  for (int i = 0; i < root().field_count(); ++i) names[i] = from_utf8_lossy(root().field(i)->name());
  return names;
}

std::unique_ptr<parquet::ParquetFileReader> ParquetFile::open_for_arrow() const { return open_file(*file, footer); }

}  // namespace galley
