#include "connectors/quoting.h"

namespace galley {

std::string quoted_name(std::string_view name, char mark) {
  std::string text(1, mark);
  for (const char c : name) text.append(c == mark ? 2 : 1, c);
  return text + mark;
}

std::optional<std::string> take_quoted_text(std::string_view& rest, char close) {
  for (std::string text;; text += close) {
    const std::size_t end = rest.find(close, 1);
    if (end == std::string_view::npos) return std::nullopt;
    text += rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    if (!rest.starts_with(close)) return text;
  }
}

}  // namespace galley
