#pragma once

#include <cstdint>
#include <string_view>

#include "formats/sql_time.h"
#include "functions/zone.h"

// What SQL's date functions share. A date is days since 1970, and a timestamp microseconds.
namespace galley {

inline constexpr std::string_view session_zone = "UTC";

inline constexpr std::int64_t microseconds_per_minute = length_of(SqlType::Unit::minute);
inline constexpr std::int64_t microseconds_per_hour = length_of(SqlType::Unit::hour);

[[noreturn]] void fail_out_of_range(SqlType type, Int128 amount, std::string_view unit);

/// An amount of some unit as the cell of a type. It is an error if it does not fit.
template <class Cell>
Cell fitting(SqlType::Id type, Int128 amount, std::string_view unit) {
  if (static_cast<Cell>(amount) != amount) [[unlikely]] {
    fail_out_of_range(type, amount, unit);
  }
  return static_cast<Cell>(amount);
}

inline std::int32_t fitting_date(std::int64_t days) {
  return fitting<std::int32_t>(SqlType::Id::date, days, "days from 1970");
}
inline std::int64_t fitting_timestamp(Int128 micros) {
  return fitting<std::int64_t>(SqlType::Id::timestamp, micros, "microseconds from 1970");
}

inline std::int32_t day_of_timestamp(std::int64_t micros) {
  return static_cast<std::int32_t>(floor_div(micros, microseconds_per_day));
}

/// A region or an offset, in any spelling that a timestamp's text may have. An unknown one is an error.
class SqlZone : public Prepared {
 public:
  explicit SqlZone(std::string_view name);

  /// What its clocks show at an instant.
  std::int64_t from_utc(std::int64_t micros);
  /// When its clocks first show a time. One that they skip is read as if they had not yet been moved.
  std::int64_t to_utc(Int128 micros);

 private:
  Zone zone_;
  /// Seconds, for the spellings of an offset that `Zone` takes for GMT.
  std::int64_t offset_ = 0;
};

}  // namespace galley
