#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/calendar.h"
#include "translate/forms.h"

// What the rewrites of TIMESTAMP and DATE share.
namespace galley::translate {

inline constexpr std::int64_t micros_per_second = 1'000'000;
inline constexpr std::int64_t micros_per_day = seconds_per_day * micros_per_second;
inline constexpr std::int64_t nanos_per_second = 1'000'000'000;
inline constexpr std::size_t length_with_micros = std::string_view("2000-01-01 00:00:00.000000").size();

/// `nanos` may be negative, or more than a second.
LocalTime time_after(std::int64_t seconds, std::int64_t nanos);

/// Of a constant TIMESTAMP or DATE other than NULL.
std::optional<LocalTime> constant_time(const Value& value);

// Each is NULL outside Impala's range.
Value timestamp_literal(LocalTime time);
Value date_literal(std::int64_t days);
/// A TIMESTAMP or a DATE.
Value time_literal(const Type& type, LocalTime time);

/// A computed TIMESTAMP or DATE, but NULL outside Impala's range. `bounds` are what is proved about it, in the units of
/// `Range`. Its own `range` is ignored, as that of a new `Value` is Impala's.
Value null_outside_range(Context& context, Value time, Range bounds = {});

/// `2020-01-31`.
std::string date_text(std::int64_t days);
/// As Impala prints it: with no fraction, or with nine digits.
std::string timestamp_text(LocalTime time);

// Each is empty for UTC.
/// The zone of `now()`.
std::string_view local_zone(const Context& context);
/// The zone whose clocks a TIMESTAMP shows, when it is converted from or to seconds since 1970.
std::string_view unix_zone(const Context& context);

}  // namespace galley::translate
