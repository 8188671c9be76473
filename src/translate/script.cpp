#include "translate/script.h"

#include <algorithm>

#include "base/unicode.h"
#include "sql/lexer.h"

namespace galley::translate {
namespace {

using StretchForm = Stretch::Form;

std::size_t after_any(std::string_view characters, std::string_view text, std::size_t at) {
  return std::min(text.find_first_not_of(characters, at), text.size());
}

bool ends_line(std::string_view text, std::size_t at) {
  at = after_any(" \t", text, at);
  return at == text.size() || text[at] == '\n' || text[at] == '\r' || text.substr(at).starts_with("--");
}

Stretch quoted_stretch(std::string_view rest) {
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == rest[0]) return {StretchForm::quoted, rest.substr(0, at + 1)};
    if (rest[at] == '\\' && rest[0] != '`') ++at;
  }
  return {StretchForm::unclosed, rest};
}

/// The first semicolon in [begin, end) that is the last thing on its line.
std::size_t find_line_ending_semicolon(std::string_view text, std::size_t begin, std::size_t end) {
  const std::string_view searched = text.substr(0, end);
  std::size_t at = searched.find(';', begin);
  while (at != npos && !ends_line(text, at + 1)) at = searched.find(';', at + 1);
  return at;
}

/// A quote that is missing its partner would take the statements after it along. It shows in a quote that is never
/// closed, or in one that runs over the end of a statement and then "closes" just before a word.
std::size_t find_end(std::string_view text, std::size_t at) {
  std::size_t first_hidden = npos;
  while (at < text.size()) {
    const Stretch stretch = first_stretch(text.substr(at));
    if (stretch.form == StretchForm::semicolon) return at;
    const std::size_t end = at + stretch.text.size();
    if (stretch.form == StretchForm::quoted || stretch.form == StretchForm::unclosed) {
      const std::size_t hidden = find_line_ending_semicolon(text, at, end);
      first_hidden = std::min(first_hidden, hidden);
      const bool closes_before_word = hidden != npos && end < text.size() && sql::is_word_character(text[end]);
      if (stretch.form == StretchForm::unclosed || closes_before_word) return std::min(first_hidden, text.size());
    }
    at = end;
  }
  return at;
}

std::size_t after_leading_comments(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    const Stretch stretch = first_stretch(text.substr(at));
    if (stretch.form != StretchForm::comment) break;
    at = after_any(ascii_blanks, text, at + stretch.text.size());
  }
  return at;
}

std::size_t after_trailing_comment(std::string_view text, std::size_t at) {
  const std::size_t begin = after_any(" \t", text, at);
  const std::string_view rest = text.substr(begin);
  if (!rest.starts_with("--") && !rest.starts_with("/*")) return at;
  const Stretch stretch = first_stretch(rest);
  return stretch.form == StretchForm::comment && ends_line(rest, stretch.text.size()) ? begin + stretch.text.size()
                                                                                      : at;
}

}  // namespace

Place Place::after(std::string_view text) const {
  Place place = *this;
  char previous = 0;
  for (const char c : text) {
    if (c == '\r' || c == '\n') {
      place = {place.line + (c == '\n' && previous == '\r' ? 0 : 1), 1};
    } else if (!is_continuation(c)) {
      ++place.column;
    }
    previous = c;
  }
  return place;
}

Stretch first_stretch(std::string_view rest) {
  const auto is_quote = [](char c) { return c == '\'' || c == '"' || c == '`'; };
  if (rest[0] == ';') return {StretchForm::semicolon, rest.substr(0, 1)};
  if (is_quote(rest[0])) return quoted_stretch(rest);
  if (rest.starts_with("--")) return {StretchForm::comment, rest.substr(0, rest.find_first_of("\r\n"))};
  if (rest.starts_with("/*")) {
    const std::size_t end = rest.find("*/", 2);
    return end == npos ? Stretch{StretchForm::unclosed, rest} : Stretch{StretchForm::comment, rest.substr(0, end + 2)};
  }
  const auto may_begin_another = [&](char c) { return c == ';' || c == '-' || c == '/' || is_quote(c); };
  return {StretchForm::code, {rest.begin(), std::find_if(rest.begin() + 1, rest.end(), may_begin_another)}};
}

Piece Splitter::take() {
  Piece piece{.begin = after_leading_comments(rest_), .place = place_};
  piece.end = find_end(rest_, piece.begin);
  piece.text = rest_.substr(0, piece.end < rest_.size() ? after_trailing_comment(rest_, piece.end + 1) : piece.end);
  skip(piece.text.size());
  skip_blanks();
  return piece;
}

void Splitter::skip(std::size_t bytes) {
  place_ = place_.after(rest_.substr(0, bytes));
  rest_.remove_prefix(bytes);
}

/// Files that were joined have a byte order mark each.
void Splitter::skip_blanks() {
  skip(after_any(ascii_blanks, rest_, 0));
  while (rest_.starts_with(byte_order_mark)) {
    rest_.remove_prefix(byte_order_mark.size());
    skip(after_any(ascii_blanks, rest_, 0));
  }
}

}  // namespace galley::translate
