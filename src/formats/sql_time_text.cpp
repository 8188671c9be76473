#include <algorithm>
#include <chrono>

#include "formats/sql_scanner.h"
#include "formats/sql_text.h"
#include "formats/sql_time.h"
#include "formats/zone_database.h"

namespace galley {
namespace {

using Unit = SqlType::Unit;

constexpr std::size_t plain_date_size = 10;
constexpr std::size_t plain_timestamp_size = 19;

/// 100 or more if they are not two digits.
unsigned two_digits_at(const char* at) {
  const unsigned tens = static_cast<unsigned char>(at[0]) - '0';
  const unsigned ones = static_cast<unsigned char>(at[1]) - '0';
  return tens < 10 && ones < 10 ? tens * 10 + ones : 100;
}

std::optional<std::int64_t> checked_days(std::int64_t year, std::int64_t month, std::int64_t day) {
  if (month < 1 || month > 12 || day < 1 || (day > 28 && day > days_in_month(year, month))) return std::nullopt;
  return days_of(year, month, day);
}

/// Ten characters of the form `2024-05-01`.
std::optional<std::int64_t> read_plain_date(const char* at) {
  const unsigned century = two_digits_at(at);
  const unsigned year = two_digits_at(at + 2);
  if (century > 99 || year > 99 || at[4] != '-' || at[7] != '-') return std::nullopt;
  return checked_days(century * 100 + year, two_digits_at(at + 5), two_digits_at(at + 8));
}

/// `2024`, `2024-5` or `2024-5-1`. Only the last may have more after it: a blank or a `T`, which is left.
std::optional<std::int64_t> take_date(SqlScanner& scanner) {
  const bool negative = scanner.take_sign();
  const std::optional<std::int64_t> year = scanner.take_number(4, 7);
  if (!year) return std::nullopt;
  std::array<std::int64_t, 2> month_and_day{1, 1};
  for (std::int64_t& field : month_and_day) {
    if (scanner.at_end()) break;
    if (!scanner.take('-')) return std::nullopt;
    field = scanner.take_number(1, 2).value_or(0);
  }
  if (!scanner.at_end() && scanner.rest[0] != ' ' && scanner.rest[0] != 'T') return std::nullopt;
  return checked_days(negative ? -*year : *year, month_and_day[0], month_and_day[1]);
}

/// `1`, `1:2`, `1:2:3` or `1:2:3.4`, as microseconds. Only the seconds may have more after them.
std::optional<std::int64_t> take_time(SqlScanner& scanner) {
  std::int64_t time = 0;
  for (const Unit unit : {Unit::hour, Unit::minute, Unit::second}) {
    const std::optional<std::int64_t> field = scanner.take_number(1, 2);
    if (!field || *field >= (unit == Unit::hour ? 24 : 60)) return std::nullopt;
    time += *field * length_of(unit);
    if (scanner.at_end()) return time;
    if (unit != Unit::second && !scanner.take(':')) return std::nullopt;
  }
  return scanner.take('.') ? time + scanner.take_microseconds() : time;
}

/// A sign and `h`, `hhmm`, `hhmmss`, `h:m` or `h:m:s`, as seconds.
std::optional<std::int64_t> parse_offset(std::string_view text) {
  SqlScanner scanner{text};
  const bool negative = scanner.take_sign();
  const std::size_t digits = SqlScanner(scanner).take_digits().size();
  std::array<std::int64_t, 3> fields{};
  if (digits == 4 || digits == 6) {
    for (std::size_t i = 0; i < digits / 2; ++i) fields[i] = two_digits_at(&scanner.rest[2 * i]);
    scanner.take_digits();
  } else {
    fields[0] = scanner.take_number(1, 2).value_or(100);
    for (std::size_t i = 1; i < 3 && scanner.take(':'); ++i) fields[i] = scanner.take_number(1, 2).value_or(100);
  }
  const std::int64_t seconds = fields[0] * 3600 + fields[1] * 60 + fields[2];
  if (!scanner.at_end() || fields[1] > 59 || fields[2] > 59 || seconds > std::int64_t{18} * 3600) return std::nullopt;
  return negative ? -seconds : seconds;
}

/// The seconds that the zone's clocks are ahead when they show a time. Around a change, it is the earlier offset.
std::optional<std::int64_t> offset_of(std::string_view zone, std::int64_t local_seconds) {
  if (zone == "Z") return 0;
  if (zone == "EST" || zone == "MST" || zone == "HST") return (zone[0] == 'E' ? -5 : zone[0] == 'M' ? -7 : -10) * 3600;
  for (const std::string_view prefix : {"UTC", "GMT", "UT", ""}) {
    if (!zone.starts_with(prefix)) continue;
    const std::string_view offset = zone.substr(prefix.size());
    if (offset.empty()) return 0;
    if (offset[0] == '+' || offset[0] == '-') return parse_offset(offset);
  }
  const std::chrono::time_zone* const region = find_zone(unaliased_zone(zone));
  if (!region) return std::nullopt;
  // The library's years are few. No zone changes before the first of these, and after the second all only repeat.
  constexpr std::int64_t history_begin = days_of(1700, 1, 1) * seconds_per_day;
  constexpr std::int64_t cycle_begin = days_of(2100, 1, 1) * seconds_per_day;
  const std::int64_t like = local_seconds > cycle_begin
                                ? cycle_begin + (local_seconds - cycle_begin) % (days_per_cycle * seconds_per_day)
                                : std::max(local_seconds, history_begin);
  return zone_offset(*region, std::chrono::local_seconds(std::chrono::seconds(like))).count();
}

std::optional<std::int64_t> parse_unusual_timestamp(std::string_view text, bool uses_zone) {
  SqlScanner scanner{trimmed(text)};
  const std::optional<std::int64_t> days = take_date(scanner);
  const std::optional<std::int64_t> time = scanner.take(' ') || scanner.take('T') ? take_time(scanner) : 0;
  if (!days || !time) return std::nullopt;
  Int128 result = static_cast<Int128>(*days) * microseconds_per_day + *time;
  if (!scanner.at_end()) {
    scanner.take_blanks();
    const auto offset = offset_of(scanner.rest, *days * seconds_per_day + *time / microseconds_per_second);
    if (!offset) return std::nullopt;
    if (uses_zone) result -= static_cast<Int128>(*offset) * microseconds_per_second;
  }
  if (result != static_cast<std::int64_t>(result)) return std::nullopt;
  return static_cast<std::int64_t>(result);
}

/// Nothing for none, and no zeros at the end.
char* write_fraction(char* out, unsigned microseconds) {
  if (microseconds == 0) return out;
  *out++ = '.';
  for (const unsigned pair : {microseconds / 10'000, microseconds / 100 % 100, microseconds % 100}) {
    out = write_two_digits(out, pair);
  }
  while (out[-1] == '0') --out;
  return out;
}

Unit next(Unit unit) { return static_cast<Unit>(std::to_underlying(unit) + 1); }

/// What stands between an interval's field and the next.
char separator_after(Unit unit) { return unit == Unit::year ? '-' : unit == Unit::day ? ' ' : ':'; }

std::optional<Int128> take_interval_fields(SqlScanner& scanner, SqlType type) {
  const bool negative = scanner.take_sign();
  const std::optional<std::int64_t> first = scanner.take_number(1, 18);
  if (!first) return std::nullopt;
  Int128 cell = static_cast<Int128>(*first) * length_of(type.first_unit());
  for (Unit unit = type.first_unit(); unit != type.last_unit(); unit = next(unit)) {
    const auto field = scanner.take(separator_after(unit)) ? scanner.take_number(1, 2) : std::nullopt;
    if (!field || *field * length_of(next(unit)) >= length_of(unit)) return std::nullopt;
    cell += static_cast<Int128>(*field) * length_of(next(unit));
  }
  if (type.last_unit() == Unit::second && scanner.take('.')) {
    if (!SqlScanner(scanner).take_number(1, 9)) return std::nullopt;
    cell += scanner.take_microseconds();
  }
  return negative ? -cell : cell;
}

/// ` DAY TO SECOND`.
std::string_view units_of(SqlType type) { return std::string_view(type.name()).substr(type.name().find(' ')); }

}  // namespace

char* write_date(char* out, std::int32_t days) {
  const Date date = date_of(days);
  if (date.year < 0 || date.year > 9999) *out++ = date.year < 0 ? '-' : '+';
  const unsigned year = std::abs(date.year);
  if (year > 9999) out = std::to_chars(out, out + 3, year / 10'000).ptr;
  out = write_two_digits(write_two_digits(out, year / 100 % 100), year % 100);
  *out++ = '-';
  out = write_two_digits(out, date.month);
  *out++ = '-';
  return write_two_digits(out, date.day);
}

char* write_timestamp(char* out, std::int64_t microseconds) {
  const LocalTime time{floor_div(microseconds, microseconds_per_second)};
  out = write_date(out, static_cast<std::int32_t>(time.days()));
  *out++ = ' ';
  out = write_two_digits(out, time.hour());
  *out++ = ':';
  out = write_two_digits(out, time.minute());
  *out++ = ':';
  out = write_two_digits(out, time.second());
  return write_fraction(out, static_cast<unsigned>(floor_mod(microseconds, microseconds_per_second)));
}

std::optional<std::int32_t> parse_date(std::string_view text) {
  if (text.size() == plain_date_size) {
    if (const auto days = read_plain_date(text.data())) return static_cast<std::int32_t>(*days);
  }
  SqlScanner scanner{trimmed(text)};
  const std::optional<std::int64_t> days = take_date(scanner);
  if (!days || !std::in_range<std::int32_t>(*days)) return std::nullopt;
  return static_cast<std::int32_t>(*days);
}

std::optional<std::int64_t> parse_timestamp(std::string_view text, bool uses_zone) {
  if (text.size() >= plain_timestamp_size && (text[10] == ' ' || text[10] == 'T') && text[13] == ':' &&
      text[16] == ':') {
    const std::optional<std::int64_t> days = read_plain_date(text.data());
    const std::int64_t hour = two_digits_at(&text[11]);
    const std::int64_t minute = two_digits_at(&text[14]);
    const std::int64_t second = two_digits_at(&text[17]);
    SqlScanner scanner{text.substr(plain_timestamp_size)};
    const std::int64_t fraction = scanner.take('.') ? scanner.take_microseconds() : 0;
    scanner.take('Z');
    if (days && hour < 24 && minute < 60 && second < 60 && scanner.at_end()) {
      return (*days * seconds_per_day + hour * 3600 + minute * 60 + second) * microseconds_per_second + fraction;
    }
  }
  return parse_unusual_timestamp(text, uses_zone);
}

void append_interval(std::string& out, std::int64_t cell, SqlType type) {
  std::array<char, sql_text_room> room;
  char* at = room.data();
  if (cell < 0) *at++ = '-';
  std::uint64_t rest = cell < 0 ? -static_cast<std::uint64_t>(cell) : cell;
  for (Unit unit = type.first_unit();; unit = next(unit)) {
    const std::uint64_t field = rest / length_of(unit);
    rest %= length_of(unit);
    if (unit > Unit::day && field < 10) *at++ = '0';
    at = std::to_chars(at, at + 20, field).ptr;
    if (unit == type.last_unit()) break;
    *at++ = separator_after(unit);
  }
  if (type.last_unit() == Unit::second) at = write_fraction(at, static_cast<unsigned>(rest));
  out.append("INTERVAL '").append(room.data(), at).append("'").append(units_of(type));
}

std::optional<std::int64_t> parse_interval(std::string_view text, SqlType type) {
  SqlScanner scanner{trimmed(text)};
  const bool is_literal = scanner.take("INTERVAL");
  if (is_literal && !scanner.take_blanks()) return std::nullopt;
  const bool negative = is_literal && scanner.take_sign();
  if (is_literal && !scanner.take('\'')) return std::nullopt;
  const std::optional<Int128> fields = take_interval_fields(scanner, type);
  if (!fields) return std::nullopt;
  if (is_literal) {
    if (!scanner.take('\'')) return std::nullopt;
    for (const char c : units_of(type)) {
      if (c == ' ' ? !scanner.take_blanks() : !scanner.take(c) && !scanner.take(ascii_lower(c))) return std::nullopt;
    }
  }
  const Int128 cell = negative ? -*fields : *fields;
  const auto narrow = type.kind() == Kind::int32 ? static_cast<std::int32_t>(cell) : static_cast<std::int64_t>(cell);
  return scanner.at_end() && narrow == cell ? std::optional(narrow) : std::nullopt;
}

}  // namespace galley
