#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "base/number.h"

// Numbers to and from text, as Java has them.
namespace galley {

/// Room for the text of any number.
inline constexpr std::size_t number_text_room = 32;

/// Each writes at `out`, which has `number_text_room` bytes, and returns the end.
char* write_number(char* out, double value);
char* write_number(char* out, float value);
inline char* write_number(char* out, std::int64_t value) {
  return std::to_chars(out, out + number_text_room, value).ptr;
}
inline char* write_number(char* out, std::int32_t value) {
  return std::to_chars(out, out + number_text_room, value).ptr;
}
inline char* write_number(char* out, Number value) {
  return value.visit([out](auto exact) { return write_number(out, exact); });
}

std::string number_text(auto value) {
  std::array<char, number_text_room> room;
  return {room.data(), write_number(room.data(), value)};
}

/// Java's `Double.parseDouble`: blanks trimmed, `NaN`, `Infinity`, decimal or hex, and an optional `d` or `f`.
std::optional<double> parse_double(std::string_view text);

/// Java's `Long.parseLong`: an optional sign and digits.
std::optional<std::int64_t> parse_long(std::string_view text);

/// The general case of `parse_number`.
std::optional<Number> parse_unusual_number(std::string_view text);

/// TDL's reading of a text as a number: the spelling decides between Integer, Long and Double.
inline std::optional<Number> parse_number(std::string_view text) {
  // Up to 15 digits and a power of ten are both exact as doubles, so their quotient is rounded correctly.
  static constexpr std::array<double, 16> powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (text.empty()) return std::nullopt;
  const bool negative = text[0] == '-';
  const char* const first = text.data() + negative;
  const char* const end = text.data() + text.size();
  if (end - first > 15) return parse_unusual_number(text);
  const char* at = first;
  std::int64_t digits = 0;
  const auto read_digits = [&] {
    for (unsigned digit = 0; at != end && (digit = static_cast<unsigned char>(*at) - '0') < 10; ++at) {
      digits = digits * 10 + digit;
    }
  };
  read_digits();
  if (at == first) return parse_unusual_number(text);
  if (at == end) return Number::whole(negative ? -digits : digits);
  if (*at != '.') return parse_unusual_number(text);
  const char* const fraction = ++at;
  read_digits();
  if (at != end) return parse_unusual_number(text);
  const double value = static_cast<double>(digits) / powers[end - fraction];
  return Number(negative ? -value : value);
}

}  // namespace galley
