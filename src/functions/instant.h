#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "base/calendar.h"
#include "base/unicode.h"

// Instants and offsets from UTC, to and from text. An instant is milliseconds since 1970, and an offset is seconds.
namespace galley {

inline constexpr std::int32_t greatest_offset = 18 * 3600;

/// A number below this is seconds, and from it on milliseconds.
inline constexpr std::int64_t least_milliseconds = 100'000'000'000;

/// The general case of `parse_instant`.
std::int64_t parse_unusual_instant(std::string_view text);

/// A number, or ISO 8601 with an offset. Anything else is an error.
inline std::int64_t parse_instant(std::string_view text) {
  // Nearly every timestamp has 9 to 15 digits, which are read as two words, with a digit in each byte.
  if (std::endian::native != std::endian::little || text.size() < 9 || text.size() > 15) {
    return parse_unusual_instant(text);
  }
  constexpr std::uint64_t bytes = 0x0101010101010101;
  const auto digits_at = [](const char* first) {
    std::uint64_t word = 0;
    std::memcpy(&word, first, sizeof word);
    return word ^ '0' * bytes;
  };
  const std::uint64_t high = digits_at(text.data()) << 8 * (16 - text.size());
  const std::uint64_t low = digits_at(text.data() + text.size() - 8);
  if ((high | low | (high + 6 * bytes) | (low + 6 * bytes)) & 0xF0 * bytes) return parse_unusual_instant(text);
  const auto value_of = [](std::uint64_t word) {
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    return static_cast<std::int64_t>(word * (std::uint64_t{10'000} << 32 | 1) >> 32);
  };
  const std::int64_t number = value_of(high) * 100'000'000 + value_of(low);
  return number < least_milliseconds ? number * 1000 : number;
}

/// How an offset is spelt. The defaults are ISO 8601's: `Z`, `+01:00` or `-00:44:30`.
struct OffsetStyle {
  /// What stands for zero, if not digits.
  std::optional<std::string_view> zero = "Z";
  bool padded_hours = true;
  bool colons = true;
  /// If not, minutes are left out when nothing more is to be said.
  bool always_minutes = true;
  /// Whether seconds are given when there are any.
  bool seconds = true;
};

/// For after `GMT`: nothing, `+2` or `-2:30`, and nothing or `+02:00`.
inline constexpr OffsetStyle brief_gmt_offset{.zero = "", .padded_hours = false, .always_minutes = false};
inline constexpr OffsetStyle full_gmt_offset{.zero = ""};

void append_offset(std::string& out, std::int32_t offset, const OffsetStyle& style = {});

/// With zeros in front, up to `width` digits.
void append_digits(std::string& out, std::uint64_t value, std::size_t width);

/// ISO 8601 without an offset, and without seconds or milliseconds that are zero.
void append_local_time(std::string& out, LocalTime time);

/// Takes the parts of a date from the front of a text. What it cannot take, it leaves.
struct DateScanner {
  std::string_view rest;

  bool take(std::string_view literal) {
    if (!rest.starts_with(literal)) return false;
    rest.remove_prefix(literal.size());
    return true;
  }

  /// How many digits come next, up to `most`.
  std::size_t count_digits(std::size_t most) const;
  /// A number of exactly `count` digits, if it fits a Long.
  std::optional<std::int64_t> take_digits(std::size_t count) {
    if (rest.size() < count) return std::nullopt;
    std::int64_t value = 0;
    for (const char c : rest.substr(0, count)) {
      if (!is_digit(c) || __builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, c - '0', &value)) {
        return std::nullopt;
      }
    }
    rest.remove_prefix(count);
    return value;
  }
  /// The same as nanoseconds, for up to nine digits after a point.
  std::optional<std::int64_t> take_fraction(std::size_t count);
  /// It may be beyond `greatest_offset`.
  std::optional<std::int32_t> take_offset(const OffsetStyle& style = {});
  /// A separator and then two digits, if they are no more than `greatest`.
  std::optional<std::int32_t> take_pair(std::string_view separator, std::int32_t greatest) {
    const std::size_t at = separator.size();
    if (rest.size() < at + 2 || !rest.starts_with(separator) || !is_digit(rest[at]) || !is_digit(rest[at + 1]))
      return std::nullopt;
    const std::int32_t value = (rest[at] - '0') * 10 + (rest[at + 1] - '0');
    if (value > greatest) return std::nullopt;
    rest.remove_prefix(at + 2);
    return value;
  }
};

}  // namespace galley
