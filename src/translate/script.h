#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Cuts a script into statements as impala-shell does: by its quotes and comments, before anything is parsed.
namespace galley::translate {

/// Also after its variables are replaced. It is Impala's default too.
inline constexpr std::size_t max_statement_bytes = std::size_t{16} << 20;

/// Both count from 1, and a column is a character.
struct Place {
  Place after(std::string_view text) const;

  std::size_t line = 1;
  std::size_t column = 1;
};

struct Stretch {
  enum class Form : std::uint8_t { code, semicolon, quoted, comment, unclosed };

  Form form = Form::code;
  std::string_view text;
};

/// The one that `rest` begins with, which is not empty.
Stretch first_stretch(std::string_view rest);

/// A statement with the comments before it, and those after it on its last line. Or comments alone.
struct Piece {
  bool has_statement() const { return begin < end; }

  std::string_view text;
  /// Where the statement begins in the text, and where its semicolon is if it has one.
  std::size_t begin = 0;
  std::size_t end = 0;
  Place place;
};

class Splitter {
 public:
  explicit Splitter(std::string_view script) : rest_(script) { skip_blanks(); }

  bool is_done() const { return rest_.empty(); }
  Piece take();

 private:
  void skip(std::size_t bytes);
  void skip_blanks();

  std::string_view rest_;
  Place place_;
};

}  // namespace galley::translate
