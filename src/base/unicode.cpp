#include "base/unicode.h"

#include <algorithm>

namespace galley {
namespace {

constexpr bool is_high_half(char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
constexpr bool is_low_half(char32_t unit) { return unit >= 0xDC00 && unit < 0xE000; }

struct Sequence {
  std::size_t length;
  bool valid;
};

/// The sequence at the start of `bytes`. An invalid one is as long as what Java replaces with one U+FFFD.
Sequence first_sequence(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return {1, true};
  if (lead < 0xC2 || lead > 0xF4) return {1, false};
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  const unsigned second = bytes.size() > 1 ? static_cast<unsigned char>(bytes[1]) : 0;
  if ((lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90) || (lead == 0xF4 && second > 0x8F)) {
    return {1, false};
  }
  for (std::size_t i = 1; i < length; ++i) {
    if (i == bytes.size() || !is_continuation(bytes[i])) return {i, false};
  }
  return {length, lead != 0xED || second < 0xA0};
}

}  // namespace

std::string lower_cased(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), ascii_lower);
  return result;
}

std::string upper_cased(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), ascii_upper);
  return result;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, ascii_lower, ascii_lower);
}

std::string_view trimmed(std::string_view text) {
  const auto blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

char32_t next_code_point(std::string_view text, std::size_t& offset) {
  const auto lead = static_cast<unsigned char>(text[offset++]);
  if (lead < 0x80) return lead;
  const int more = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  char32_t code_point = lead & (0x3F >> more);
  for (int i = 0; i < more && offset < text.size(); ++i) code_point = code_point << 6 | (text[offset++] & 0x3F);
  return code_point;
}

void append_code_point(std::string& text, char32_t code_point) {
  const int more = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  text += static_cast<char>(more == 0 ? code_point : 0xFF80 >> more | code_point >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code_point >> 6 * i & 0x3F));
}

std::size_t utf16_length(std::string_view text) {
  std::size_t units = 0;
  for (const char c : text) units += !is_continuation(c) + (static_cast<unsigned char>(c) >= 0xF0);
  return units;
}

std::u16string to_utf16(std::string_view text) {
  std::u16string units;
  units.reserve(text.size());
  for (std::size_t offset = 0; offset < text.size();) {
    const char32_t code_point = next_code_point(text, offset);
    if (code_point >= 0x10000) units += static_cast<char16_t>(0xD7C0 + (code_point >> 10));
    units += static_cast<char16_t>(code_point >= 0x10000 ? 0xDC00 + (code_point & 0x3FF) : code_point);
  }
  return units;
}

std::string from_utf16(std::u16string_view units) {
  std::string text;
  text.reserve(units.size());
  for (std::size_t i = 0; i < units.size(); ++i) {
    char32_t code_point = units[i];
    if (is_high_half(code_point) && i + 1 < units.size() && is_low_half(units[i + 1])) {
      code_point = (code_point - 0xD7C0) << 10 | (units[++i] & 0x3FF);
    }
    append_code_point(text, code_point);
  }
  return text;
}

std::string with_pairs_joined(std::string_view text) { return from_utf16(to_utf16(text)); }

std::string well_formed(std::string_view text) {
  if (!may_hold_surrogate(text)) return std::string(text);
  const std::string joined = with_pairs_joined(text);
  std::string result;
  for (std::size_t offset = 0; offset < joined.size();) {
    const char32_t code_point = next_code_point(joined, offset);
    append_code_point(result, is_high_half(code_point) || is_low_half(code_point) ? U'?' : code_point);
  }
  return result;
}

std::size_t find_invalid_utf8(std::string_view bytes) {
  for (std::size_t offset = 0; offset < bytes.size();) {
    const auto [length, valid] = first_sequence(bytes.substr(offset));
    if (!valid) return offset;
    offset += length;
  }
  return std::string_view::npos;
}

std::string from_utf8_lossy(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto [length, valid] = first_sequence(bytes);
    text += valid ? bytes.substr(0, length) : "\xEF\xBF\xBD";
    bytes.remove_prefix(length);
  }
  return text;
}

}  // namespace galley
