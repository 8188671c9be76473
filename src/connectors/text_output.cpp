#include <optional>

#include "base/error.h"
#include "connectors/adapters.h"
#include "connectors/paths.h"
#include "formats/codec.h"
#include "formats/delimited_writer.h"

namespace galley {
namespace {

/// Less text than this is worth neither a system call nor a compressed member of its own.
constexpr std::size_t least_unit_bytes = 64 << 10;
constexpr std::size_t bytes_between_syncs = 4 << 20;
/// With more partitions than this, a file is open only while it is written to.
constexpr std::int32_t max_open_parts = 64;

class TextChunk final : public Chunk {
 public:
  TextChunk(std::string delimiter, Codec codec) : writer_(std::move(delimiter)), codec_(codec) {}

  void add(const Batch& batch) override { writer_.add(batch); }
  std::size_t bytes() const override { return writer_.capacity() + packed_.capacity(); }

  void seal() override {
    is_unit_ = writer_.text().size() >= least_unit_bytes;
    if (!is_unit_ || codec_ == Codec::none) return;
    append_compressed(packed_, writer_.text(), codec_);
    packed_.shrink_to_fit();
    writer_.clear();
  }

  /// Whether `content` is as the file will have it. If not, it is a short text, to be gathered with others.
  bool is_unit() const { return is_unit_; }
  std::string_view content() const { return packed_.empty() ? writer_.text() : packed_; }

 private:
  DelimitedWriter writer_;
  Codec codec_;
  std::string packed_;
  bool is_unit_ = false;
};

class TextPart final : public PartWriter {
 public:
  TextPart(std::string path, Codec codec, bool stays_open)
      : path_(std::move(path)), codec_(codec), stays_open_(stays_open) {}

  void append(Chunk& chunk) override {
    const auto& lines = static_cast<const TextChunk&>(chunk);
    if (lines.is_unit()) {
      if (!gathered_.empty()) write_gathered();
      write(lines.content());
    } else {
      gathered_ += lines.content();
      if (gathered_.size() >= least_unit_bytes) write_gathered();
    }
    if (!stays_open_) file_.reset();
  }

  void finish(bool /*data_set_is_empty*/) override {
    // A compressed file needs a member even if it has no lines.
    if (!gathered_.empty() || written_ == 0) write_gathered();
    file().sync();
    // A file that was closed in between may have lost bytes without our being told.
    if (const std::uint64_t size = file().size(); size != written_) {
      throw Error(Code::io, "cannot write {}: it has {} bytes, but {} were written", path_, size, written_);
    }
    file_.reset();
  }

 private:
  File& file() { return file_ ? *file_ : file_.emplace(File::append_to(path_)); }

  void write(std::string_view bytes) {
    file().write(bytes);
    const std::uint64_t before = std::exchange(written_, written_ + bytes.size());
    if (before / bytes_between_syncs != written_ / bytes_between_syncs) file().start_sync();
  }

  void write_gathered() {
    const std::string text = std::exchange(gathered_, {});
    if (codec_ == Codec::none) return write(text);
    std::string packed;
    append_compressed(packed, text, codec_);
    write(packed);
  }

  std::string path_;
  Codec codec_;
  bool stays_open_;
  std::optional<File> file_;
  std::string gathered_;
  std::uint64_t written_ = 0;
};

bool is_text_part(std::string_view name) {
  const std::optional<std::string_view> suffix = part_suffix(name);
  return suffix && suffix->size() == suffix_of(codec_of_file(*suffix)).size();
}

class TextSink final : public Sink {
 public:
  explicit TextSink(const SinkHandle& handle)
      : folder_(data_set_folder(handle.path, handle.data_set)),
        delimiter_(delimiter_of(handle.options.text("delimiter"))),
        codec_(*codec_named(handle.options.text("codec"))),
        overwrite_(handle.options.flag("overwrite")),
        partitions_(handle.partitions) {
    if (handle.type == RecordType::plain_text) delimiter_.clear();
  }

  Destination destination() const override {
    return {.folder = folder_, .is_part = is_text_part, .overwrite = overwrite_};
  }

  std::unique_ptr<Chunk> make_chunk() const override { return std::make_unique<TextChunk>(delimiter_, codec_); }

  std::unique_ptr<PartWriter> open_part(const std::string& staging_folder, std::int32_t partition) const override {
    return std::make_unique<TextPart>(formatted("{}/{}{}", staging_folder, part_name(partition), suffix_of(codec_)),
                                      codec_, partitions_ <= max_open_parts);
  }

 private:
  std::string folder_;
  std::string delimiter_;
  Codec codec_;
  bool overwrite_;
  std::int32_t partitions_;
};

}  // namespace

void add_text_output(Registry& registry) {
  using enum OptionSpec::Takes;
  registry.add(OutputAdapter{
      .name = "hadoopText",
      .doc = "Writes a text file for each partition: PlainText as it is, and Columnar as delimited fields.",
      .takes = {RecordType::plain_text, RecordType::columnar},
      .options =
          {
              {.name = "delimiter",
               .doc = "The character between fields. Only its first character counts.",
               .fallback = Value("\t")},
              {.name = "codec",
               .takes = choice,
               .doc = "How the files are compressed.",
               .fallback = Value("NONE"),
               .choices = {"NONE", "GZ", "BZ2", "SNAPPY", "LZ4", "ZST"}},
              {.name = "overwrite",
               .takes = boolean,
               .doc = "Whether text parts that are already there are replaced. If not, they are an error.",
               .fallback = Value(true)},
          },
      .open = [](const SinkHandle& handle) { return std::make_unique<const TextSink>(handle); },
  });
}

}  // namespace galley
