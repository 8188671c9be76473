#include "functions/date_fields.h"

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace galley {
namespace {

using enum DateField;

constexpr std::int64_t nanos_per_second = 1'000'000'000;
constexpr std::int64_t nanos_per_milli = 1'000'000;
constexpr std::int64_t minutes_per_day = 24 * 60;
constexpr std::int64_t modified_julian_day_of_1970 = 40'587;

struct FieldFacts {
  std::string_view name;
  std::int64_t least;
  std::int64_t greatest;
};

/// In the order of `DateField`. As in Java, a clock hour may be given as 0.
constexpr std::array<FieldFacts, date_field_count> field_facts{{
    {"era", 0, 1},
    {"year", -greatest_year, greatest_year},
    {"year", 1, greatest_year},
    {"week-based year", -greatest_year, greatest_year},
    {"quarter", 1, 4},
    {"month", 1, 12},
    {"week of the year", 1, 53},
    {"week of the month", 1, 6},
    {"day of the year", 1, 366},
    {"day of the month", 1, 31},
    {"modified Julian day", days_of(-greatest_year, 1, 1) + modified_julian_day_of_1970,
     days_of(greatest_year, 12, 31) + modified_julian_day_of_1970},
    {"weekday", 1, 7},
    {"weekday", 1, 7},
    {"day of the month's week", 1, 7},
    {"AM or PM", 0, 1},
    {"period of the day", 0, 5},
    {"hour", 0, 24},
    {"hour", 0, 24},
    {"hour", 0, 11},
    {"hour", 0, 12},
    {"minute", 0, 59},
    {"second", 0, 59},
    {"nanosecond", 0, nanos_per_second - 1},
    {"millisecond of the day", 0, seconds_per_day * 1000 - 1},
    {"nanosecond of the day", 0, seconds_per_day* nanos_per_second - 1},
}};

/// In minutes.
struct DayPeriod {
  std::int64_t begin;
  std::int64_t length;

  bool holds(std::int64_t minute_of_day) const { return floor_mod(minute_of_day - begin, minutes_per_day) < length; }
  std::int64_t middle() const { return (begin + length / 2) % minutes_per_day; }
};

constexpr std::array<DayPeriod, 6> day_periods{
    {{0, 1}, {12 * 60, 1}, {6 * 60, 6 * 60}, {12 * 60, 6 * 60}, {18 * 60, 3 * 60}, {21 * 60, 9 * 60}}};

std::int64_t sunday_until(std::int64_t days) { return days - weekday_of(days) % 7; }

/// A week belongs to the year in which it ends.
std::int64_t saturday_from(std::int64_t days) { return sunday_until(days) + 6; }

std::int64_t day_in_year(std::int64_t days) { return days - days_of(date_of(days).year, 1, 1) + 1; }

Error disagreement(DateField field) {
  return Error(Code::data, "its {} does not agree with the rest", field_facts[std::to_underlying(field)].name);
}

/// Calls `visitor` for the field of each bit.
void for_each_field(std::uint32_t bits, auto visitor) {
  for (; bits != 0; bits &= bits - 1) visitor(static_cast<DateField>(std::countr_zero(bits)));
}

}  // namespace

std::int64_t value_of(DateField field, LocalTime time, Date date) {
  switch (field) {
    case era:
      return date.year > 0;
    case year:
      return date.year;
    case year_of_era:
      return date.year > 0 ? date.year : 1 - date.year;
    case week_based_year:
      return date_of(saturday_from(time.days())).year;
    case quarter:
      return (date.month + 2) / 3;
    case month:
      return date.month;
    case week_of_year:
      return (day_in_year(saturday_from(time.days())) + 6) / 7;
    case week_of_month:
      return (time.days() - sunday_until(time.days() - date.day + 1)) / 7 + 1;
    case day_of_year:
      return day_in_year(time.days());
    case day_of_month:
      return date.day;
    case modified_julian_day:
      return time.days() + modified_julian_day_of_1970;
    case weekday:
      return weekday_of(time.days());
    case weekday_from_sunday:
      return weekday_of(time.days()) % 7 + 1;
    case weekday_from_first_of_month:
      return (date.day - 1) % 7 + 1;
    case half_day:
      return time.hour() / 12;
    case day_period: {
      const auto holds = [&](const DayPeriod& period) { return period.holds(time.second_of_day() / 60); };
      return std::ranges::find_if(day_periods, holds) - day_periods.begin();
    }
    case hour:
      return time.hour();
    case clock_hour:
      return (time.hour() + 23) % 24 + 1;
    case hour_of_half_day:
      return time.hour() % 12;
    case clock_hour_of_half_day:
      return (time.hour() + 11) % 12 + 1;
    case minute:
      return time.minute();
    case second:
      return time.second();
    case nano_of_second:
      return time.nanos;
    case milli_of_day:
      return time.second_of_day() * 1000 + time.nanos / nanos_per_milli;
    case nano_of_day:
      return time.second_of_day() * nanos_per_second + time.nanos;
  }
  std::unreachable();
}

LocalTime DateFields::resolve() {
  check_ranges();
  const std::int64_t days = resolve_days();
  const std::int64_t seconds = resolve_second_of_day();
  const auto nanos = static_cast<std::int32_t>(take(nano_of_second));
  // The rest is redundant. At 24:00 it speaks of the day that ends.
  const LocalTime time{days * seconds_per_day + seconds % seconds_per_day, nanos};
  for_each_field(given_, [&](DateField field) {
    if ((*this)[field] != value_of(field, time, time.date())) throw disagreement(field);
  });
  return {days * seconds_per_day + seconds, nanos};
}

std::optional<LocalTime> DateFields::resolve_with_defaults() const {
  bool valid = true;
  for_each_field(given_, [&](DateField field) {
    const FieldFacts& facts = field_facts[std::to_underlying(field)];
    valid &= (*this)[field] >= facts.least && (*this)[field] <= facts.greatest;
  });
  if (!valid) return std::nullopt;
  const auto given = [&](DateField field, std::int64_t otherwise) { return has(field) ? (*this)[field] : otherwise; };
  const std::int64_t counted_year = given(year_of_era, 1970);
  const std::int64_t full_year = given(year, given(era, 1) == 0 ? 1 - counted_year : counted_year);
  const std::int64_t days = has(day_of_year) ? days_of(full_year, 1, (*this)[day_of_year])
                                             : days_of(full_year, given(month, 1), given(day_of_month, 1));
  const std::int64_t early_hour = given(hour_of_half_day, given(clock_hour_of_half_day, 0) % 12);
  const std::int64_t hours = given(hour, given(clock_hour, given(half_day, 0) * 12 + early_hour) % 24);
  const LocalTime time{days * seconds_per_day + hours * 3600 + given(minute, 0) * 60 + given(second, 0),
                       static_cast<std::int32_t>(given(nano_of_second, 0))};
  // The 30th of February has become a day of March by now, so it does not agree.
  const Date date = time.date();
  for_each_field(given_, [&](DateField field) { valid &= (*this)[field] == value_of(field, time, date); });
  return valid ? std::optional(time) : std::nullopt;
}

std::int64_t DateFields::take(DateField field) {
  const std::int64_t value = value_or_zero(field);
  given_ &= ~bit(field);
  return value;
}

void DateFields::derive(DateField field, std::int64_t value) {
  if (!set(field, value)) throw disagreement(field);
}

void DateFields::check_ranges() const {
  for_each_field(given_, [&](DateField field) {
    const auto& [name, least, greatest] = field_facts[std::to_underlying(field)];
    const std::int64_t value = (*this)[field];
    if (value < least || value > greatest) throw Error(Code::data, "its {} cannot be {}", name, value);
  });
}

std::int64_t DateFields::resolve_days() {
  if (has(year_of_era)) {
    const bool before_christ = has(era) ? take(era) == 0 : has(year) && (*this)[year] <= 0;
    const std::int64_t counted = take(year_of_era);
    derive(year, before_christ ? 1 - counted : counted);
  }
  if (has(weekday_from_sunday)) derive(weekday, (take(weekday_from_sunday) + 5) % 7 + 1);

  const std::int64_t given_year = (*this)[year];
  const std::int64_t given_month = (*this)[month];
  if (has(year, month, day_of_month)) {
    given_ &= ~(bit(year) | bit(month));
    return days_of(given_year, given_month, std::min(take(day_of_month), days_in_month(given_year, given_month)));
  }
  if (has(year, day_of_year)) return days_of(take(year), 1, (*this)[day_of_year]);
  if (has(modified_julian_day)) return take(modified_julian_day) - modified_julian_day_of_1970;
  if (has(week_based_year, week_of_year, weekday)) {
    // Week 53 of a year that has 52 is its last, as day 31 is of a shorter month.
    const std::int64_t week_year = take(week_based_year);
    const std::int64_t sunday = sunday_until(days_of(week_year, 1, 1)) + 7 * (take(week_of_year) - 1);
    return std::min(sunday, sunday_until(days_of(week_year + 1, 1, 1)) - 7) + take(weekday) % 7;
  }
  if (has(year, month, week_of_month, weekday)) {
    return sunday_until(days_of(take(year), take(month), 1)) + 7 * (take(week_of_month) - 1) + take(weekday) % 7;
  }
  throw Error(Code::data, "it does not give a whole date, as yyyy-MM-dd would");
}

void DateFields::derive_time_fields() {
  const auto derive_second_of_day = [&](std::int64_t seconds) {
    derive(hour, seconds / 3600);
    derive(minute, seconds / 60 % 60);
    derive(second, seconds % 60);
  };
  if (has(clock_hour)) derive(hour, take(clock_hour) % 24);
  if (has(clock_hour_of_half_day)) derive(hour_of_half_day, take(clock_hour_of_half_day) % 12);
  if (has(half_day, hour_of_half_day)) derive(hour, take(half_day) * 12 + take(hour_of_half_day));
  if (has(nano_of_day)) {
    derive_second_of_day((*this)[nano_of_day] / nanos_per_second);
    derive(nano_of_second, take(nano_of_day) % nanos_per_second);
  }
  if (has(milli_of_day)) {
    derive_second_of_day((*this)[milli_of_day] / 1000);
    derive(nano_of_second,
           take(milli_of_day) % 1000 * nanos_per_milli + value_or_zero(nano_of_second) % nanos_per_milli);
  }
  if (has(day_period, hour_of_half_day)) {
    const std::int64_t early = take(hour_of_half_day);
    const bool late = day_periods[(*this)[day_period]].holds((early + 12) * 60 + value_or_zero(minute));
    derive(hour, late ? early + 12 : early);
  }
}

std::int64_t DateFields::resolve_second_of_day() {
  derive_time_fields();
  if (!has(hour)) {
    if (has(hour_of_half_day) || has(minute) || has(second) || has(nano_of_second)) {
      throw Error(Code::data, "it does not give the hour of the day, as HH or hh with a would");
    }
    if (has(day_period)) return day_periods[take(day_period)].middle() * 60;
    return has(half_day) ? (take(half_day) * 12 + 6) * 3600 : 0;
  }
  if (has(second) && !has(minute)) throw Error(Code::data, "it gives seconds without minutes");
  if (has(nano_of_second) && !has(second)) throw Error(Code::data, "it gives a fraction without seconds");
  const std::int64_t seconds = take(hour) * 3600 + take(minute) * 60 + take(second);
  if (seconds > seconds_per_day || (seconds == seconds_per_day && value_or_zero(nano_of_second) > 0)) {
    throw Error(Code::data, "its time is past 24:00");
  }
  if (has(day_period) && !day_periods[take(day_period)].holds(seconds / 60)) throw disagreement(day_period);
  return seconds;
}

}  // namespace galley
