#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Text is UTF-8, but TDL counts UTF-16 units and can cut a surrogate pair in two. Half of a pair is held as the three
// bytes that UTF-8 would give its number (WTF-8), so that the halves can meet again; `well_formed` is for the way out.
namespace galley {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }
inline constexpr std::size_t npos = std::string_view::npos;
inline constexpr std::string_view ascii_blanks = " \t\n\v\f\r";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool is_ascii_letter(char c) { return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z'; }
constexpr char ascii_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }

inline bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  return bits < 0x80;
}

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

// These three know only the letters of ASCII.
std::string lower_cased(std::string_view text);
std::string upper_cased(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

/// Without the characters up to U+0020 at both ends, as Java's `trim`.
std::string_view trimmed(std::string_view text);

/// Reads the code point at `offset`, and moves past it.
char32_t next_code_point(std::string_view text, std::size_t& offset);
void append_code_point(std::string& text, char32_t code_point);

std::size_t utf16_length(std::string_view text);
std::u16string to_utf16(std::string_view text);
std::string from_utf16(std::u16string_view units);

/// False if the text is sure to hold no half of a surrogate pair.
inline bool may_hold_surrogate(std::string_view text) { return text.contains('\xED'); }

/// Halves that have become neighbours, as after a concatenation, are made one character again.
std::string with_pairs_joined(std::string_view text);

/// The text as it is written out: pairs joined, and a lone half as `?`.
std::string well_formed(std::string_view text);

/// The offset of the first byte that is not valid UTF-8, or `npos`.
std::size_t find_invalid_utf8(std::string_view bytes);

/// Bytes read as UTF-8 the way Java does, with U+FFFD for what is malformed.
std::string from_utf8_lossy(std::string_view bytes);

}  // namespace galley
