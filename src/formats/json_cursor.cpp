#include "formats/json_cursor.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "data/value.h"

namespace galley {
namespace {

using Wide = unsigned __int128;

constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
constexpr int most_digits = std::numeric_limits<std::uint64_t>::digits10;

constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, most_digits> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// Appends the digits at `at` to a number, eight at a time, and gives their end.
inline const char* add_digits(std::uint64_t& number, const char* at, const char* end) {
  while (std::endian::native == std::endian::little && end - at >= 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    word ^= ones * '0';
    const int count = std::countr_zero((word | (word + ones * (0x80 - 10))) & ones * 0x80) / 8;
    if (count == 0) return at;
    word <<= 64 - 8 * count;
    word = (word * 10 + (word >> 8)) & 0x00FF'00FF'00FF'00FF;
    word = (word * 100 + (word >> 16)) & 0x0000'FFFF'0000'FFFF;
    number = number * powers_of_ten[count] + ((word * 10'000 + (word >> 32)) & 0xFFFF'FFFF);
    if (count < 8) return at + count;
    at += 8;
  }
  for (; at != end && is_digit(*at); ++at) number = number * 10 + (*at - '0');
  return at;
}

/// The first 64 bits of one over each power of ten but the first.
constexpr auto reciprocals = [] {
  std::array<std::uint64_t, most_digits> bits{};
  for (std::size_t i = 1; i < bits.size(); ++i) {
    bits[i] = static_cast<std::uint64_t>((Wide{1} << (63 + std::bit_width(powers_of_ten[i]))) / powers_of_ten[i]);
  }
  return bits;
}();

/// The nearest Double to a number with decimals, or NaN if it is too close to halfway between two for this to tell.
double nearest_double(std::uint64_t digits, std::size_t decimals) {
  if (digits == 0) return 0;
  const int shift = std::countl_zero(digits);
  // The true product is less than 2 above this, so if both ends round alike, it does too.
  const auto product = static_cast<std::int64_t>(Wide{digits << shift} * reciprocals[decimals] >> 65);
  if (static_cast<double>(product) != static_cast<double>(product + 2)) return NAN;
  const std::uint64_t biased_exponent = 1023 + 2 - shift - std::bit_width(powers_of_ten[decimals]);
  return static_cast<double>(product) * std::bit_cast<double>(biased_exponent << 52);
}

}  // namespace

void JsonCursor::expect_end() {
  if (!at_end()) fail("nothing more");
}

void JsonCursor::enter() {
  if (++depth_ > max_value_depth) throw Error(Code::limit, "the JSON is nested more than {} deep", max_value_depth);
  ++at_;
}

/// Up to a quote, a backslash or a control character.
void JsonCursor::skip_plain_characters() {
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

std::optional<double> JsonCursor::take_double() {
  if (at_end()) fail("a value");
  const bool is_negative = *at_ == '-';
  const char* const first = at_ + is_negative;
  std::uint64_t digits = 0;
  const char* const point = add_digits(digits, first, end_);
  const bool is_number = point != first;
  if (is_number && (point == first + 1 || *first != '0') && point != end_ && *point == '.') {
    const char* const last = add_digits(digits, point + 1, end_);
    const std::size_t decimals = last - point - 1;
    const bool is_plain = decimals > 0 && last != end_ && ascii_lower(*last) != 'e' && last - first - 1 <= most_digits;
    if (const double number = is_plain ? nearest_double(digits, decimals) : NAN; !std::isnan(number)) {
      at_ = last;
      return is_negative ? -number : number;
    }
  }
  const std::string_view text = take_value();
  return is_number ? parse_double(text) : std::nullopt;
}

bool JsonCursor::seek_member(std::string_view wanted) {
  enter();
  if (!take('}')) {
    do {
      if (take_key() == wanted) return true;
      take_value();
    } while (take(','));
    if (!take('}')) fail("',' or '}'");
  }
  --depth_;
  return false;
}

std::optional<std::string_view> JsonCursor::peek_string(std::string_view key) {
  const char* const start = at_;
  const int depth = depth_;
  const auto text = seek_member(key) && next() == Next::string ? std::optional(take_string()) : std::nullopt;
  at_ = start;
  depth_ = depth;
  return text;
}

void JsonCursor::fail(std::string_view expected) const {
  throw Error(Code::data, "this is not valid JSON: expected {}, found {}", expected,
              at_ == end_ ? "the end of the record" : shown({at_, end_}));
}

}  // namespace galley
