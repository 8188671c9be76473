#include <cmath>

#include "formats/sql_text.h"
#include "functions/bounds.h"
#include "functions/decimal.h"
#include "functions/sql_library.h"
#include "functions/sql_moments.h"
#include "functions/sql_signatures.h"

// Dates, timestamps and intervals from numbers and to them, and from one zone to another.
namespace galley {
namespace {

using enum SqlType::Id;
using Text = std::string_view;
using Int = std::int32_t;

constexpr int microsecond_digits = 6;

template <std::int64_t unit>
Resolver units_since_1970() {
  return one_of({with_bounds(
      signature({timestamp}, bigint, [](std::int64_t micros) { return floor_div(micros, unit); }), rising())});
}

Signature timestamp_from_units(std::int64_t unit) {
  const auto code = [unit](std::int64_t count) { return fitting_timestamp(Int128{count} * unit); };
  return with_bounds(signature({bigint}, timestamp, code, unit == 1 ? Effect::none : Effect::may_fail), rising());
}

Signature timestamp_from_decimal_seconds(int scale) {
  const SqlType type = SqlType::decimal(SqlType::max_precision, scale);
  const Int128 factor = power_of_ten(std::abs(scale - microsecond_digits));
  const auto code = [type, scale, factor](Int128 digits) {
    std::int64_t micros = 0;
    const bool is_finer = scale > microsecond_digits;
    if (is_finer ? digits % factor != 0 : __builtin_mul_overflow(digits, factor, &micros)) {
      throw Error(Code::data, "a TIMESTAMP cannot hold {} seconds", sql_text(box_int128(digits), type));
    }
    return is_finer ? fitting_timestamp(digits / factor) : micros;
  };
  return signature({type}, timestamp, code, Effect::may_fail);
}

std::optional<Signature> resolve_timestamp_seconds(SqlArguments arguments) {
  if (arguments.size() != 1) return std::nullopt;
  const SqlType type = arguments[0].type;
  if (type.is_integral() || type.is(null)) return timestamp_from_units(microseconds_per_second);
  if (type.is(decimal)) return timestamp_from_decimal_seconds(type.scale());
  if (!type.is_floating()) return std::nullopt;
  const auto code = [](double seconds) -> std::optional<std::int64_t> {
    if (!std::isfinite(seconds)) return std::nullopt;
    const double micros = seconds * microseconds_per_second;
    if (std::abs(micros) >= 0x1p63) throw Error(Code::data, "a TIMESTAMP cannot hold {} seconds", seconds);
    return static_cast<std::int64_t>(micros);
  };
  return with_bounds(signature({double_precision}, timestamp, code, Effect::may_fail), rising());
}

void add_counts(Registry& registry) {
  const auto same = [](Int days) { return days; };
  registry.add({{"unix_date"},
                "unix_date(date): the days since 1970-01-01.",
                {"unix_date(DATE '1970-02-01')", "31"},
                one_of({with_bounds(signature({date}, integer, same), rising())})});
  registry.add({{"date_from_unix_date"},
                "date_from_unix_date(days): the date so many days after 1970-01-01.",
                {"date_from_unix_date(31)", "1970-02-01"},
                one_of({with_bounds(signature({integer}, date, same), rising())})});
  registry.add({{"unix_seconds"},
                "unix_seconds(timestamp): the seconds since 1970, rounded down.",
                {"unix_seconds(TIMESTAMP '1970-01-01 00:01:00.5')", "60"},
                units_since_1970<microseconds_per_second>()});
  registry.add({{"unix_millis"},
                "unix_millis(timestamp): the milliseconds since 1970, rounded down.",
                {"unix_millis(TIMESTAMP '1970-01-01 00:01:00.5')", "60500"},
                units_since_1970<1000>()});
  registry.add({{"unix_micros"},
                "unix_micros(timestamp): the microseconds since 1970.",
                {"unix_micros(TIMESTAMP '1970-01-01 00:01:00.5')", "60500000"},
                units_since_1970<1>()});
  registry.add({{"timestamp_seconds"},
                "timestamp_seconds(seconds): the timestamp so many seconds after 1970 began.",
                {"timestamp_seconds(60.5)", "1970-01-01 00:01:00.5"},
                resolve_timestamp_seconds});
  registry.add({{"timestamp_millis"},
                "timestamp_millis(milliseconds): the timestamp so many milliseconds after 1970 began.",
                {"timestamp_millis(60500)", "1970-01-01 00:01:00.5"},
                refusing_fractions(one_of({timestamp_from_units(1000)}))});
  registry.add({{"timestamp_micros"},
                "timestamp_micros(microseconds): the timestamp so many microseconds after 1970 began.",
                {"timestamp_micros(60500000)", "1970-01-01 00:01:00.5"},
                refusing_fractions(one_of({timestamp_from_units(1)}))});
}

std::int32_t make_date(Int year, Int month, Int day) {
  if (year < -greatest_year || year > greatest_year || month < 1 || month > 12 || day < 1 ||
      day > days_in_month(year, month)) {
    throw Error(Code::data, "there is no date {}-{:02}-{:02}", year, month, day);
  }
  return fitting_date(days_of(year, month, day));
}

Int128 duration_of(Int128 days, Int hours, Int minutes, std::int64_t micros) {
  return days * microseconds_per_day + hours * microseconds_per_hour + minutes * microseconds_per_minute + micros;
}

/// Second 60 is the start of the next minute.
Signature make_timestamp(SqlType result) {
  const SqlType seconds = SqlType::decimal(16, microsecond_digits);
  const auto code = [seconds](Int year, Int month, Int day, Int hour, Int minute, std::int64_t micros, SqlZone& zone) {
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || micros < 0 || micros > microseconds_per_minute) {
      throw Error(Code::data, "there is no time {:02}:{:02}:{}", hour, minute, sql_text(Value(micros), seconds));
    }
    return zone.to_utc(duration_of(make_date(year, month, day), hour, minute, micros));
  };
  return signature({integer, integer, integer, integer, integer, seconds, string}, result, code, Effect::may_fail);
}

void add_constructors(Registry& registry) {
  registry.add({{"make_date"},
                "make_date(year, month, day): that date.",
                {"make_date(2024, 2, 29)", "2024-02-29"},
                one_of({signature(
                    {integer, integer, integer}, date,
                    [](Int year, Int month, Int day) { return make_date(year, month, day); }, Effect::may_fail)})});
  registry.add(
      {{"make_timestamp", "make_timestamp_ltz"},
       "make_timestamp(year, month, day, hour, minute, second[, zone]): the instant of that time in UTC, or in "
       "the zone.",
       {"make_timestamp(2024, 5, 1, 13, 45, 30.5, 'CET')", "2024-05-01 11:45:30.5"},
       one_of(with_defaults({make_timestamp(timestamp)}, {Value(session_zone)}))});
  registry.add({{"make_timestamp_ntz"},
                "make_timestamp_ntz(year, month, day, hour, minute, second): that time, without a zone.",
                {"make_timestamp_ntz(2024, 5, 1, 13, 45, 30)", "2024-05-01 13:45:30"},
                one_of({with_last_arguments(make_timestamp(timestamp_ntz), {Value(session_zone)})})});
  const auto days_and_time = [](Int days, Int hours, Int minutes, std::int64_t micros) {
    return fitting<std::int64_t>(day_time_interval, duration_of(days, hours, minutes, micros), "microseconds");
  };
  registry.add({{"make_dt_interval"},
                "make_dt_interval([days[, hours[, minutes[, seconds]]]]): an interval of their sum.",
                {"make_dt_interval(1, 12, 30)", "INTERVAL '1 12:30:00' DAY TO SECOND"},
                one_of(with_defaults({signature({integer, integer, integer, SqlType::decimal(18, microsecond_digits)},
                                                day_time_interval, days_and_time, Effect::may_fail)},
                                     {Value(0), Value(0), Value(0), Value(std::int64_t{0})}))});
  const auto years_and_months = [](Int years, Int months) {
    return fitting<Int>(year_month_interval, std::int64_t{years} * 12 + months, "months");
  };
  registry.add(
      {{"make_ym_interval"},
       "make_ym_interval([years[, months]]): an interval of their sum.",
       {"make_ym_interval(1, 14)", "INTERVAL '2-2' YEAR TO MONTH"},
       one_of(with_defaults({signature({integer, integer}, year_month_interval, years_and_months, Effect::may_fail)},
                            {Value(0), Value(0)}))});
}

void add_zones(Registry& registry) {
  const auto from_utc = [](std::int64_t micros, SqlZone& zone) { return zone.from_utc(micros); };
  registry.add(
      {{"from_utc_timestamp"},
       "from_utc_timestamp(timestamp, zone): what the zone's clocks show when those of UTC show the timestamp.",
       {"from_utc_timestamp('2024-05-01 12:00:00', 'Asia/Tokyo')", "2024-05-01 21:00:00"},
       one_of({signature({timestamp, string}, timestamp, from_utc, Effect::may_fail)})});
  const auto to_utc = [](std::int64_t micros, SqlZone& zone) { return zone.to_utc(micros); };
  registry.add({{"to_utc_timestamp"},
                "to_utc_timestamp(timestamp, zone): what the clocks of UTC show when the zone's show the timestamp.",
                {"to_utc_timestamp('2024-05-01 12:00:00', 'Asia/Tokyo')", "2024-05-01 03:00:00"},
                one_of({signature({timestamp, string}, timestamp, to_utc, Effect::may_fail)})});
  const auto from_session = [](SqlZone& target, std::int64_t micros) { return target.from_utc(micros); };
  const auto between = [](SqlZone& source, SqlZone& target, std::int64_t micros) {
    return target.from_utc(source.to_utc(micros));
  };
  registry.add({{"convert_timezone"},
                "convert_timezone([source, ]target, timestamp): what the target zone's clocks show when those of the "
                "source, or of UTC, show the timestamp.",
                {"convert_timezone('Europe/Paris', 'Asia/Tokyo', '2024-05-01 12:00:00')", "2024-05-01 19:00:00"},
                one_of({signature({string, timestamp_ntz}, timestamp_ntz, from_session, Effect::may_fail),
                        signature({string, string, timestamp_ntz}, timestamp_ntz, between, Effect::may_fail)})});
  registry.add({{"current_timezone"},
                "current_timezone(): the session's time zone, which is always UTC.",
                {"current_timezone()", "UTC"},
                one_of({signature({}, string, [] { return session_zone; })})});
}

}  // namespace

void add_sql_date_conversions(Registry& registry) {
  add_counts(registry);
  add_constructors(registry);
  add_zones(registry);
}

}  // namespace galley
