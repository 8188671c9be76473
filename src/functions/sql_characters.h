#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/unicode.h"

// SQL counts a text in code points. A cast from BINARY can make a text that is not UTF-8, so nothing here relies on
// that.
namespace galley {

inline std::size_t count_characters(std::string_view text) {
  constexpr std::uint64_t bytes = 0x0101010101010101;
  std::size_t continuations = 0;
  std::size_t offset = 0;
  for (; offset + 8 <= text.size(); offset += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + offset, sizeof word);
    continuations += (word >> 7 & ~word >> 6 & bytes) * bytes >> 56;
  }
  for (; offset < text.size(); ++offset) continuations += is_continuation(text[offset]);
  return text.size() - continuations;
}

/// The offset after the character at `offset`, which is within the text.
inline std::size_t next_character(std::string_view text, std::size_t offset) {
  ++offset;
  while (offset < text.size() && is_continuation(text[offset])) ++offset;
  return offset;
}

/// The offset of the character before `offset`, which is not 0.
inline std::size_t previous_character(std::string_view text, std::size_t offset) {
  --offset;
  while (offset > 0 && is_continuation(text[offset])) --offset;
  return offset;
}

/// The bytes of the first `count` characters, or of all if there are fewer.
inline std::size_t bytes_of_characters(std::string_view text, std::size_t count) {
  if (count >= text.size()) return text.size();
  if (is_ascii(text.substr(0, count))) return count;
  std::size_t offset = 0;
  for (; count > 0 && offset < text.size(); --count) offset = next_character(text, offset);
  return offset;
}

void for_each_character(std::string_view text, auto visitor) {
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    end = next_character(text, begin);
    visitor(text.substr(begin, end - begin));
  }
}

/// What positions and lengths count in a STRING.
struct Characters {
  static std::size_t count(std::string_view text) { return count_characters(text); }
  static std::size_t bytes(std::string_view text, std::size_t count) { return bytes_of_characters(text, count); }
};

/// What they count in a BINARY.
struct Bytes {
  static std::size_t count(std::string_view text) { return text.size(); }
  static std::size_t bytes(std::string_view text, std::size_t count) { return std::min(text.size(), count); }
};

/// SQL's SUBSTRING: `from` counts from 1, or from the end if it is negative.
template <class Units>
std::string_view sql_substring(std::string_view text, std::int64_t from, std::int64_t length) {
  if (from > 1) {
    text.remove_prefix(Units::bytes(text, from - 1));
  } else if (from < 0) {
    const std::int64_t skipped = static_cast<std::int64_t>(Units::count(text)) + from;
    text.remove_prefix(Units::bytes(text, std::max<std::int64_t>(skipped, 0)));
    length += std::min<std::int64_t>(skipped, 0);
  }
  return text.substr(0, Units::bytes(text, std::max<std::int64_t>(length, 0)));
}

/// The text itself if it is UTF-8, or else `scratch`, with U+FFFD for what is malformed.
inline std::string_view as_utf8(std::string_view text, std::string& scratch) {
  if (is_ascii(text) || find_invalid_utf8(text) == std::string_view::npos) return text;
  scratch = from_utf8_lossy(text);
  return scratch;
}

}  // namespace galley
