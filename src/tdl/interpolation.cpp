#include "tdl/interpolation.h"

#include "base/unicode.h"

namespace galley::tdl {
namespace {

std::size_t find_closing(std::string_view text, std::size_t open) {
  std::size_t close = text.find('}', open);
  while (close != npos && text[close - 1] == '\\') close = text.find('}', close + 1);
  return close;
}

}  // namespace

std::string interpolate(std::string_view text, const std::function<std::string(std::string_view)>& text_for) {
  // The language expands the rest of the text after each `{` by itself and then undoes the escapes of the whole, so a
  // brace loses one backslash for every such round that it is in. That goes for the braces of inserted values too.
  std::string result;
  std::size_t rounds = 0;
  const auto append = [&](std::string_view part) {
    for (const char c : part) {
      for (std::size_t round = 0; (c == '{' || c == '}') && round < rounds && result.ends_with('\\'); ++round)
        result.pop_back();
      result += c;
    }
  };
  while (!text.empty()) {
    ++rounds;
    const std::size_t open = text.find('{');
    const bool escaped = open != npos && open > 0 && text[open - 1] == '\\';
    const std::size_t end = open == npos || escaped ? open : find_closing(text, open);
    if (end == npos || escaped) {
      append(text.substr(0, end == npos ? npos : end + 1));
    } else {
      append(text.substr(0, open));
      const std::string_view content = text.substr(open + 1, end - open - 1);
      if (!trimmed(content).empty()) append(text_for(content));
    }
    text.remove_prefix(end == npos ? text.size() : end + 1);
  }
  return may_hold_surrogate(result) ? with_pairs_joined(result) : result;
}

}  // namespace galley::tdl
