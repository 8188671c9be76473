#include "base/source.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "base/unicode.h"

namespace galley {
namespace {

/// How much of a long line is shown on each side of the mark.
constexpr std::size_t excerpt_reach = 100;

std::size_t character_start(std::string_view text, std::size_t offset) {
  while (offset > 0 && offset < text.size() && is_continuation(text[offset])) --offset;
  return offset;
}

std::size_t count_characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

std::vector<std::size_t> line_starts(const std::string& text) {
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) starts.push_back(i + 1);
  }
  return starts;
}

/// The lines of the text that was last asked about, as a script may need the place of each of its statements.
struct Lines {
  std::weak_ptr<const SourceText> source;
  std::size_t size = 0;
  std::vector<std::size_t> starts;

  bool are_of(const SourceText& text) const { return source.lock().get() == &text && size == text.text().size(); }
};
thread_local Lines last_lines;

SourceText::Position position_of(const Span& span) {
  const std::string& text = span.source->text();
  if (!last_lines.are_of(*span.source)) last_lines = {span.source, text.size(), line_starts(text)};
  return span.source->position(span.begin);
}

}  // namespace

void SourceText::append(std::string file, std::string_view content) {
  if (!files_.empty()) text_ += '\n';
  files_.push_back({std::move(file), text_.size()});
  text_ += without_byte_order_mark(content);
}

SourceText::Position SourceText::position(std::size_t offset) const {
  offset = std::min(offset, text_.size());
  const File& file = *std::prev(std::ranges::upper_bound(files_, offset, {}, &File::offset));
  const std::vector<std::size_t> own_starts =
      last_lines.are_of(*this) ? std::vector<std::size_t>() : line_starts(text_);
  const std::vector<std::size_t>& starts = own_starts.empty() ? last_lines.starts : own_starts;
  const auto next = std::ranges::upper_bound(starts, offset);
  const auto line = static_cast<std::size_t>(next - std::ranges::lower_bound(starts, file.offset));
  const std::size_t start = *std::prev(next);
  const std::string_view rest = std::string_view(text_).substr(start);
  const std::string_view line_text = rest.substr(0, rest.find_first_of("\r\n"));
  const std::size_t in_line = std::min(offset - start, line_text.size());
  return {file.name, line, count_characters(line_text.substr(0, in_line)) + 1, line_text, in_line};
}

std::string Span::place() const {
  const auto at = position_of(*this);
  return fmt::format("{}:{}:{}", at.file, at.line, at.column);
}

std::string Span::excerpt() const {
  const auto at = position_of(*this);
  const std::size_t mark = at.offset_in_line;
  const std::size_t from = character_start(at.line_text, mark > excerpt_reach ? mark - excerpt_reach : 0);
  const std::size_t to = character_start(at.line_text, std::min(at.line_text.size(), mark + excerpt_reach));
  std::string indent;
  for (const char c : at.line_text.substr(from, mark - from)) {
    if (!is_continuation(c)) indent += c == '\t' ? '\t' : ' ';
  }
  const std::size_t width = count_characters(at.line_text.substr(mark, std::min<std::size_t>(end - begin, to - mark)));
  return fmt::format("{:>5} | {}\n      | {}^{}", at.line,
                     with_secrets_starred(source->text(), at.line_text.substr(from, to - from)), indent,
                     std::string(std::max(width, 1UZ) - 1, '~'));
}

}  // namespace galley
