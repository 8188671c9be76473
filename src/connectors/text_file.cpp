#include "connectors/text_file.h"

#include <algorithm>

#include "connectors/line_counter.h"
#include "data/recipes.h"

namespace galley {
namespace {

class FileRange final : public ByteStream {
 public:
  FileRange(std::shared_ptr<const File> file, std::uint64_t begin, std::uint64_t end)
      : file_(std::move(file)), next_(begin), end_(end) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t count = std::min<std::uint64_t>(into.size(), end_ - next_);
    if (file_->read_at(next_, into.first(count)) < count) {
      throw Error(Code::io, "cannot read {}: it became shorter while it was being read", file_->path());
    }
    next_ += count;
    return count;
  }

 private:
  std::shared_ptr<const File> file_;
  std::uint64_t next_;
  std::uint64_t end_;
};

std::string locate_in(const FileVersion& version, const std::optional<std::string>& encoding,
                      std::uint64_t position) try {
  const auto input = std::make_shared<InputFile>(version);
  input->check_version();
  return TextFile(input, encoding).locate(position);
} catch (const Error&) {
  // Only the driver has that content, so the lines cannot be counted.
  return formatted("{}, byte {}", version.path, position);
}

}  // namespace

TextFile::TextFile(std::shared_ptr<const InputFile> input, std::optional<std::string> encoding, LineMark known_line)
    : input_(std::move(input)),
      codec_(codec_of_file(input_->path())),
      encoding_(std::move(encoding)),
      known_line_(known_line) {}

std::unique_ptr<ByteStream> TextFile::open(std::shared_ptr<const File> file) const {
  if (!file) file = input_->open();
  // A file without bytes is empty whatever its suffix.
  if (file->size() == 0) return file_range(file, 0, 0);
  std::unique_ptr<ByteStream> stream = decompressed(file, codec_);
  return encoding_ ? transcoded(std::move(stream), *encoding_, input_->path()) : std::move(stream);
}

std::string TextFile::locate(std::uint64_t position) const {
  try {
    return formatted("{}:{}", input_->path(), LineWalk(open()).advance(position).line);
  } catch (const Error&) {
    // The file may be gone by now, which must not hide the error that is being reported.
    return input_->path();
  }
}

Portable<std::string(std::uint64_t)> TextFile::locate_elsewhere() const {
  return portable<std::string(std::uint64_t)>(locate_in, input_->version(), encoding_);
}

std::unique_ptr<ByteStream> file_range(std::shared_ptr<const File> file, std::uint64_t begin, std::uint64_t end) {
  return std::make_unique<FileRange>(std::move(file), begin, end);
}

TextWindow::TextWindow(std::shared_ptr<const TextFile> file, std::unique_ptr<ByteStream> stream, std::uint64_t offset)
    : stream_(std::move(stream)), buffer_offset_(offset), text_{.input = std::move(file), .offset = offset} {}

void TextWindow::read_more(std::size_t bytes) {
  const std::size_t kept = text_.bytes.size();
  // Few steps towards the limit, since the buffers that are left behind take memory for a while.
  constexpr std::size_t long_record_bytes = 1 << 20;
  const std::size_t growth =
      kept < long_record_bytes || kept > max_record_bytes ? kept : std::min(7 * kept, max_record_bytes + 1 - kept);
  const std::size_t wanted = std::max(bytes, growth);
  std::shared_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(kept + wanted);
  std::ranges::copy(text_.bytes, buffer.get());
  const std::size_t count = stream_->read({buffer.get() + kept, wanted});
  buffer_ = {buffer.get(), kept + count};
  buffer_offset_ = text_.offset;
  text_.bytes = buffer_;
  text_.backing = std::move(buffer);
  text_.is_final = count < wanted;
}

void TextWindow::move_to(std::uint64_t offset) {
  require(offset - buffer_offset_ <= buffer_.size(), "a text window was moved out of its buffer");
  text_.bytes = buffer_.substr(offset - buffer_offset_);
  text_.offset = offset;
}

}  // namespace galley
