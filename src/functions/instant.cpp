#include "functions/instant.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/number_text.h"

namespace galley {
namespace {

std::optional<std::int64_t> take_iso_year(DateScanner& scanner) {
  const bool negative = scanner.take("-");
  const bool positive = !negative && scanner.take("+");
  const std::size_t count = negative || positive ? scanner.count_digits(10) : 4;
  const auto year = scanner.take_digits(count);
  if (!year || count < (positive ? 5 : 4) || *year > greatest_year || (negative && *year == 0)) return std::nullopt;
  return negative ? -*year : *year;
}

/// As days since 1970.
std::optional<std::int64_t> take_iso_date(DateScanner& scanner) {
  const auto year = take_iso_year(scanner);
  const auto month = scanner.take_pair("-", 12);
  const auto day = scanner.take_pair("-", 31);
  if (!year || !month || !day || *month == 0 || *day == 0) return std::nullopt;
  if (*day > 28 && *day > days_in_month(*year, *month)) return std::nullopt;
  return days_of(*year, *month, *day);
}

/// As milliseconds since midnight.
std::optional<std::int64_t> take_iso_time(DateScanner& scanner) {
  if (!scanner.take("T") && !scanner.take("t")) return std::nullopt;
  const auto hour = scanner.take_pair("", 24);
  const auto minute = scanner.take_pair(":", 59);
  if (!hour || !minute) return std::nullopt;
  const bool may_leap = *hour == 23 && *minute == 59;
  const auto second = scanner.take_pair(":", may_leap ? 60 : 59);
  const std::int64_t nanos = second && scanner.take(".") ? *scanner.take_fraction(scanner.count_digits(9)) : 0;
  const std::int64_t seconds = *hour * 3600 + *minute * 60 + std::min(second.value_or(0), 59);
  if (*hour == 24 && (seconds > seconds_per_day || nanos > 0)) return std::nullopt;
  return seconds * 1000 + nanos / 1'000'000;
}

bool is_bracketed_zone(std::string_view text) {
  return text.size() > 2 && text.starts_with('[') && text.find(']') == text.size() - 1;
}

[[gnu::flatten]] std::optional<std::int64_t> parse_iso_instant(std::string_view text) {
  DateScanner scanner{text};
  const auto days = take_iso_date(scanner);
  const auto time = days ? take_iso_time(scanner) : std::nullopt;
  if (!time) return std::nullopt;
  const auto offset = scanner.take("z") ? 0 : scanner.take_offset();
  if (!offset || std::abs(*offset) > greatest_offset) return std::nullopt;
  if (!scanner.rest.empty() && !is_bracketed_zone(scanner.rest)) return std::nullopt;
  const __int128 instant = (static_cast<__int128>(*days) * seconds_per_day - *offset) * 1000 + *time;
  if (instant != static_cast<std::int64_t>(instant)) return std::nullopt;
  return static_cast<std::int64_t>(instant);
}

}  // namespace

std::int64_t parse_unusual_instant(std::string_view text) {
  if (const auto instant = parse_iso_instant(text)) return *instant;
  if (const auto number = parse_double(text)) {
    return saturating_cast<std::int64_t>(*number < least_milliseconds ? *number * 1000 : *number);
  }
  throw Error(Code::data, "{} is not a date and time", shown(text))
      .hint(
          "give seconds or milliseconds since 1970, or ISO 8601 with an offset, such as 2024-02-29T12:34:56Z; "
          "DT_PARSE reads other forms");
}

void append_digits(std::string& out, std::uint64_t value, std::size_t width) {
  if (width == 2 && value < 100) {
    out += static_cast<char>('0' + value / 10);
    out += static_cast<char>('0' + value % 10);
    return;
  }
  std::array<char, number_text_room> room;
  const std::size_t count = std::to_chars(room.data(), room.data() + room.size(), value).ptr - room.data();
  if (count < width) out.append(width - count, '0');
  out.append(room.data(), count);
}

void append_offset(std::string& out, std::int32_t offset, const OffsetStyle& style) {
  if (!style.seconds) offset -= offset % 60;
  if (offset == 0 && style.zero) {
    out += *style.zero;
    return;
  }
  const std::int32_t size = std::abs(offset);
  const std::string_view separator = style.colons ? ":" : "";
  append_digits(out += offset < 0 ? '-' : '+', size / 3600, style.padded_hours ? 2 : 1);
  if (style.always_minutes || size % 3600 != 0) append_digits(out += separator, size / 60 % 60, 2);
  if (size % 60 != 0) append_digits(out += separator, size % 60, 2);
}

void append_local_time(std::string& out, LocalTime time) {
  const Date date = time.date();
  if (date.year < 0) out += '-';
  if (date.year > 9999) out += '+';
  append_digits(out, std::abs(date.year), 4);
  append_digits(out += '-', date.month, 2);
  append_digits(out += '-', date.day, 2);
  append_digits(out += 'T', time.hour(), 2);
  append_digits(out += ':', time.minute(), 2);
  if (time.second() != 0 || time.nanos != 0) append_digits(out += ':', time.second(), 2);
  if (time.nanos != 0) append_digits(out += '.', time.nanos / 1'000'000, 3);
}

std::size_t DateScanner::count_digits(std::size_t most) const {
  const std::string_view front = rest.substr(0, most);
  return std::ranges::find_if_not(front, is_digit) - front.begin();
}

std::optional<std::int64_t> DateScanner::take_fraction(std::size_t count) {
  auto nanos = take_digits(count);
  for (; nanos && count < 9; ++count) *nanos *= 10;
  return nanos;
}

std::optional<std::int32_t> DateScanner::take_offset(const OffsetStyle& style) {
  DateScanner ahead = *this;
  const bool negative = ahead.take("-");
  if (!negative && !ahead.take("+")) return style.zero && take(*style.zero) ? std::optional(0) : std::nullopt;
  const std::string_view separator = style.colons ? ":" : "";
  const auto hours = ahead.take_digits(style.padded_hours || ahead.count_digits(2) == 2 ? 2 : 1);
  const auto minutes = ahead.take_pair(separator, 59);
  if (!hours || (!minutes && style.always_minutes)) return std::nullopt;
  const auto seconds = minutes && style.seconds ? ahead.take_pair(separator, 59) : std::nullopt;
  *this = ahead;
  const auto size = static_cast<std::int32_t>(*hours * 3600 + minutes.value_or(0) * 60 + seconds.value_or(0));
  return negative ? -size : size;
}

}  // namespace galley
