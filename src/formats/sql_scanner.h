#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "base/unicode.h"
#include "data/text_arena.h"

// What the readers and the writers of SQL's texts share.
namespace galley {

/// Takes things from the front of a text.
struct SqlScanner {
  std::string_view rest;

  bool at_end() const { return rest.empty(); }

  bool take(char c) {
    if (!rest.starts_with(c)) return false;
    rest.remove_prefix(1);
    return true;
  }

  /// In any letter case.
  bool take(std::string_view word) {
    if (!equal_ignoring_case(rest.substr(0, word.size()), word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  std::string_view take_while(auto accepts) {
    std::size_t count = 0;
    while (count < rest.size() && accepts(rest[count])) ++count;
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }

  bool take_blanks() {
    return !take_while([](unsigned char c) { return c <= ' '; }).empty();
  }

  /// A sign, if there is one. True for a minus.
  bool take_sign() { return !take('+') && take('-'); }

  std::string_view take_digits() { return take_while(is_digit); }

  /// All the digits that follow. Nothing if they are too few or too many.
  std::optional<std::int64_t> take_number(std::size_t fewest, std::size_t most) {
    const std::string_view digits = take_digits();
    if (digits.size() < fewest || digits.size() > most) return std::nullopt;
    std::int64_t number = 0;
    for (const char digit : digits) number = number * 10 + (digit - '0');
    return number;
  }

  /// The digits after a second's point. Those beyond the sixth are dropped.
  std::int64_t take_microseconds() {
    const std::string_view digits = take_digits();
    std::int64_t number = 0;
    for (std::size_t i = 0; i < 6; ++i) number = number * 10 + (i < digits.size() ? digits[i] - '0' : 0);
    return number;
  }
};

inline char* write_two_digits(char* out, unsigned number) {
  out[0] = static_cast<char>('0' + number / 10);
  out[1] = static_cast<char>('0' + number % 10);
  return out + 2;
}

}  // namespace galley
