#include "connectors/script_words.h"

#include <ranges>

#include "base/unicode.h"

namespace galley {

const Words& words_of(const std::shared_ptr<const SourceText>& script) {
  thread_local std::weak_ptr<const SourceText> known;
  thread_local Words words;
  if (known.lock() == script) return words;
  const auto is_in_word = [](char c) { return c == '_' || is_digit(c) || is_ascii_letter(c) || (c & 0x80) != 0; };
  words.clear();
  for (const auto& run :
       script->text() | std::views::chunk_by([&](char a, char b) { return is_in_word(a) == is_in_word(b); })) {
    if (is_in_word(run.front())) words.insert(lower_cased(std::string_view(run)));
  }
  known = script;
  return words;
}

}  // namespace galley
