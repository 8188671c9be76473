#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_set>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/file_sink.h"
#include "connectors/packed_texts.h"
#include "connectors/parquet_part.h"
#include "connectors/paths.h"

// A part collects packed texts, and has Arrow encode a whole row group at once. So between row groups it holds no
// encoder, compressor or descriptor, which thousands of open parts could not afford.
namespace galley {
namespace {

/// What the chunks and parts of one sink share.
struct Layout {
  struct Column {
    std::string name;
    std::size_t place_in_batch;
  };

  std::string schema_name;
  std::vector<Column> columns;
  ParquetCodec codec;
  WaitingRows::Total waiting;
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

/// The packed texts of one column of a row group.
using Runs = std::vector<std::string_view>;

/// Judged by the first rows.
bool runs_repeat(const Runs& runs) {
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
  ParquetPart(std::shared_ptr<Layout> layout, Transaction& transaction, std::int32_t partition)
      : layout_(std::move(layout)),
        partition_(partition),
        stream_(std::make_shared<PartStream>(transaction, partition, layout_->codec)) {}

  ~ParquetPart() override { stream_->abandon(); }

  void append(Chunk& chunk) override {
    const auto& rows = static_cast<const ParquetChunk&>(chunk);
    columns_.resize(layout_->columns.size());
    const std::size_t arena_before = arena_.bytes();
    for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i].push_back(arena_.copy(rows.column(i)));
    const std::size_t added = arena_.bytes() - arena_before + columns_.size() * sizeof(std::string_view);
    if (!waiting_.add(rows.rows(), added)) return;
    writing([&] { write_row_group(); });
    stream_->rest();
  }

  void finish(bool data_set_is_empty) override {
    const bool carries_schema = data_set_is_empty && partition_ == 0;
    if (!writer_ && waiting_.rows() == 0 && !carries_schema) return;
    writing([&] {
      if (waiting_.rows() > 0) write_row_group();
      writer().Close();
    });
    writer_.reset();
    stream_->sync();
  }

 private:
  void writing(const std::function<void()>& action) {
    stream_->writing([&] { using_writer(writer_, action); });
  }

  void write_row_group() {
    parquet::RowGroupWriter& group = *writer().AppendRowGroup();
    for (const Runs& runs : columns_) write_column(static_cast<parquet::ByteArrayWriter&>(*group.NextColumn()), runs);
    group.Close();
    columns_.clear();
    arena_ = {};
    waiting_.clear();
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
    parquet::WriterProperties::Builder builder = writer_settings(layout_->codec.compression);
    // Statistics would take a quarter of the time, and those of numbers held as text let a reader skip next to nothing.
    builder.disable_statistics();
    static ThrowingPool pool(arrow::default_memory_pool());
    builder.memory_pool(&pool);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!runs_repeat(columns_[i])) builder.disable_dictionary(layout_->columns[i].name);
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
  WaitingRows waiting_{layout_->waiting};
};

class ParquetSink final : public FileSink, public HoldsWaitingRows {
 public:
  explicit ParquetSink(const SinkHandle& handle) : FileSink(handle, is_parquet_part) {
    if (handle.columns.empty()) {
      throw Error(Code::script, "{} has no columns, and a Parquet file needs one", shown(handle.data_set))
          .hint("name them in a VALUE list");
    }
    layout_->schema_name = well_formed(handle.data_set);
    layout_->codec = *std::ranges::find(parquet_codecs, handle.options.text("codec"), &ParquetCodec::word);

    // A name that repeats is the same attribute again, and most readers refuse a file that has it twice.
    std::unordered_set<std::string_view> seen;
    for (std::size_t i = 0; i < handle.columns.size(); ++i) {
      const std::string& name = handle.columns[i].name;
      if (seen.insert(name).second) layout_->columns.push_back({well_formed(name), i});
    }
  }

  void limit_waiting_rows(std::size_t bytes, std::size_t open_parts) const override {
    layout_->waiting.limit(bytes, open_parts);
  }

  std::unique_ptr<Chunk> make_chunk() const override { return std::make_unique<ParquetChunk>(layout_); }

  std::unique_ptr<PartWriter> open_part(Transaction& transaction, std::int32_t partition) const override {
    return std::make_unique<ParquetPart>(layout_, transaction, partition);
  }

 private:
  std::shared_ptr<Layout> layout_ = std::make_shared<Layout>();
};

}  // namespace

void add_parquet_output(Registry& registry) {
  const auto words = parquet_codecs | std::views::transform(&ParquetCodec::word);
  registry.add(OutputAdapter{
      .name = "columnarParquet",
      .doc = "Writes a Parquet file for each partition that has records. Every column is an optional string.",
      .takes = {RecordType::columnar},
      .options = with_upload_options(
          {{.name = "codec",
            .takes = OptionSpec::Takes::choice,
            .doc = "How the pages are compressed.",
            .fallback = Value("NONE"),
            .choices = std::vector<std::string>(words.begin(), words.end())},
           {.name = "overwrite",
            .takes = OptionSpec::Takes::boolean,
            .doc = "Whether to replace the Parquet parts that are in the folder, instead of failing.",
            .fallback = Value(false)}}),
      .open = [](const SinkHandle& handle) { return std::make_unique<const ParquetSink>(handle); },
  });
}

}  // namespace galley
