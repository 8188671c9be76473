#include "formats/csv_record.h"

#include <algorithm>

#include "base/unicode.h"

namespace galley {
namespace {

/// Java's `Character.isWhitespace`, which leaves out the spaces that do not break.
constexpr bool is_java_whitespace(char32_t c) {
  return (c >= 0x09 && c <= 0x0D) || (c >= 0x1C && c <= 0x20) || c == 0x1680 ||
         (c >= 0x2000 && c <= 0x200A && c != 0x2007) || c == 0x2028 || c == 0x2029 || c == 0x205F || c == 0x3000;
}

/// Whether OpenCSV takes the quote at `offset` to stand inside a field, and not at its edge. It never does so for the
/// first three UTF-16 units of a line.
bool is_inner_quote(std::string_view line, std::size_t offset, std::string_view delimiter) {
  constexpr std::size_t bytes_of_three_units = 9;
  const std::string_view before = line.substr(0, offset);
  const std::string_view after = line.substr(offset + 1);
  return (offset >= bytes_of_three_units || utf16_length(before) >= 3) && !after.empty() &&
         !before.ends_with(delimiter) && !after.starts_with(delimiter);
}

/// Whether a text inside quotes begins with two characters that stand for the second.
bool starts_with_escape(std::string_view text, const CsvDialect& dialect) {
  return text.size() > 1 && (text[0] == dialect.escape || text[0] == dialect.quote) &&
         (text[1] == dialect.quote || text[1] == text[0]);
}

}  // namespace

std::string delimiter_for_reading(std::string_view parameter) {
  if (parameter.empty()) throw Error(Code::script, "@delimiter cannot be empty");
  if (parameter[0] == '"' || parameter[0] == '\\') {
    throw Error(Code::script, "@delimiter cannot be {}: a quote or a backslash cannot separate fields",
                shown(parameter))
        .hint(parameter == "\\t" ? "strings have no escapes; for a tab, leave @delimiter out" : "");
  }
  std::size_t size = 0;
  next_code_point(parameter, size);
  return std::string(parameter.substr(0, size));
}

std::string delimiter_hint(std::string_view line, std::string_view delimiter) {
  char likeliest = 0;
  std::ptrdiff_t most = 0;
  for (const char usual : usual_delimiters) {
    const std::ptrdiff_t count = delimiter.starts_with(usual) ? 0 : std::ranges::count(line, usual);
    if (count > most) {
      most = count;
      likeliest = usual;
    }
  }
  if (most == 0) return "";
  if (likeliest == '\t') return "the line holds tabs; if they separate the fields, leave @delimiter out";
  return formatted("the line holds '{0}'; if that separates the fields, set @delimiter='{0}'", likeliest);
}

std::string_view first_line(std::string_view text) {
  // In pieces, as a search for one of the two would run through a whole text that has only the other.
  constexpr std::size_t piece_bytes = 512;
  for (std::size_t at = 0; at < text.size(); at += piece_bytes) {
    const std::string_view piece = text.substr(at, piece_bytes);
    const std::size_t feed = piece.find('\n');
    const std::size_t end = std::min(feed, piece.substr(0, feed).find('\r'));
    if (end != npos) return text.substr(0, at + end);
  }
  return text;
}

std::string_view with_quotes_undoubled(std::string_view content, TextArena& arena) {
  char* out = arena.begin(content.size());
  for (std::size_t at = 0; at < content.size(); at += content[at] == '"' ? 2 : 1) *out++ = content[at];
  return arena.finish(out);
}

std::string_view unquoted(std::string_view field, const CsvDialect& dialect, TextArena& arena) {
  const std::string_view content = field.substr(1, field.size() - 2);
  if (!content.contains(dialect.quote) && (dialect.escape == dialect.quote || !content.contains(dialect.escape))) {
    return content;
  }
  char* out = arena.begin(content.size());
  for (std::size_t at = 0; at < content.size(); ++at) {
    at += starts_with_escape(content.substr(at), dialect);
    *out++ = content[at];
  }
  return arena.finish(out);
}

Error short_record_error(std::string_view record, std::size_t found, std::size_t needed, std::size_t columns,
                         std::string_view delimiter) {
  const std::string_view line = first_line(record);
  return Error(Code::data, "expected {} fields{}, found {} in {}", columns,
               needed < columns ? formatted(" (at least {})", needed) : "", found, shown(line))
      .hint(delimiter_hint(line, delimiter));
}

Error invalid_utf8_error(char byte) {
  return Error(Code::data, "the byte 0x{:02X} is not valid UTF-8 here; a file in another encoding needs @encoding",
               static_cast<unsigned char>(byte))
      .hint(byte == '\xFF' || byte == '\xFE' ? "it may be @encoding='UTF-16'" : "it may be @encoding='windows-1252'");
}

CsvSplitter::Outcome CsvSplitter::split_first(std::string_view text, bool is_final) {
  is_clipped_ = text.size() > max_record_bytes;
  is_final_ = is_final && !is_clipped_;
  text_ = text.substr(0, max_record_bytes);
  size_ = 0;
  const std::size_t line_end = find_line_end(0);
  const Outcome outcome = line_end == npos ? Outcome::incomplete : split(line_end);
  return outcome == Outcome::incomplete && is_clipped_ ? Outcome::too_long : outcome;
}

CsvSplitter::Outcome CsvSplitter::split_whole(std::string_view text) {
  is_clipped_ = false;
  is_final_ = true;
  text_ = text;
  return split(text.size());
}

Error CsvSplitter::error(Outcome outcome) const {
  const std::string line = shown(from_utf8_lossy(first_line(text_.substr(0, 1000))));
  switch (outcome) {
    case Outcome::unclosed_quote:
      return {Code::data, "a quote is never closed in {}", line};
    case Outcome::misplaced_quote:
      return Error(Code::data, "there is text after a closing quote in the record that begins {}", line)
          .hint(dialect_.rules == CsvDialect::Rules::as_spelt
                    ? "a quote inside a quoted field must be doubled, or follow the character in the option escape"
                    : "a quote inside a quoted field must be doubled");
    case Outcome::too_wide:
      return {Code::data, "a record has more than {} fields: {}", max_record_fields, line};
    default:
      return {Code::data, "a record is longer than {} MiB{}: {}", max_record_bytes >> 20,
              size_ > 0 ? ", or a quote is never closed" : "", line};
  }
}

CsvSplitter::Outcome CsvSplitter::split(std::size_t line_end) {
  const std::string_view line = text_.substr(0, line_end);
  size_ = past_line_end(text_, line_end);
  if (dialect_.rules == CsvDialect::Rules::whole_lines) {
    fields_.assign(1, line);
    return Outcome::record;
  }
  if (dialect_.rules == CsvDialect::Rules::backslash_escapes) return split_by_escapes(line);
  if (dialect_.rules == CsvDialect::Rules::as_spelt) return split_by_quotes(line_end, true);

  const Outcome strict = split_by_quotes(line_end, false);
  if (strict == Outcome::record || (strict == Outcome::incomplete && !is_clipped_)) return strict;
  if (line.contains("\\\"") && split_by_escapes(line) == Outcome::record) return Outcome::record;
  return split_by_quotes(line_end, true);
}

CsvSplitter::Outcome CsvSplitter::split_by_quotes(std::size_t line_end, bool lenient) {
  const std::string_view delimiter = dialect_.delimiter;
  fields_.clear();
  for (std::size_t at = 0; fields_.size() < max_record_fields; at += delimiter.size()) {
    const std::size_t open = lenient ? skip_blanks(at, line_end) : at;
    if (open < line_end && text_[open] == dialect_.quote) {
      const std::size_t close = find_closing_quote(open);
      if (close == npos) return is_final_ ? Outcome::unclosed_quote : Outcome::incomplete;
      if (close > line_end) line_end = find_line_end(close);
      if (line_end == npos) return Outcome::incomplete;
      at = lenient ? skip_blanks(close + 1, line_end) : close + 1;
      if (at < line_end && !text_.substr(at).starts_with(delimiter)) return Outcome::misplaced_quote;
      const std::string_view content = text_.substr(open + 1, close - open - 1);
      if (dialect_.rules == CsvDialect::Rules::as_spelt) {
        fields_.push_back(text_.substr(open, close + 1 - open));
      } else {
        fields_.push_back(content.contains('"') ? with_quotes_undoubled(content, arena_) : content);
      }
    } else {
      const std::string_view rest = text_.substr(at, line_end - at);
      const std::string_view field = rest.substr(0, rest.find(delimiter));
      if (!lenient && field.contains('"')) return Outcome::misplaced_quote;
      fields_.push_back(field);
      at += field.size();
    }
    if (at == line_end) {
      size_ = past_line_end(text_, line_end);
      return Outcome::record;
    }
  }
  return Outcome::too_wide;
}

/// The quote that closes the field opened at `open`, or `npos`.
std::size_t CsvSplitter::find_closing_quote(std::size_t open) const {
  for (std::size_t at = open + 1; at < text_.size(); ++at) {
    if (dialect_.escape == dialect_.quote) at = text_.find(dialect_.quote, at);
    if (at == npos) break;
    if (starts_with_escape(text_.substr(at), dialect_)) {
      ++at;
    } else if (text_[at] == dialect_.quote) {
      return at;
    }
  }
  return npos;
}

CsvSplitter::Outcome CsvSplitter::split_by_escapes(std::string_view line) {
  const std::string_view delimiter = dialect_.delimiter;
  fields_.clear();
  char* field = arena_.begin(line.size());
  char* out = field;
  bool quoted = false;
  bool begun = false;
  bool all_white = true;
  std::size_t at = 0;
  const auto next_is = [&](std::string_view wanted) { return line.substr(at).starts_with(wanted); };
  const auto take_character = [&] {
    const std::size_t from = at;
    all_white &= is_java_whitespace(next_code_point(line, at));
    out = copy_text(out, line.substr(from, at - from));
  };

  while (at < line.size()) {
    if (next_is("\\")) {
      ++at;
      if (next_is("\"") || next_is("\\") || next_is(delimiter)) take_character();
      begun = true;
    } else if (next_is("\"\"") && (quoted || begun)) {
      ++at;
      take_character();
      begun = !begun;
    } else if (next_is("\"")) {
      quoted = !quoted;
      begun = !begun;
      if (!is_inner_quote(line, at, delimiter)) {
        ++at;
      } else if (all_white && out != field) {
        out = field;
        ++at;
      } else {
        take_character();
      }
    } else if (!quoted && next_is(delimiter)) {
      fields_.emplace_back(field, out);
      if (fields_.size() == max_record_fields) return Outcome::too_wide;
      field = out;
      at += delimiter.size();
      begun = false;
      all_white = true;
    } else {
      take_character();
      begun = true;
    }
  }
  if (quoted) return Outcome::unclosed_quote;
  fields_.emplace_back(field, out);
  arena_.finish(out);
  return Outcome::record;
}

/// `npos` if it takes more text to tell, as it does after a CR that an LF may follow.
std::size_t CsvSplitter::find_line_end(std::size_t from) const {
  const std::size_t end = from + first_line(text_.substr(from)).size();
  const std::string_view rest = text_.substr(end);
  return !is_final_ && (rest.empty() || rest == "\r") ? npos : end;
}

std::size_t CsvSplitter::skip_blanks(std::size_t from, std::size_t line_end) const {
  while (from < line_end && is_field_blank(text_[from]) && text_[from] != dialect_.delimiter[0]) ++from;
  return from;
}

}  // namespace galley
