#include <algorithm>
#include <cmath>

#include "base/number_text.h"
#include "base/unicode.h"
#include "formats/powers_of_ten.h"
#include "formats/sql_scanner.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

/// The usual spelling of a number: a minus or none, and up to 18 digits with a point or none.
struct PlainNumber {
  std::int64_t digits = 0;
  int scale = 0;
  bool negative = false;
  bool has_point = false;
};

[[gnu::always_inline]] inline bool read_plain(std::string_view text, PlainNumber& number) {
  if (text.empty()) return false;
  number.negative = text[0] == '-';
  const char* at = text.data() + number.negative;
  const char* const first = at;
  const char* const end = text.data() + text.size();
  if (end - at > SqlType::max_int64_precision) return false;
  const auto read_digits = [&] {
    for (unsigned digit = 0; at != end && (digit = static_cast<unsigned char>(*at) - '0') < 10; ++at) {
      number.digits = number.digits * 10 + digit;
    }
  };
  read_digits();
  if (at == first) return false;
  if (at == end) return true;
  if (*at++ != '.') return false;
  number.has_point = true;
  number.scale = static_cast<int>(end - at);
  read_digits();
  return at == end;
}

std::optional<std::int64_t> take_exponent(SqlScanner& scanner) {
  if (!scanner.take('e') && !scanner.take('E')) return 0;
  const bool negative = scanner.take_sign();
  return scanner.take_number(1, 10).transform([&](std::int64_t exponent) { return negative ? -exponent : exponent; });
}

std::optional<Int128> parse_unusual_decimal(std::string_view text, int precision, int scale) {
  SqlScanner scanner{trimmed(text)};
  const bool negative = scanner.take_sign();
  const std::string_view whole = scanner.take_digits();
  const std::string_view fraction = scanner.take('.') ? scanner.take_digits() : "";
  const std::optional<std::int64_t> exponent = take_exponent(scanner);
  const auto count = std::ssize(whole) + std::ssize(fraction);
  if (count == 0 || !exponent || !scanner.at_end()) return std::nullopt;

  const auto digit_at = [&](std::int64_t place) {
    if (place < 0 || place >= count) return 0;
    return (place < std::ssize(whole) ? whole[place] : fraction[place - whole.size()]) - '0';
  };
  std::int64_t first = 0;
  while (first < count && digit_at(first) == 0) ++first;
  if (first == count) return 0;
  const std::int64_t end = std::ssize(whole) + *exponent + scale;
  if (end - first > precision) return std::nullopt;
  Int128 digits = 0;
  bool all_nines = end - first == precision;
  for (std::int64_t place = first; place < end; ++place) {
    digits = digits * 10 + digit_at(place);
    all_nines &= digit_at(place) == 9;
  }
  if (digit_at(end) >= 5) {
    if (all_nines) return std::nullopt;
    ++digits;
  }
  return negative ? -digits : digits;
}

bool is_any_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [text](std::string_view word) { return equal_ignoring_case(text, word); });
}

}  // namespace

char* write_decimal(char* out, Int128 digits, int scale) {
  if (digits < 0) *out++ = '-';
  auto magnitude = digits < 0 ? -static_cast<unsigned __int128>(digits) : static_cast<unsigned __int128>(digits);
  // The digits are made from the last one back, and only those beyond 64 bits need wide division.
  std::array<char, sql_text_room> room;
  char* const end = room.data() + room.size();
  char* at = end;
  for (; magnitude >> 64 != 0; magnitude /= 10) *--at = static_cast<char>('0' + magnitude % 10);
  auto rest = static_cast<std::uint64_t>(magnitude);
  for (; rest >= 10; rest /= 100) write_two_digits(at -= 2, static_cast<unsigned>(rest % 100));
  if (rest != 0) *--at = static_cast<char>('0' + rest);
  while (end - at <= scale) *--at = '0';
  out = copy_text(out, {at, end - scale});
  if (scale == 0) return out;
  *out++ = '.';
  return copy_text(out, {end - scale, end});
}

std::optional<bool> parse_sql_boolean(std::string_view text) {
  if (text == "true") return true;
  if (text == "false") return false;
  text = trimmed(text);
  if (is_any_of(text, {"true", "t", "yes", "y", "1"})) return true;
  if (is_any_of(text, {"false", "f", "no", "n", "0"})) return false;
  return std::nullopt;
}

std::optional<std::int64_t> parse_sql_integer(std::string_view text) {
  PlainNumber number;
  if (!read_plain(text, number)) return parse_long(trimmed(text));
  if (number.has_point) return std::nullopt;
  return number.negative ? -number.digits : number.digits;
}

std::optional<double> parse_sql_double(std::string_view text) {
  // If the digits and the power of ten are both exact as doubles, their quotient is rounded correctly.
  if (PlainNumber number; read_plain(text, number) && number.digits <= std::int64_t{1} << 53) {
    const double value = static_cast<double>(number.digits) / static_cast<double>(long_powers_of_ten[number.scale]);
    return number.negative ? -value : value;
  }
  if (const std::optional<double> value = parse_double(text)) return value;
  text = trimmed(text);
  if (is_any_of(text, {"inf", "+inf", "infinity", "+infinity"})) return HUGE_VAL;
  if (is_any_of(text, {"-inf", "-infinity"})) return -HUGE_VAL;
  if (is_any_of(text, {"nan"})) return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

std::optional<double> parse_sql_float(std::string_view text) {
  const std::optional<double> wide = parse_sql_double(text);
  if (!wide) return std::nullopt;
  // Rounding twice goes wrong only if the first time ends just between two floats, which has 28 zeros at its end.
  auto value = static_cast<float>(*wide);
  if (std::countr_zero(std::bit_cast<std::uint64_t>(*wide)) >= 28 && value != *wide && std::isfinite(*wide)) {
    text = trimmed(text);
    if (!text.contains('x') && !text.contains('X')) {
      std::from_chars(text.data() + text.starts_with('+'), text.data() + text.size(), value);
    }
  }
  return value;
}

std::optional<Int128> parse_decimal(std::string_view text, int precision, int scale) {
  PlainNumber number;
  if (!read_plain(text, number) || number.scale > scale || scale > SqlType::max_int64_precision) {
    return parse_unusual_decimal(text, precision, scale);
  }
  const int zeros = scale - number.scale;
  if (precision - zeros < SqlType::max_int64_precision && number.digits >= long_powers_of_ten[precision - zeros]) {
    return std::nullopt;
  }
  return static_cast<Int128>(number.negative ? -number.digits : number.digits) * long_powers_of_ten[zeros];
}

}  // namespace galley
