#pragma once

#include <cstdint>

#include "base/calendar.h"

// SQL's timestamps are microseconds since 1970, and its dates are days.
namespace galley {

inline constexpr std::int64_t micros_per_second = 1'000'000;
inline constexpr std::int64_t micros_per_minute = 60 * micros_per_second;
inline constexpr std::int64_t micros_per_hour = 60 * micros_per_minute;
inline constexpr std::int64_t micros_per_day = 24 * micros_per_hour;

}  // namespace galley
