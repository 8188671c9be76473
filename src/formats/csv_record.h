#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "data/text_arena.h"

// One record of delimited text. This defines the format; the block parser is a faster way to the same fields.
namespace galley {

/// The most that a record may have, its line end included.
inline constexpr std::size_t max_record_bytes = std::size_t{64} << 20;
inline constexpr std::size_t max_record_fields = std::size_t{1} << 20;

struct CsvDialect {
  enum class Rules {
    whole_lines,        ///< A line is one field, whatever it holds.
    standard,           ///< RFC 4180, or failing that what the writer most likely meant. A record may span lines.
    backslash_escapes,  ///< OpenCSV's default, a line at a time.
    as_spelt,           ///< RFC 4180, with blanks around quotes and quotes in unquoted fields. Fields keep both.
  };

  Rules rules = Rules::whole_lines;
  /// One character, which may take several bytes.
  std::string delimiter;
  /// Only `as_spelt` can have others, and a longer delimiter. A line feed stands for no quote.
  char quote = '"';
  /// Inside quotes, makes a quote or itself an ordinary character.
  char escape = '"';
};

inline constexpr std::string_view usual_delimiters = ",;\t|";

/// The first character of a `@delimiter`. One that cannot be read by is an error.
std::string delimiter_for_reading(std::string_view parameter);

/// A hint that names another usual delimiter if the line holds one, or else an empty text.
std::string delimiter_hint(std::string_view line, std::string_view delimiter);

constexpr bool is_line_break(char c) { return c == '\n' || c == '\r'; }

constexpr bool is_field_blank(char c) { return c == ' ' || c == '\t'; }

/// The text up to its first line break.
std::string_view first_line(std::string_view text);

/// The offset past the LF, CRLF or CR at `line_end`, which may also be the end of the text.
constexpr std::size_t past_line_end(std::string_view text, std::size_t line_end) {
  if (line_end == text.size()) return line_end;
  return line_end + (text[line_end] == '\r' && line_end + 1 < text.size() && text[line_end + 1] == '\n' ? 2 : 1);
}

/// Whether the first line is empty or all spaces.
constexpr bool starts_with_blank_line(std::string_view text) {
  const std::size_t other = text.find_first_not_of(' ');
  return other == std::string_view::npos || is_line_break(text[other]);
}

/// What stands between a field's quotes, with each `""` made one.
std::string_view with_quotes_undoubled(std::string_view content, TextArena& arena);

/// The content of a field `as_spelt` that begins and ends with its quotes.
std::string_view unquoted(std::string_view field, const CsvDialect& dialect, TextArena& arena);

Error short_record_error(std::string_view record, std::size_t found, std::size_t needed, std::size_t columns,
                         std::string_view delimiter);
Error invalid_utf8_error(char byte);

/// Splits records into fields. By the standard rules it takes the first of these readings that fits:
///
/// 1. RFC 4180: a field has no quote, or is quoted from end to end.
/// 2. If the line has `\"`: with backslash escapes, provided that the line then ends outside quotes.
/// 3. As 1, but blanks around a quoted field are dropped, and a quote inside an unquoted field is data.
class CsvSplitter {
 public:
  enum class Outcome {
    record,
    incomplete,  ///< More text is needed to tell.
    unclosed_quote,
    misplaced_quote,
    too_long,
    too_wide,
  };

  /// Fields that are not a piece of the text are put in `arena`. Both arguments outlive the splitter.
  CsvSplitter(const CsvDialect& dialect, TextArena& arena) : dialect_(dialect), arena_(arena) {}

  /// The record that `text` begins with. `is_final` says that the input ends with the text. Any outcome but
  /// `incomplete` stays the same however much more of the input is given.
  Outcome split_first(std::string_view text, bool is_final);

  /// All of `text` as one record, in which line breaks are data.
  Outcome split_whole(std::string_view text);

  std::span<const std::string_view> fields() const { return fields_; }

  /// The bytes of the record, with its line end. After a failure, those of its first line if that is whole.
  std::size_t size() const { return size_; }

  /// For the outcome of the last split, which failed.
  Error error(Outcome outcome) const;

 private:
  Outcome split(std::size_t line_end);
  Outcome split_by_quotes(std::size_t line_end, bool lenient);
  std::size_t find_closing_quote(std::size_t open) const;
  Outcome split_by_escapes(std::string_view line);
  std::size_t find_line_end(std::size_t from) const;
  std::size_t skip_blanks(std::size_t from, std::size_t line_end) const;

  const CsvDialect& dialect_;
  TextArena& arena_;
  std::string_view text_;
  bool is_final_ = false;
  /// Whether the text was cut off at the longest that a record may be.
  bool is_clipped_ = false;
  std::vector<std::string_view> fields_;
  std::size_t size_ = 0;
};

}  // namespace galley
