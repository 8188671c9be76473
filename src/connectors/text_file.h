#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/input_file.h"
#include "formats/codec.h"
#include "formats/csv_block.h"

namespace galley {

/// A position in a text, and its line.
struct LineMark {
  std::uint64_t position = 0;
  std::uint64_t line = 1;
  bool follows_return = false;
};

/// An input file as UTF-8 text. Positions in it count the bytes after decompression and transcoding.
class TextFile final : public Locator {
 public:
  /// Without an `encoding` it is UTF-8.
  TextFile(std::shared_ptr<const InputFile> input, std::optional<std::string> encoding, LineMark known_line = {});

  const InputFile& input() const { return *input_; }
  const std::optional<std::string>& encoding() const { return encoding_; }

  /// Before all that this process reads of the records.
  const LineMark& known_line() const { return known_line_; }

  /// Whether the file's bytes are the text's, so that reading can start anywhere.
  bool is_plain() const { return codec_ == Codec::none && !encoding_; }

  /// All of the text. It opens the file itself unless it is given.
  std::unique_ptr<ByteStream> open(std::shared_ptr<const File> file = nullptr) const;

  std::string locate(std::uint64_t position) const override;
  Portable<std::string(std::uint64_t)> locate_elsewhere() const override;

 private:
  std::shared_ptr<const InputFile> input_;
  Codec codec_;
  std::optional<std::string> encoding_;
  LineMark known_line_;
};

/// The bytes from `begin` to `end`. It is an error if the file ends sooner.
std::unique_ptr<ByteStream> file_range(std::shared_ptr<const File> file, std::uint64_t begin, std::uint64_t end);

/// The part of a text that has been read and not yet used. Each read has a buffer of its own, so the fields that point
/// into an earlier one stay valid.
class TextWindow {
 public:
  /// `stream` gives the text of `file` from `offset` on. Nothing is read yet.
  TextWindow(std::shared_ptr<const TextFile> file, std::unique_ptr<ByteStream> stream, std::uint64_t offset);

  std::shared_ptr<const TextFile> file() const { return std::static_pointer_cast<const TextFile>(text_.input); }
  const CsvText& text() const { return text_; }
  std::uint64_t offset() const { return text_.offset; }
  bool is_exhausted() const { return text_.is_final && text_.bytes.empty(); }

  /// Reads at least `bytes` more, and at least doubles what is unused, so that retrying a long record is linear. The
  /// doubling halts once, where a record is known to be too long.
  void read_more(std::size_t bytes);

  /// Goes forward or back within what the last `read_more` left in the window.
  void move_to(std::uint64_t offset);

 private:
  std::unique_ptr<ByteStream> stream_;
  std::string_view buffer_;
  std::uint64_t buffer_offset_;
  CsvText text_;
};

}  // namespace galley
