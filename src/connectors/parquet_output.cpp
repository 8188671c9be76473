#include <arrow/io/interfaces.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <ranges>
#include <unordered_set>

#include "base/error.h"
#include "base/file.h"
#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/packed_texts.h"
#include "connectors/paths.h"

// A part collects packed texts, and has Arrow encode a whole row group at once. So between row groups it holds no
// encoder, compressor or descriptor, which thousands of open parts could not afford.
namespace galley {
namespace {

constexpr std::size_t max_row_group_rows = 128 << 10;
constexpr std::size_t max_row_group_bytes = 64 << 20;
/// For the waiting rows of all the parts of a sink.
constexpr std::size_t max_waiting_bytes = 256 << 20;

struct ParquetCodec {
  std::string_view word;
  std::string_view suffix;
  parquet::Compression::type compression;
};

constexpr std::array<ParquetCodec, 5> codecs{{
    {"NONE", ".parquet", parquet::Compression::UNCOMPRESSED},
    {"GZ", ".gz.parquet", parquet::Compression::GZIP},
    {"SNAPPY", ".snappy.parquet", parquet::Compression::SNAPPY},
    {"LZ4", ".lz4.parquet", parquet::Compression::LZ4_HADOOP},
    {"ZST", ".zst.parquet", parquet::Compression::ZSTD},
}};

bool is_parquet_part(std::string_view name) {
  const auto suffix = part_suffix(name);
  return suffix && std::ranges::contains(codecs, *suffix, &ParquetCodec::suffix);
}

/// What the chunks and parts of one sink share.
struct Layout {
  struct Column {
    std::string name;
    std::size_t place_in_batch;
  };

  std::string schema_name;
  std::vector<Column> columns;
  ParquetCodec codec;
  std::size_t partitions = 1;
  std::atomic<std::size_t> waiting_bytes = 0;
};

class ParquetChunk final : public Chunk {
 public:
  explicit ParquetChunk(std::shared_ptr<const Layout> layout)
      : layout_(std::move(layout)), columns_(layout_->columns.size()) {}

  void add(const Batch& batch) override {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      pack_texts(columns_[i], batch.columns[layout_->columns[i].place_in_batch]);
    }
    rows_ += batch.rows;
  }

  std::size_t bytes() const override {
    std::size_t bytes = 0;
    for (const std::string& column : columns_) bytes += column.capacity();
    return bytes;
  }

  std::size_t rows() const { return rows_; }
  std::string_view column(std::size_t place) const { return columns_[place]; }

 private:
  std::shared_ptr<const Layout> layout_;
  std::vector<std::string> columns_;
  std::size_t rows_ = 0;
};

/// A file for Arrow to write, which is open only from a write until the next `rest`.
class PartStream final : public arrow::io::OutputStream {
 public:
  explicit PartStream(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }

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
    if (!file_) file_ = File::append_to(path_);
    file_->write(pending_);
    pending_.clear();
    return *file_;
  }

  std::string path_;
  std::optional<File> file_;
  std::string pending_;
  std::int64_t size_ = 0;
  bool abandoned_ = false;
};

/// The packed texts of one column of a row group.
using Runs = std::vector<std::string_view>;

/// Judged by the first rows.
bool dictionary_pays(const Runs& runs) {
  constexpr std::size_t sample_size = 2048;
  std::unordered_set<std::string_view> distinct;
  std::size_t sampled = 0;
  for (std::string_view run : runs) {
    while (!run.empty() && sampled < sample_size) {
      const auto text = unpack_text(run);
      if (text) distinct.insert(*text);
      sampled += text.has_value();
    }
  }
  return distinct.size() * 2 <= sampled;
}

void write_column(parquet::ByteArrayWriter& writer, const Runs& runs) {
  // Arrow ends a page only between batches, so long texts go in short ones.
  constexpr std::size_t batch_rows = 1024;
  constexpr std::size_t batch_bytes = 1 << 20;
  std::array<std::int16_t, batch_rows> defined;
  std::array<parquet::ByteArray, batch_rows> values;
  std::size_t rows = 0;
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (std::string_view run : runs) {
    while (!run.empty()) {
      const auto text = unpack_text(run);
      defined[rows++] = text.has_value();
      if (text) {
        values[count++] = *text;
        bytes += text->size();
      }
      if (rows < batch_rows && bytes < batch_bytes) continue;
      writer.WriteBatch(rows, defined.data(), nullptr, values.data());
      rows = count = bytes = 0;
    }
  }
  if (rows > 0) writer.WriteBatch(rows, defined.data(), nullptr, values.data());
}

class ParquetPart final : public PartWriter {
 public:
  ParquetPart(std::shared_ptr<Layout> layout, const std::string& folder, std::int32_t partition)
      : layout_(std::move(layout)),
        partition_(partition),
        stream_(
            std::make_shared<PartStream>(formatted("{}/{}{}", folder, part_name(partition), layout_->codec.suffix))) {}

  ~ParquetPart() override {
    stream_->abandon();
    layout_->waiting_bytes -= bytes_;
  }

  void append(Chunk& chunk) override {
    const auto& rows = static_cast<const ParquetChunk&>(chunk);
    columns_.resize(layout_->columns.size());
    const std::size_t arena_before = arena_.bytes();
    for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i].push_back(arena_.copy(rows.column(i)));
    const std::size_t added = arena_.bytes() - arena_before + columns_.size() * sizeof(std::string_view);
    rows_ += rows.rows();
    bytes_ += added;

    // Half of the memory goes to whichever parts come first, and each part is sure of its share of the other half.
    constexpr std::size_t half = max_waiting_bytes / 2;
    const bool crowded = (layout_->waiting_bytes += added) > half && bytes_ > half / layout_->partitions;
    if (!crowded && rows_ < max_row_group_rows && bytes_ < max_row_group_bytes) return;
    writing([&] { write_row_group(); });
    stream_->rest();
  }

  void finish(bool data_set_is_empty) override {
    const bool carries_schema = data_set_is_empty && partition_ == 0;
    if (!writer_ && rows_ == 0 && !carries_schema) return;
    writing([&] {
      if (rows_ > 0) write_row_group();
      writer().Close();
    });
    writer_.reset();
    stream_->sync();
  }

 private:
  void writing(auto action) const {
    try {
      action();
    } catch (const parquet::ParquetException& failure) {
      throw Error(Code::io, "cannot write {} as Parquet: {}", stream_->path(), failure.what());
    }
  }

  void write_row_group() {
    parquet::RowGroupWriter& group = *writer().AppendRowGroup();
    for (const Runs& runs : columns_) write_column(static_cast<parquet::ByteArrayWriter&>(*group.NextColumn()), runs);
    group.Close();
    columns_.clear();
    arena_ = {};
    rows_ = 0;
    layout_->waiting_bytes -= std::exchange(bytes_, 0);
  }

  parquet::ParquetFileWriter& writer() {
    if (!writer_) writer_ = parquet::ParquetFileWriter::Open(stream_, schema(), properties());
    return *writer_;
  }

  std::shared_ptr<parquet::schema::GroupNode> schema() const {
    parquet::schema::NodeVector fields;
    for (const Layout::Column& column : layout_->columns) {
      fields.push_back(parquet::schema::PrimitiveNode::Make(column.name, parquet::Repetition::OPTIONAL,
                                                            parquet::LogicalType::String(), parquet::Type::BYTE_ARRAY));
    }
    return std::static_pointer_cast<parquet::schema::GroupNode>(
        parquet::schema::GroupNode::Make(layout_->schema_name, parquet::Repetition::REQUIRED, fields));
  }

  std::shared_ptr<parquet::WriterProperties> properties() const {
    // Arrow's own level, 9, takes several times as long for a percent or two.
    constexpr int gzip_level = 6;
    constexpr std::int64_t max_dictionary_bytes = 256 << 10;
    parquet::WriterProperties::Builder builder;
    // Statistics would take a quarter of the time, and those of numbers held as text let a reader skip next to nothing.
    builder.compression(layout_->codec.compression)
        ->disable_statistics()
        ->dictionary_pagesize_limit(max_dictionary_bytes)
        ->disable_write_page_index()
        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
    if (layout_->codec.compression == parquet::Compression::GZIP) builder.compression_level(gzip_level);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!dictionary_pays(columns_[i])) builder.disable_dictionary(layout_->columns[i].name);
    }
    return builder.build();
  }

  std::shared_ptr<Layout> layout_;
  std::int32_t partition_;
  std::shared_ptr<PartStream> stream_;
  std::unique_ptr<parquet::ParquetFileWriter> writer_;

  // The rows that wait for the next row group.
  TextArena arena_;
  std::vector<Runs> columns_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

class ParquetSink final : public Sink {
 public:
  explicit ParquetSink(const SinkHandle& handle)
      : destination_{data_set_folder(handle.path, handle.data_set), is_parquet_part, handle.options.flag("overwrite")} {
    if (handle.columns.empty()) {
      throw Error(Code::script, "{} has no columns, and a Parquet file needs one", shown(handle.data_set))
          .hint("name them in a VALUE list");
    }
    layout_->schema_name = well_formed(handle.data_set);
    layout_->codec = *std::ranges::find(codecs, handle.options.text("codec"), &ParquetCodec::word);
    layout_->partitions = handle.partitions;
    // A name that repeats is the same attribute again, and most readers refuse a file that has it twice.
    std::unordered_set<std::string_view> seen;
    for (std::size_t i = 0; i < handle.columns.size(); ++i) {
      const std::string& name = handle.columns[i].name;
      if (seen.insert(name).second) layout_->columns.push_back({well_formed(name), i});
    }
  }

  Destination destination() const override { return destination_; }

  std::unique_ptr<Chunk> make_chunk() const override { return std::make_unique<ParquetChunk>(layout_); }

  std::unique_ptr<PartWriter> open_part(const std::string& staging_folder, std::int32_t partition) const override {
    return std::make_unique<ParquetPart>(layout_, staging_folder, partition);
  }

 private:
  Destination destination_;
  std::shared_ptr<Layout> layout_ = std::make_shared<Layout>();
};

}  // namespace

void add_parquet_output(Registry& registry) {
  const auto words = codecs | std::views::transform(&ParquetCodec::word);
  registry.add(OutputAdapter{
      .name = "columnarParquet",
      .doc = "Writes a Parquet file for each partition that has records. Every column is an optional string.",
      .takes = {RecordType::columnar},
      .options = {{.name = "codec",
                   .takes = OptionSpec::Takes::choice,
                   .doc = "How the pages are compressed.",
                   .fallback = Value("NONE"),
                   .choices = std::vector<std::string>(words.begin(), words.end())},
                  {.name = "overwrite",
                   .takes = OptionSpec::Takes::boolean,
                   .doc = "Whether to replace the Parquet parts that are in the folder, instead of failing.",
                   .fallback = Value(false)}},
      .open = [](const SinkHandle& handle) { return std::make_unique<const ParquetSink>(handle); },
  });
}

}  // namespace galley
