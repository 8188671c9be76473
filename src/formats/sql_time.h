#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/calendar.h"
#include "data/sql_type.h"

// The units of SQL's times, and the texts of its intervals.
namespace galley {

inline constexpr std::int64_t microseconds_per_second = 1'000'000;
inline constexpr std::int64_t microseconds_per_day = seconds_per_day * microseconds_per_second;

/// In the cells of an interval that has the unit: months or microseconds.
constexpr std::int64_t length_of(SqlType::Unit unit) {
  constexpr std::array<std::int64_t, 6> lengths{12,
                                                1,
                                                microseconds_per_day,
                                                3600 * microseconds_per_second,
                                                60 * microseconds_per_second,
                                                microseconds_per_second};
  return lengths[std::to_underlying(unit)];
}

/// `INTERVAL '1 02:03' DAY TO MINUTE`.
void append_interval(std::string& out, std::int64_t cell, SqlType type);

/// That form, or only what it has in quotes. The fields are exactly those of the type.
std::optional<std::int64_t> parse_interval(std::string_view text, SqlType type);

inline bool is_time(SqlType type) { return type.is(SqlType::Id::date) || type.is_timestamp(); }

}  // namespace galley
