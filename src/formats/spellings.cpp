#include "formats/spellings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/calendar.h"
#include "base/unicode.h"
#include "formats/sql_scanner.h"
#include "formats/sql_text.h"
#include "formats/sql_time.h"

namespace galley {
namespace {

/// The digits of a number without its exponent, and without zeros at either end.
std::string significant_digits(std::string_view text) {
  std::string digits;
  for (const char c : text) {
    if (c == 'e' || c == 'E') break;
    if (is_digit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  digits.resize(digits.find_last_not_of('0') + 1);
  return digits;
}

bool take_group_mark(SqlScanner& scanner, char decimal_mark) {
  return scanner.take(decimal_mark == '.' ? ',' : '.') || scanner.take(' ') || scanner.take('\'') ||
         scanner.take("\u00A0") || scanner.take("\u202F") || scanner.take("\u2019");
}

/// From 1, or 0 if there is no English name of a month, whole or short.
std::int64_t take_month_name(SqlScanner& scanner) {
  const std::string_view word = scanner.take_while(is_ascii_letter);
  const bool is_short = word.size() == 3 || equal_ignoring_case(word, "sept");
  if (is_short && scanner.rest.starts_with(". ")) scanner.take('.');
  for (std::size_t month = 0; month < english_months.size(); ++month) {
    if (equal_ignoring_case(word, english_months[month].substr(0, is_short ? word.size() : npos))) return month + 1;
  }
  return 0;
}

struct DateParts {
  std::optional<std::int64_t> year, month, day;
  char separator = 0;
};

DateParts take_date_parts(SqlScanner& scanner) {
  DateParts parts;
  const bool has_sign = scanner.rest.starts_with('+') || scanner.rest.starts_with('-');
  const bool negative = scanner.take_sign();
  const std::size_t digits = SqlScanner(scanner).take_digits().size();
  if (has_sign || digits == 4) {
    parts.year = scanner.take_number(4, 7).transform([&](std::int64_t year) { return negative ? -year : year; });
    const char mark = scanner.take('/') ? '/' : scanner.take('.') ? '.' : scanner.take('-') ? '-' : '\0';
    // `2024.1.5` is more likely a version.
    const std::size_t fewest = mark == '.' ? 2 : 1;
    parts.month = scanner.take_number(fewest, 2);
    if (mark && scanner.take(mark)) parts.day = scanner.take_number(fewest, 2);
    return parts;
  }
  if (digits == 0) {
    parts.month = take_month_name(scanner);
    if (scanner.take(' ')) parts.day = scanner.take_number(1, 2);
    scanner.take(',');
    if (scanner.take(' ')) parts.year = scanner.take_number(4, 4);
    return parts;
  }
  parts.day = scanner.take_number(1, 2);
  const char mark = scanner.at_end() ? '\0' : scanner.rest[0];
  if (!std::string_view("-/. ").contains(mark)) return {};
  scanner.take(mark);
  if (mark != ' ' && !scanner.at_end() && is_digit(scanner.rest[0])) parts.separator = mark;
  parts.month = parts.separator ? scanner.take_number(1, 2) : take_month_name(scanner);
  if (scanner.take(mark)) parts.year = scanner.take_number(4, 4);
  return parts;
}

/// Adds the time that `text` spells to a moment that has its date.
bool add_time(Moment& moment, std::string_view text) {
  SqlScanner scanner{text};
  std::optional<std::int64_t> hour = scanner.take_number(1, 2);
  const std::string_view after_hour = scanner.rest;
  if (!hour || !scanner.take(':') || !scanner.take_number(2, 2)) return false;
  if (scanner.take(':') && !scanner.take_number(2, 2)) return false;
  if (scanner.take('.') && scanner.take_digits().find_first_not_of('0', 6) != npos) return false;
  const std::string_view clock = after_hour.substr(0, after_hour.size() - scanner.rest.size());
  scanner.take_blanks();
  if (const bool is_late = equal_ignoring_case(scanner.rest, "PM");
      is_late || equal_ignoring_case(scanner.rest, "AM")) {
    if (*hour < 1 || *hour > 12) return false;
    hour = *hour % 12 + (is_late ? 12 : 0);
    scanner.rest = {};
  }

  constexpr std::size_t longest_time = 80;
  if (text.size() > longest_time) return false;
  std::array<char, sql_text_room + longest_time> room;
  char* end = write_date(room.data(), moment.days);
  *end++ = ' ';
  end = copy_text(write_two_digits(end, *hour), clock);
  if (clock.size() == 3) end = copy_text(end, ":00");
  const std::string_view local(room.data(), end);
  moment.timestamp = parse_timestamp({room.data(), copy_text(end, scanner.rest)});
  moment.has_offset = !scanner.at_end() && moment.timestamp != parse_timestamp(local);
  return moment.timestamp.has_value();
}

}  // namespace

std::optional<NumberSpelling> spelling_of_number(std::string_view text) {
  SqlScanner scanner{text};
  scanner.take_sign();
  NumberSpelling number;
  const std::string_view whole = scanner.take_digits();
  number.has_point = scanner.take('.');
  const std::string_view fraction = scanner.take_digits();
  if (whole.empty() && fraction.empty()) return std::nullopt;
  std::int64_t exponent = 0;
  number.has_exponent = scanner.take('e') || scanner.take('E');
  if (number.has_exponent) {
    const bool negative = scanner.take_sign();
    const std::optional<std::int64_t> size = scanner.take_number(1, 9);
    if (!size) return std::nullopt;
    exponent = negative ? -*size : *size;
  }
  if (!scanner.at_end()) return std::nullopt;

  number.whole_digits = whole.size() - std::min(whole.size(), whole.find_first_not_of('0'));
  number.decimals = std::ssize(fraction);
  if (const std::size_t last = fraction.find_last_not_of('0'); last != npos) {
    number.needed_scale = static_cast<std::int64_t>(last) + 1 - exponent;
  } else if (number.whole_digits > 0) {
    number.needed_scale = static_cast<std::int64_t>(whole.find_last_not_of('0')) + 1 - std::ssize(whole) - exponent;
  } else {
    number.is_zero = true;
  }
  constexpr std::size_t shortest_phone_number = 7;
  number.is_code = (whole.size() > 1 && whole[0] == '0') ||
                   (text[0] == '+' && !number.has_point && whole.size() >= shortest_phone_number);
  return number;
}

std::optional<double> non_finite_number(std::string_view text) {
  if (text == "NaN" || text == "nan") return std::numeric_limits<double>::quiet_NaN();
  SqlScanner scanner{text};
  const bool negative = scanner.take_sign();
  if (scanner.rest != "Infinity" && scanner.rest != "inf" && scanner.rest != "Inf") return std::nullopt;
  return negative ? -HUGE_VAL : HUGE_VAL;
}

DoubleFit fit_as_double(std::string_view text) {
  using Limits = std::numeric_limits<double>;
  const bool has_exponent = std::ranges::any_of(text, [](char c) { return ascii_lower(c) == 'e'; });
  if (text.size() <= Limits::digits10 && !has_exponent) return DoubleFit::exact;
  const double value = *parse_sql_double(text);
  const std::string digits = significant_digits(text);
  if (std::isinf(value) || (value == 0) != digits.empty()) return DoubleFit::out_of_range;
  const auto prints_as_text = [&](auto... precision) {
    std::array<char, sql_text_room> room;
    char* const end = std::to_chars(room.begin(), room.end(), value, std::chars_format::scientific, precision...).ptr;
    return significant_digits({room.data(), end}) == digits;
  };
  if (digits.size() <= Limits::digits10 || prints_as_text()) return DoubleFit::exact;
  const bool is_printed =
      has_exponent || (digits.size() <= Limits::max_digits10 && prints_as_text(static_cast<int>(digits.size()) - 1));
  return is_printed ? DoubleFit::printed : DoubleFit::lossy;
}

std::optional<std::string_view> without_groups(std::string_view text, char mark, std::string& room) {
  SqlScanner scanner{text};
  // Typesetters and Nordic spreadsheets have a minus of their own.
  const bool has_long_minus = !text.empty() && text[0] == '\xE2' && scanner.take("\u2212");
  const char* const start = scanner.rest.data();
  scanner.take_sign();
  const std::string_view first = scanner.take_digits();
  if (!has_long_minus) {
    if (scanner.at_end() || (mark == '.' && scanner.rest[0] == '.')) return text;
    if (first.empty() && scanner.rest[0] != mark && scanner.rest[0] != '.') return text;
  }
  room.assign(has_long_minus, '-').append(start, scanner.rest.data());
  while (take_group_mark(scanner, mark)) {
    const std::string_view group = scanner.take_digits();
    if (group.size() != 3 || first.empty() || first.size() > 3 || first[0] == '0') return std::nullopt;
    room += group;
  }
  if (scanner.take(mark)) room += '.';
  return room += scanner.rest;
}

std::optional<bool> truth_word(std::string_view text) {
  if (equal_ignoring_case(text, "true")) return true;
  if (equal_ignoring_case(text, "false")) return false;
  return std::nullopt;
}

std::optional<Moment> read_moment(std::string_view text, DateOrder order) {
  SqlScanner scanner{text};
  auto [year, month, day, separator] = take_date_parts(scanner);
  if (!year || !month || !day) return std::nullopt;
  if (separator && order == DateOrder::unknown && *day <= 12 && *month <= 12 && day != month) return std::nullopt;
  if (separator && (order == DateOrder::unknown ? *month > 12 : order == DateOrder::month_first)) std::swap(day, month);
  if (*month < 1 || *month > 12 || *day < 1 || *day > days_in_month(*year, *month)) return std::nullopt;
  const std::int64_t days = days_of(*year, *month, *day);
  if (!std::in_range<std::int32_t>(days)) return std::nullopt;
  Moment moment{.days = static_cast<std::int32_t>(days), .separator = separator};
  if (scanner.at_end()) return moment;
  if (!(scanner.take('T') || scanner.take(' ') || scanner.take(", ")) || !add_time(moment, scanner.rest))
    return std::nullopt;
  return moment;
}

}  // namespace galley
