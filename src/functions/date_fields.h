#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/calendar.h"

// The numbers that a date pattern can name. Weeks are those of the United States: they begin on Sunday, and the first
// of a year or a month is the one that holds its first day.
namespace galley {

enum class DateField : std::uint8_t {
  era,  ///< 0 before Christ, else 1.
  year,
  year_of_era,
  week_based_year,
  quarter,
  month,
  week_of_year,
  week_of_month,
  day_of_year,
  day_of_month,
  modified_julian_day,
  weekday,
  weekday_from_sunday,
  weekday_from_first_of_month,
  // Those of the time of day follow.
  half_day,
  day_period,  ///< Midnight, noon, morning, afternoon, evening or night, from 0.
  hour,
  clock_hour,  ///< 24 for 0.
  hour_of_half_day,
  clock_hour_of_half_day,  ///< 12 for 0.
  minute,
  second,
  nano_of_second,
  milli_of_day,
  nano_of_day,
};

inline constexpr std::size_t date_field_count = std::to_underlying(DateField::nano_of_day) + 1;

/// `date` is that of `time`, so that many fields need to work it out only once.
std::int64_t value_of(DateField field, LocalTime time, Date date);

/// The fields that a text gives.
class DateFields {
 public:
  /// False if the field already has another value.
  bool set(DateField field, std::int64_t value) {
    if (has(field)) return (*this)[field] == value;
    given_ |= bit(field);
    values_[std::to_underlying(field)] = value;
    return true;
  }

  /// The time that they describe. It is an error if they are too few, out of range or at odds. They are used up.
  LocalTime resolve();

  /// As Spark has it: what is missing is as at the start of 1970, and nothing is moved into its range.
  std::optional<LocalTime> resolve_with_defaults() const;

 private:
  static constexpr std::uint32_t bit(DateField field) { return std::uint32_t{1} << std::to_underlying(field); }

  bool has(std::same_as<DateField> auto... fields) const { return ((given_ & bit(fields)) && ...); }
  std::int64_t operator[](DateField field) const { return values_[std::to_underlying(field)]; }
  std::int64_t value_or_zero(DateField field) const { return has(field) ? (*this)[field] : 0; }
  /// Its value, which is then no longer checked against the result.
  std::int64_t take(DateField field);
  /// Sets a field from what others say.
  void derive(DateField field, std::int64_t value);

  void check_ranges() const;
  std::int64_t resolve_days();
  void derive_time_fields();
  std::int64_t resolve_second_of_day();

  std::uint32_t given_ = 0;
  std::array<std::int64_t, date_field_count> values_{};
};

}  // namespace galley
