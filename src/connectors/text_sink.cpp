#include "connectors/text_sink.h"

#include <optional>

#include "base/error.h"
#include "connectors/file_sink.h"
#include "connectors/paths.h"

namespace galley {
namespace {

/// Less text than this is worth neither a system call nor a compressed member of its own.
constexpr std::size_t least_unit_bytes = 64 << 10;
constexpr std::size_t bytes_between_syncs = 4 << 20;
/// With more partitions than this, a file is open only while it is written to.
constexpr std::int32_t max_open_parts = 64;

class TextChunk final : public Chunk {
 public:
  TextChunk(std::unique_ptr<LineBuffer> lines, Codec codec) : lines_(std::move(lines)), codec_(codec) {}

  void add(const Batch& batch) override { lines_->add(batch); }
  std::size_t bytes() const override { return lines_->capacity() + packed_.capacity(); }

  void seal() override {
    is_unit_ = lines_->text().size() >= least_unit_bytes;
    if (!is_unit_ || codec_ == Codec::none) return;
    append_compressed(packed_, lines_->text(), codec_);
    packed_.shrink_to_fit();
    lines_->clear();
  }

  /// Whether `content` is as the file will have it. If not, it is a short text, to be gathered with others.
  bool is_unit() const { return is_unit_; }
  std::string_view content() const { return packed_.empty() ? lines_->text() : packed_; }

 private:
  std::unique_ptr<LineBuffer> lines_;
  Codec codec_;
  std::string packed_;
  bool is_unit_ = false;
};

class TextPart final : public PartWriter {
 public:
  TextPart(Transaction& transaction, std::string name, const TextParts& parts, bool stays_open)
      : transaction_(transaction),
        name_(std::move(name)),
        codec_(parts.codec),
        separator_(parts.separator),
        footer_(parts.footer),
        stays_open_(stays_open),
        gathered_(parts.header) {}

  void append(Chunk& chunk) override {
    const auto& lines = static_cast<const TextChunk&>(chunk);
    if (std::exchange(has_lines_, true)) gathered_ += separator_;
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
    gathered_ += footer_;
    // A compressed file needs a member even if it has no lines.
    if (!gathered_.empty() || written_ == 0) write_gathered();
    file().sync();
    // A file that was closed in between may have lost bytes without our being told.
    if (const std::uint64_t size = file().size(); size != written_) {
      throw Error(Code::io, "cannot write {}: it has {} bytes, but {} were written", file().path(), size, written_);
    }
    file_.reset();
  }

 private:
  File& file() { return file_ ? *file_ : file_.emplace(transaction_.append_to(name_)); }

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

  Transaction& transaction_;
  std::string name_;
  Codec codec_;
  std::string separator_, footer_;
  bool stays_open_;
  bool has_lines_ = false;
  std::optional<File> file_;
  std::string gathered_;
  std::uint64_t written_ = 0;
};

bool is_text_part(std::string_view extension, std::string_view name) {
  const std::optional<std::string_view> suffix = part_suffix(name);
  return suffix && suffix->starts_with(extension) &&
         suffix->size() == extension.size() + suffix_of(codec_of_file(*suffix)).size();
}

class TextSink final : public FileSink {
 public:
  TextSink(const SinkHandle& handle, TextParts parts)
      : FileSink(handle, std::bind_front(is_text_part, parts.extension)),
        parts_(std::move(parts)),
        partitions_(handle.partitions) {}

  std::unique_ptr<Chunk> make_chunk() const override {
    return std::make_unique<TextChunk>(parts_.make_lines(), parts_.codec);
  }

  std::unique_ptr<PartWriter> open_part(Transaction& transaction, std::int32_t partition) const override {
    return std::make_unique<TextPart>(
        transaction, formatted("{}{}{}", part_name(partition), parts_.extension, suffix_of(parts_.codec)), parts_,
        partitions_ <= max_open_parts);
  }

 private:
  TextParts parts_;
  std::int32_t partitions_;
};

}  // namespace

std::unique_ptr<const Sink> text_sink(const SinkHandle& handle, TextParts parts) {
  return std::make_unique<const TextSink>(handle, std::move(parts));
}

}  // namespace galley
