#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The proleptic Gregorian calendar, with a year 0. Days count from 1970-01-01. The standard library's calendar ends
// at the year 32767, and a Long of milliseconds goes much further.
namespace galley {

inline constexpr std::int64_t seconds_per_day = 86'400;
inline constexpr std::int64_t greatest_year = 999'999'999;

/// After 400 years, dates and weekdays repeat.
inline constexpr std::int64_t days_per_cycle = 146'097;

inline constexpr std::array<std::string_view, 12> english_months{"January",   "February", "March",    "April",
                                                                 "May",       "June",     "July",     "August",
                                                                 "September", "October",  "November", "December"};
inline constexpr std::array<std::string_view, 7> english_weekdays{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                                  "Friday", "Saturday", "Sunday"};

/// The divisor is positive.
constexpr std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value < 0 ? ~(~value / divisor) : value / divisor;
}
constexpr std::int64_t floor_mod(std::int64_t value, std::int64_t divisor) {
  return value < 0 ? divisor - 1 - ~value % divisor : value % divisor;
}

struct Date {
  std::int32_t year;
  std::int32_t month;
  std::int32_t day;
};

namespace calendar_detail {

// Counted from a 1 March before any year in use, days are never negative and a leap day is the last of its year.
inline constexpr std::int64_t cycles_before_year_0 = 1 << 22;
inline constexpr std::int64_t years_before_year_0 = cycles_before_year_0 * 400;
inline constexpr std::int64_t days_before_1970 = cycles_before_year_0 * days_per_cycle + 719'468;

}  // namespace calendar_detail

constexpr Date date_of(std::int64_t days) {
  using namespace calendar_detail;
  // In quarter days, all centuries are equally long, and so are the years of a century.
  const std::uint64_t quarters = 4 * (days + days_before_1970) + 3;
  const auto quarters_in_century = static_cast<std::uint32_t>(quarters % days_per_cycle) | 3;
  const std::int64_t year = quarters / days_per_cycle * 100 + quarters_in_century / 1461;
  const std::uint32_t since_march = quarters_in_century % 1461 / 4;
  // From March on, every five months have 153 days.
  const std::uint32_t months = (5 * since_march + 2) / 153;
  const bool next_year = months >= 10;
  return {.year = static_cast<std::int32_t>(year - years_before_year_0 + next_year),
          .month = static_cast<std::int32_t>(months + 3 - 12 * next_year),
          .day = static_cast<std::int32_t>(since_march - (153 * months + 2) / 5 + 1)};
}

constexpr std::int64_t days_of(std::int64_t year, std::int64_t month, std::int64_t day) {
  using namespace calendar_detail;
  const std::int64_t years = year + years_before_year_0 - (month < 3);
  const std::int64_t months = (month + 9) % 12;
  return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 1 - days_before_1970;
}

constexpr std::int64_t days_in_month(std::int64_t year, std::int64_t month) {
  return month == 12 ? 31 : days_of(year, month + 1, 1) - days_of(year, month, 1);
}

constexpr std::int64_t months_since_year_0(Date day) { return std::int64_t{day.year} * 12 + day.month - 1; }

/// A day that the month does not have becomes its last.
constexpr std::int64_t months_later(std::int64_t days, std::int64_t months) {
  const Date from = date_of(days);
  const std::int64_t target = months_since_year_0(from) + months;
  const std::int64_t year = floor_div(target, 12);
  const std::int64_t month = floor_mod(target, 12) + 1;
  const std::int64_t last = days_in_month(year, month);
  return days_of(year, month, from.day < last ? from.day : last);
}

/// Monday is 1 and Sunday 7.
constexpr std::int32_t weekday_of(std::int64_t days) { return static_cast<std::int32_t>(floor_mod(days + 3, 7)) + 1; }

/// What the clocks and calendars of some place show.
struct LocalTime {
  /// Since they showed the start of 1970.
  std::int64_t seconds;
  std::int32_t nanos = 0;

  constexpr std::int64_t days() const { return floor_div(seconds, seconds_per_day); }
  constexpr Date date() const { return date_of(days()); }
  constexpr std::int32_t second_of_day() const {
    return static_cast<std::int32_t>(floor_mod(seconds, seconds_per_day));
  }
  constexpr std::int32_t hour() const { return second_of_day() / 3600; }
  constexpr std::int32_t minute() const { return second_of_day() / 60 % 60; }
  constexpr std::int32_t second() const { return second_of_day() % 60; }
};

}  // namespace galley
