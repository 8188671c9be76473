#include <arrow/util/key_value_metadata.h>
#include <parquet/file_writer.h>

#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/batch_chunk.h"
#include "connectors/file_sink.h"
#include "connectors/parquet_encoding.h"
#include "connectors/parquet_part.h"
#include "connectors/partition_output.h"
#include "connectors/partition_types.h"
#include "spi/large_chunks.h"

namespace galley {
namespace {

/// What the chunks and parts of one sink share.
struct Shared {
  ParquetLayout layout;
  ParquetCodec codec;
  WaitingRows::Total waiting;
  /// For each geometry column, what is known before any row.
  std::vector<GeometrySummary> summaries;
  std::string partition_types;
};

Geometry::Form form_written_for(RecordType type) {
  using enum Geometry::Form;
  return type == RecordType::point ? point : type == RecordType::polygon ? polygon : multi_line;
}

struct TypedChunk final : BatchChunk {
  explicit TypedChunk(std::shared_ptr<const Shared> shared) : shared(std::move(shared)) {}

  /// Enough rows for a row group of their own are encoded here, in parallel. Fewer wait in their part for more.
  void seal() override {
    constexpr std::size_t enough_rows = 64 << 10;
    if (rows < enough_rows) return;
    try {
      encoded.emplace(shared->layout, batches);
    } catch (const parquet::ParquetException& failure) {
      throw Error(Code::io, "cannot write Parquet: {}", failure.what());
    }
    batches.clear();
  }

  std::shared_ptr<const Shared> shared;
  std::optional<EncodedRowGroup> encoded;
};

class TypedPart final : public PartWriter {
 public:
  TypedPart(std::shared_ptr<Shared> shared, Transaction& transaction, std::int32_t partition)
      : shared_(std::move(shared)), partition_(partition), stream_(transaction, partition, shared_->codec) {}

  void append(Chunk& appended) override {
    auto& chunk = static_cast<TypedChunk&>(appended);
    if (!chunk.encoded) {
      batches_.append_range(std::exchange(chunk.batches, {}));
      if (!waiting_.add(chunk.rows, chunk.held_bytes)) return;
    }
    stream_.writing([&] {
      write_waiting();
      if (chunk.encoded) write(*chunk.encoded);
    });
    stream_.rest();
  }

  void finish(bool data_set_is_empty) override {
    const bool carries_schema = data_set_is_empty && partition_ == 0;
    if (!metadata_ && batches_.empty() && !carries_schema) return;
    stream_.writing([&] {
      write_waiting();
      const auto notes = shared_->layout.notes(summaries_)->Copy();
      if (!shared_->partition_types.empty()) notes->Append(std::string(partition_types_key), shared_->partition_types);
      parquet::WriteFileMetaData(*metadata().Finish(notes), &stream_);
    });
    stream_.sync();
  }

 private:
  void write(const EncodedRowGroup& group) {
    group.append_to(stream_, metadata());
    for (std::size_t i = 0; i < summaries_.size(); ++i) summaries_[i].add(group.summaries[i]);
  }

  void write_waiting() {
    if (batches_.empty()) return;
    write(EncodedRowGroup(shared_->layout, std::exchange(batches_, {})));
    waiting_.clear();
  }

  /// Begins the file on first use.
  parquet::FileMetaDataBuilder& metadata() {
    if (!metadata_) {
      PARQUET_THROW_NOT_OK(stream_.Write(std::string_view("PAR1")));
      schema_.Init(shared_->layout.root);
      metadata_ = parquet::FileMetaDataBuilder::Make(&schema_, writer_settings(shared_->layout.compression).build());
    }
    return *metadata_;
  }

  std::shared_ptr<Shared> shared_;
  std::int32_t partition_;
  PartStream stream_;
  parquet::SchemaDescriptor schema_;
  std::unique_ptr<parquet::FileMetaDataBuilder> metadata_;
  std::vector<Batch> batches_;
  std::vector<GeometrySummary> summaries_ = shared_->summaries;
  WaitingRows waiting_{shared_->waiting};
};

ParquetCodec parquet_codec_named(const std::string& name) {
  using Synonym = std::pair<std::string_view, std::string_view>;
  constexpr auto synonyms =
      std::to_array<Synonym>({{"uncompressed", "NONE"}, {"gzip", "GZ"}, {"zstd", "ZST"}, {"lz4_raw", "LZ4"}});
  std::string_view word = name;
  for (const auto& [synonym, meant] : synonyms) {
    if (equal_ignoring_case(name, synonym)) word = meant;
  }
  for (ParquetCodec codec : parquet_codecs) {
    // DuckDB does not read LZ4 in Hadoop's frames.
    if (codec.compression == parquet::Compression::LZ4_HADOOP) codec.compression = parquet::Compression::LZ4;
    if (equal_ignoring_case(word, codec.word)) return codec;
  }
  throw Error(Code::script, "Parquet's compression cannot be {}: it is one of snappy, zstd, gzip, lz4 and none",
              shown(name));
}

ParquetCodec parquet_codec_of(const Options& options) {
  const bool has_codec = !options.value("codec").is_null();
  if (options.value("compression").is_null()) return parquet_codec_named(has_codec ? options.text("codec") : "snappy");
  const ParquetCodec codec = parquet_codec_named(options.text("compression"));
  if (has_codec && parquet_codec_named(options.text("codec")).word != codec.word) {
    throw Error(Code::script, "codec is {}, but compression is {}", shown(options.text("codec")),
                shown(options.text("compression")))
        .hint("they are two names of one option");
  }
  return codec;
}

class TypedSink final : public FileSink, public PrefersLargeChunks, public HoldsWaitingRows {
 public:
  TypedSink(const SinkHandle& handle, bool needs_geometry) : FileSink(handle, is_parquet_part) {
    std::vector<SqlType::Member> columns;
    columns.reserve(handle.columns.size());
    for (const Field& field : handle.columns) columns.push_back({well_formed(field.name), field.type.sql});
    const ParquetCodec codec = parquet_codec_of(handle.options);
    shared_ =
        std::make_shared<Shared>(ParquetLayout(std::move(columns), codec.compression, is_spatial(handle.type)), codec);
    shared_->summaries.resize(shared_->layout.geometries.size());
    // So even an empty data set is read back with its type.
    if (is_spatial(handle.type))
      shared_->summaries.front().forms.set(std::to_underlying(form_written_for(handle.type)));
    if (needs_geometry && shared_->layout.geometries.empty()) {
      throw Error(Code::script, "geoparquet needs Points, Polygons, Tracks or a column of the type GEOMETRY")
          .hint("columnarToPoint, or st_point in SQL, makes points of coordinates");
    }

    if (handle.options.has(partition_types_option))
      shared_->partition_types = handle.options.text(partition_types_option);
  }

  void limit_waiting_rows(std::size_t bytes, std::size_t open_parts) const override {
    shared_->waiting.limit(bytes, open_parts);
  }

  std::unique_ptr<Chunk> make_chunk() const override { return std::make_unique<TypedChunk>(shared_); }

  std::unique_ptr<PartWriter> open_part(Transaction& transaction, std::int32_t partition) const override {
    return std::make_unique<TypedPart>(shared_, transaction, partition);
  }

 private:
  std::shared_ptr<Shared> shared_;
};

OutputAdapter typed_output(std::string name, std::string doc, bool needs_geometry) {
  return {
      .name = std::move(name),
      .doc = std::move(doc),
      .takes = {RecordType::columnar, RecordType::point, RecordType::polygon, RecordType::track},
      .options = with_upload_options(
          {{.name = "codec", .doc = "How the pages are compressed: snappy (the default), zstd, gzip, lz4 or none."},
           {.name = "compression", .doc = "Another name for codec."},
           {.name = "overwrite",
            .takes = OptionSpec::Takes::boolean,
            .doc = "Whether to replace the Parquet parts that are in the folder, instead of failing.",
            .fallback = Value(true)}}),
      .open = [needs_geometry](
                  const SinkHandle& handle) { return std::make_unique<const TypedSink>(handle, needs_geometry); },
      .values = OutputAdapter::Values::of_sql,
  };
}

}  // namespace

void add_typed_parquet_output(Registry& registry) {
  registry.add(writing_partitions(
      typed_output("parquet",
                   "Writes a Parquet file for each partition that has records, with the types of the columns. "
                   "With geometries it is GeoParquet.",
                   false)));
  registry.add(typed_output(
      "geoparquet",
      "Writes a GeoParquet file for each partition that has records, with a bounding box for each geometry.", true));
}

}  // namespace galley
