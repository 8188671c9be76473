#include "session/cell.h"

#include "base/error.h"
#include "base/unicode.h"
#include "formats/sql_text.h"

namespace galley {

Cell::Cell(std::string_view bytes) {
  const std::string valid = from_utf8_lossy(bytes);
  for (std::size_t at = 0; at < valid.size();) {
    const char32_t c = next_code_point(valid, at);
    if (c == '\n' || c == '\r' || c == '\t') {
      text += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
    } else if (c < ' ' || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069)) {
      text += formatted("\\u{:04X}", static_cast<std::uint32_t>(c));
    } else {
      append_code_point(text, c);
    }
  }
  width = screen_width(text);
}

Cell::Cell(const Value& value, SqlType type)
    : Cell(value.is_null() || type.is(SqlType::Id::binary) ? sql_literal(value, type) : sql_text(value, type)) {}

std::size_t screen_width(std::string_view text) {
  // fmt pads by the width on a screen, which is never more than the bytes.
  return is_ascii(text) ? text.size() : 2 * text.size() - formatted("{:{}}", text, text.size()).size();
}

}  // namespace galley
