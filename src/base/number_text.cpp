#include "base/number_text.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "base/unicode.h"

namespace galley {
namespace {

char* write(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

/// Writes a positive finite number by the fewest digits, but at least two, that read back as it.
template <class Float>
char* write_shortest(char* out, Float value) {
  std::array<char, number_text_room> room;
  char* end = std::to_chars(room.begin(), room.end(), value, std::chars_format::scientific).ptr;
  if (room[1] != '.') end = std::to_chars(room.begin(), room.end(), value, std::chars_format::scientific, 1).ptr;
  char* const mark = std::find(room.data(), end, 'e');
  const auto exponent = static_cast<int>(*parse_long({mark + 1, end}));
  if (exponent < -3 || exponent >= 7) {
    return write_number(write(write(out, {room.data(), mark}), "E"), exponent);
  }
  room[1] = room[0];
  std::string_view digits(room.data() + 1, mark);
  if (digits.back() == '0') digits.remove_suffix(1);
  if (exponent < 0) return write(std::fill_n(write(out, "0."), -exponent - 1, '0'), digits);
  const auto whole = static_cast<std::size_t>(exponent) + 1;
  if (digits.size() <= whole) return write(std::fill_n(write(out, digits), whole - digits.size(), '0'), ".0");
  return write(write(write(out, digits.substr(0, whole)), "."), digits.substr(whole));
}

/// The eight digits of a number below 10^8, one in each byte, the first in the lowest. All are divided at once.
std::uint64_t eight_digits(std::uint64_t number) {
  const std::uint64_t fours = number / 10'000 | number % 10'000 << 32;
  const std::uint64_t hundreds = fours * 10'486 >> 20 & 0x7F'0000'007F;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = twos * 103 >> 10 & 0x000F'000F'000F'000F;
  return tens | (twos - 10 * tens) << 8;
}

void write_digits(char* out, std::uint64_t digits) {
  digits |= 0x3030'3030'3030'3030;
  std::memcpy(out, &digits, sizeof digits);
}

/// Most numbers in data have few decimals. Fifteen digits that read back are the only such ones, hence the shortest.
/// No branch depends on how many digits there are, as that would often be guessed wrongly.
char* try_write_few_decimals(char* out, double value) {
  constexpr std::int64_t scale = 100'000'000;
  if (value < 1e-3 || value >= 1e7) return nullptr;
  // Adding 2^52 rounds to a whole number.
  const double rounded = value * scale + 0x1p52 - 0x1p52;
  if (rounded / scale != value) return nullptr;
  const auto scaled = static_cast<std::int64_t>(rounded);
  const std::uint64_t whole = eight_digits(scaled / scale);
  const std::uint64_t fraction = eight_digits(scaled % scale);
  const int leading_zeros = std::countr_zero(whole | 1ULL << 56) / 8;
  write_digits(out, whole >> 8 * leading_zeros);
  char* const point = out + 8 - leading_zeros;
  *point = '.';
  write_digits(point + 1, fraction);
  return point + 9 - std::countl_zero(fraction | 1) / 8;
}

template <class Float>
char* write_float(char* out, Float value) {
  if (std::isnan(value)) return write(out, "NaN");
  if (std::signbit(value)) *out++ = '-';
  value = std::abs(value);
  if (std::isinf(value)) return write(out, "Infinity");
  if (value == 0) return write(out, "0.0");
  if constexpr (std::is_same_v<Float, double>) {
    if (char* end = try_write_few_decimals(out, value)) return end;
  }
  return write_shortest(out, value);
}

template <class Integer>
std::optional<Integer> parse_whole_text(std::string_view text, int base) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<Number> parse_hex(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_whole_text<std::uint64_t>(text, 16).transform(
      [](std::uint64_t bits) { return Number(static_cast<std::int64_t>(bits)); });
}

bool has_hex_prefix(std::string_view text) { return text.starts_with("0x") || text.starts_with("0X"); }

std::optional<double> parse_magnitude(std::string_view text) {
  if (text == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (text == "Infinity") return infinity;
  if (!text.empty() && std::string_view("dDfF").contains(text.back())) text.remove_suffix(1);
  const bool hex = has_hex_prefix(text);
  const std::string_view digits = text.substr(hex ? 2 : 0);
  if (hex && digits.find_first_of("pP") == std::string_view::npos) return std::nullopt;
  if (digits.empty() || !std::string_view("0123456789.abcdefABCDEF").contains(digits[0])) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value,
                                            hex ? std::chars_format::hex : std::chars_format::general);
  if (end != digits.data() + digits.size()) return std::nullopt;
  // from_chars does not say at which end of the range a number fell out.
  return error == std::errc() ? value : std::strtod(std::string(text).c_str(), nullptr);
}

}  // namespace

char* write_number(char* out, double value) { return write_float(out, value); }
char* write_number(char* out, float value) { return write_float(out, value); }

std::optional<double> parse_double(std::string_view text) {
  text = trimmed(text);
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return parse_magnitude(text).transform([negative](double value) { return negative ? -value : value; });
}

std::optional<std::int64_t> parse_long(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && is_digit(text[1])) text.remove_prefix(1);
  return parse_whole_text<std::int64_t>(text, 10);
}

std::optional<Number> parse_unusual_number(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const char last = ascii_lower(text.back());
  const std::string_view without_last = text.substr(0, text.size() - 1);
  if (last == 'l') return parse_long(without_last).transform([](std::int64_t value) { return Number(value); });
  if (has_hex_prefix(text)) return parse_hex(text.substr(2));
  if (last == 'h') return parse_hex(without_last);
  if (const auto whole = parse_long(text)) return Number::whole(*whole);
  return parse_double(text).transform([](double value) { return Number(value); });
}

}  // namespace galley
