#include "formats/json_cursor.h"

#include <bit>
#include <charconv>
#include <cstdint>

#include "base/error.h"
#include "base/unicode.h"
#include "data/value.h"

namespace galley {

void JsonCursor::expect_end() {
  if (!at_end()) fail("nothing more");
}

void JsonCursor::enter() {
  if (++depth_ > max_value_depth) throw Error(Code::limit, "the JSON is nested more than {} deep", max_value_depth);
  ++at_;
}

/// Up to a quote, a backslash or a control character.
void JsonCursor::skip_plain_characters() {
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
  for (; std::endian::native == std::endian::little && end_ - at_ >= 8; at_ += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at_, sizeof word);
    // A byte borrows if it is the one sought. Those above it may then be marked wrongly, but the lowest is right.
    const std::uint64_t borrows = ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ');
    if (const std::uint64_t marks = borrows & ~word & ones * 0x80) {
      at_ += std::countr_zero(marks) / 8;
      return;
    }
  }
  while (at_ != end_ && *at_ != '"' && *at_ != '\\' && static_cast<unsigned char>(*at_) >= ' ') ++at_;
}

std::string_view JsonCursor::take_string() {
  const char* piece = ++at_;
  skip_plain_characters();
  if (at_ != end_ && *at_ == '"') return {piece, at_++};
  std::string text(piece, at_);
  while (at_ != end_ && *at_ == '\\') {
    append_code_point(text, take_escape());
    piece = at_;
    skip_plain_characters();
    text.append(piece, at_);
  }
  if (at_ == end_ || *at_ != '"') fail("the closing quote of a string");
  ++at_;
  return arena_.copy(text);
}

char32_t JsonCursor::take_hex_unit() {
  std::uint16_t unit = 0;
  if (end_ - at_ < 6 || at_[0] != '\\' || at_[1] != 'u' || std::from_chars(at_ + 2, at_ + 6, unit, 16).ptr != at_ + 6) {
    fail("an escape such as \\n or \\u00E9");
  }
  at_ += 6;
  return unit;
}

char32_t JsonCursor::take_escape() {
  const std::size_t simple = end_ - at_ < 2 ? std::string_view::npos : std::string_view("\"\\/bfnrt").find(at_[1]);
  if (simple != std::string_view::npos) {
    at_ += 2;
    return U"\"\\/\b\f\n\r\t"[simple];
  }
  const char* const escape = at_;
  const char32_t unit = take_hex_unit();
  if (unit < 0xD800 || unit > 0xDFFF) return unit;
  const char32_t low = unit < 0xDC00 && std::string_view(at_, end_).starts_with("\\u") ? take_hex_unit() : 0;
  if (low < 0xDC00 || low > 0xDFFF) {
    at_ = escape;
    fail("both halves of a surrogate pair");
  }
  return 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
}

void JsonCursor::take_literal() {
  const char* at = at_;
  const auto take_one = [&](char c) {
    const bool is_there = at != end_ && *at == c;
    at += is_there;
    return is_there;
  };
  const auto take_digits = [&] {
    const char* const first = at;
    while (at != end_ && is_digit(*at)) ++at;
    return at != first;
  };
  take_one('-');
  if (take_one('0') || take_digits()) {
    if (take_one('.') && !take_digits()) fail("a number");
    if (take_one('e') || take_one('E')) {
      if (!take_one('+')) take_one('-');
      if (!take_digits()) fail("a number");
    }
    at_ = at;
    return;
  }
  for (const std::string_view word : {"null", "true", "false", "NaN", "Infinity", "-Infinity"}) {
    if (!std::string_view(at_, end_).starts_with(word)) continue;
    at_ += word.size();
    return;
  }
  fail("a value");
}

std::string_view JsonCursor::take_value() {
  const Next kind = next();
  const char* const first = at_;
  if (kind == Next::object) {
    take_object([this](std::string_view) { take_value(); });
  } else if (kind == Next::array) {
    take_array([this] { take_value(); });
  } else if (kind == Next::string) {
    take_string();
  } else {
    take_literal();
  }
  return {first, at_};
}

void JsonCursor::fail(std::string_view expected) const {
  throw Error(Code::data, "this is not valid JSON: expected {}, found {}", expected,
              at_ == end_ ? "the end of the record" : shown({at_, end_}));
}

}  // namespace galley
