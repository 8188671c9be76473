#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace galley {

/// The text of a script, which may be joined from several files.
class SourceText {
 public:
  struct Position {
    std::string_view file;
    std::size_t line = 0;    ///< From 1, within the file.
    std::size_t column = 0;  ///< From 1, in characters.
    std::string_view line_text;
    std::size_t offset_in_line = 0;
  };

  /// Adds a file, without its byte order mark, and with a line break between it and the one before.
  void append(std::string file, std::string_view content);

  const std::string& text() const { return text_; }
  Position position(std::size_t offset) const;

  auto wired(this auto& self) { return std::tie(self.text_, self.files_); }

 private:
  struct File {
    std::string name;
    std::size_t offset;
  };

  std::string text_;
  std::vector<File> files_;
};

/// A range of bytes in a script. An empty `source` means that the place is not known.
struct Span {
  std::shared_ptr<const SourceText> source;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  /// For a place in a function's body, the call that led there.
  std::shared_ptr<const Span> caller;

  explicit operator bool() const { return source != nullptr; }

  /// Empty if the place is not known.
  std::string_view text() const { return source ? std::string_view(source->text()).substr(begin, end - begin) : ""; }

  /// `FILE:LINE:COLUMN`.
  std::string place() const;

  /// The span's first line, and under it a line that marks the span.
  std::string excerpt() const;
};

}  // namespace galley
