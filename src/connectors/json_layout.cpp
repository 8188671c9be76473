#include "connectors/json_layout.h"

#include <algorithm>

#include "base/unicode.h"
#include "connectors/text_header.h"
#include "formats/json_block.h"

namespace galley {
namespace {

constexpr std::size_t first_look_bytes = 16 << 10;
constexpr std::size_t first_record_bytes = 256 << 10;

void skip_blanks(TextWindow& window) {
  const CsvText& text = window.text();
  while (true) {
    window.move_to(text.offset + (std::ranges::find_if_not(text.bytes, JsonCursor::is_blank) - text.bytes.begin()));
    if (!text.bytes.empty() || text.is_final) return;
    window.read_more(first_look_bytes);
  }
}

/// Whether the text begins neither an array nor a sequence of objects, as lines do whose first is bad.
bool has_bad_first_line(std::string_view text) {
  if (text.empty() || is_between_json_texts(text[0])) return false;
  const std::string_view line = trimmed(first_line(text));
  if (line == "{") return false;
  if (line.starts_with('[')) {
    const std::string_view inside = trimmed(line.substr(1));
    return !inside.empty() && !inside.starts_with('{') && !line.ends_with(',') && line.size() < trimmed(text).size();
  }
  const std::size_t end = end_of_json_object(text);
  if (end == std::string_view::npos || !is_json_object(text.substr(0, end))) return true;
  return end < line.size() && !trimmed(line.substr(end)).starts_with('{');
}

JsonLayout layout_shown(TextWindow& window, bool may_be_bad) {
  const CsvText& text = window.text();
  if (!text.is_final && (may_be_bad || first_line(text.bytes).size() == text.bytes.size())) {
    window.read_more(first_record_bytes);
  }
  if (may_be_bad && has_bad_first_line(text.bytes)) return JsonLayout::lines;
  if (text.bytes.starts_with('[')) return JsonLayout::array;
  const std::string_view line = first_line(text.bytes);
  const std::size_t end = end_of_json_object(line);
  const bool is_one_object =
      end != std::string_view::npos && std::ranges::all_of(line.substr(end), JsonCursor::is_blank);
  return is_one_object && (line.size() < text.bytes.size() || text.is_final) ? JsonLayout::lines : JsonLayout::objects;
}

}  // namespace

JsonLayout read_json_start(TextWindow& window, const JsonFormat& format) {
  const CsvText& text = window.text();
  start_reading(window);
  refuse_utf16(text);
  skip_blanks(window);
  if (window.is_exhausted()) return JsonLayout::lines;
  const JsonLayout layout = format.layout ? *format.layout : layout_shown(window, format.sets_aside);
  if (layout != JsonLayout::array) return layout;
  if (!text.bytes.starts_with('[')) {
    throw Error(Code::data, "the option layout is 'array', but the file begins with {}",
                shown(from_utf8_lossy(first_line(text.bytes.substr(0, 200)))))
        .in(text.input->locate(text.offset));
  }
  window.move_to(text.offset + 1);
  skip_blanks(window);
  if (!window.is_exhausted()) return layout;
  throw Error(Code::data, "the file ends before the array is closed").in(text.input->locate(text.offset));
}

}  // namespace galley
