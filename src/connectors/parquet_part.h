#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <parquet/file_writer.h>
#include <parquet/properties.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>

#include "base/error.h"
#include "base/file.h"
#include "connectors/paths.h"
#include "spi/sink.h"
#include "spi/waiting_rows.h"

// What the two writers of Parquet share.
namespace galley {

struct ParquetCodec {
  std::string_view word;
  std::string_view suffix;
  parquet::Compression::type compression;
};

inline constexpr std::array<ParquetCodec, 5> parquet_codecs{{
    {"NONE", ".parquet", parquet::Compression::UNCOMPRESSED},
    {"GZ", ".gz.parquet", parquet::Compression::GZIP},
    {"SNAPPY", ".snappy.parquet", parquet::Compression::SNAPPY},
    {"LZ4", ".lz4.parquet", parquet::Compression::LZ4_HADOOP},
    {"ZST", ".zst.parquet", parquet::Compression::ZSTD},
}};

inline bool is_parquet_part(std::string_view name) {
  const auto suffix = part_suffix(name);
  return suffix && std::ranges::contains(parquet_codecs, *suffix, &ParquetCodec::suffix);
}

inline parquet::WriterProperties::Builder writer_settings(parquet::Compression::type compression) {
  // Arrow's own level, 9, takes several times as long for a percent or two.
  constexpr int gzip_level = 6;
  constexpr std::int64_t max_dictionary_bytes = 256 << 10;
  parquet::WriterProperties::Builder builder;
  builder.compression(compression)
      ->dictionary_pagesize_limit(max_dictionary_bytes)
      ->disable_write_page_index()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  if (compression == parquet::Compression::GZIP) builder.compression_level(gzip_level);
  return builder;
}

/// Arrow's dictionaries ignore the status of an allocation, and crash later. They cannot ignore an exception.
class ThrowingPool final : public arrow::ProxyMemoryPool {
 public:
  using ProxyMemoryPool::ProxyMemoryPool;

  arrow::Status Allocate(std::int64_t size, std::int64_t alignment, std::uint8_t** out) override {
    if (!ProxyMemoryPool::Allocate(size, alignment, out).ok()) throw std::bad_alloc();
    return {};
  }
};

/// Arrow's writer completes its file when it is destroyed, and crashes in that if it has run out of memory half way. So
/// after a failure of Arrow's own it is never destroyed.
void using_writer(std::unique_ptr<parquet::ParquetFileWriter>& writer, const auto& action) try {
  action();
} catch (const Error&) {
  throw;
} catch (...) {
  std::ignore = writer.release();
  throw;
}

/// Counts the rows of a part that wait for its next row group.
class WaitingRows {
 public:
  /// Of all the parts of a sink.
  struct Total {
    void limit(std::size_t bytes_of_all, std::size_t parts) {
      most_bytes = bytes_of_all;
      open_parts = parts;
    }

    std::size_t most_bytes = HoldsWaitingRows::share_of(std::numeric_limits<std::size_t>::max());
    std::size_t open_parts = 1;
    std::atomic<std::size_t> bytes = 0;
  };

  explicit WaitingRows(Total& total) : total_(total) {}
  WaitingRows(const WaitingRows&) = delete;
  ~WaitingRows() { clear(); }

  std::size_t rows() const { return rows_; }

  /// Returns whether the row group is to be written now.
  bool add(std::size_t rows, std::size_t bytes) {
    rows_ += rows;
    bytes_ += bytes;
    // Half of the memory goes to whichever parts come first, and each part is sure of its share of the other half.
    const std::size_t half = total_.most_bytes / 2;
    const bool crowded = (total_.bytes += bytes) > half && bytes_ > half / total_.open_parts;
    return crowded || rows_ >= max_rows || bytes_ >= total_.most_bytes / 4;
  }

  void clear() {
    rows_ = 0;
    total_.bytes -= std::exchange(bytes_, 0);
  }

 private:
  static constexpr std::size_t max_rows = 128 << 10;

  Total& total_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

/// A file for Arrow to write, which is open only from a write until the next `rest`.
class PartStream final : public arrow::io::OutputStream {
 public:
  PartStream(Transaction& transaction, std::int32_t partition, const ParquetCodec& codec)
      : transaction_(transaction), name_(formatted("{}{}", part_name(partition), codec.suffix)) {}

  /// Runs code that calls Arrow, whose exceptions do not name the file.
  void writing(auto action) const {
    try {
      action();
    } catch (const parquet::ParquetException& failure) {
      throw Error(Code::io, "cannot write {} as Parquet: {}", name_, failure.what());
    }
  }

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> Tell() const override { return size_; }

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    constexpr std::size_t least_write = 32 << 10;
    const std::string_view bytes(static_cast<const char*>(data), size);
    size_ += size;
    if (abandoned_) return {};
    if (pending_.size() + bytes.size() < least_write) {
      pending_ += bytes;
    } else {
      flushed().write(bytes);
    }
    return {};
  }

  void rest() {
    flushed().start_sync();
    file_.reset();
    pending_.shrink_to_fit();
  }

  void sync() {
    flushed().sync();
    file_.reset();
  }

  /// Arrow's writer completes its file when it is destroyed, which must not happen to an aborted one.
  void abandon() { abandoned_ = true; }

 private:
  File& flushed() {
    if (!file_) file_ = transaction_.append_to(name_);
    file_->write(pending_);
    pending_.clear();
    return *file_;
  }

  Transaction& transaction_;
  std::string name_;
  std::optional<File> file_;
  std::string pending_;
  std::int64_t size_ = 0;
  bool abandoned_ = false;
};

}  // namespace galley
