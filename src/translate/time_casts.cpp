#include <algorithm>
#include <cmath>

#include "base/number_text.h"
#include "translate/conversions.h"
#include "translate/nanoseconds.h"
#include "translate/numbers.h"
#include "translate/time_parsing.h"
#include "translate/times.h"

// Casts from and to TIMESTAMP and DATE. As a number, a TIMESTAMP is the seconds since 1970.
namespace galley::translate {
namespace {

constexpr std::int64_t first_second = days_of(1400, 1, 1) * seconds_per_day;
constexpr std::int64_t end_second = days_of(10000, 1, 1) * seconds_per_day;

Value time_as_text(Context& context, const Value& value) {
  if (value.type.is(Kind::date)) {
    if (const auto days = value.whole()) return literal(date_text(*days));
    return spark_cast(value, Kind::string).ascii().never_null(!value.may_be_null);
  }
  if (!constant_time(value)) context.remark("nine digits of a second, or none");
  return text_of_timestamp(value);
}

Value date_of_timestamp(const Value& timestamp) {
  if (const auto time = constant_time(timestamp)) return date_literal(time->days());
  const auto day = [](long double micros) { return std::floor(micros / micros_per_day); };
  return spark_cast(without_nanoseconds(timestamp), Kind::date)
      .within(day(timestamp.range.low), day(timestamp.range.high))
      .never_null(!timestamp.may_be_null);
}

Value timestamp_of_date(Context& context, const Value& date) {
  const long double first_day = days_of(1400, 1, 1);
  if (date.whole() && date.range.low < first_day) context.reject("a DATE before 1400 cannot become a TIMESTAMP");
  if (const auto time = constant_time(date)) return timestamp_literal(*time);
  if (date.range.low < first_day)
    context.warn("CAST", "a DATE before 1400 becomes a TIMESTAMP in Spark, and is an error in Impala");
  return spark_cast(date, Kind::timestamp)
      .within(std::max(date.range.low, first_day) * micros_per_day,
              std::max(date.range.high, first_day) * micros_per_day)
      .never_null(!date.may_be_null);
}

/// A BIGINT, or with `has_fraction` a DOUBLE.
Value seconds_of(Context& context, const Value& timestamp, bool has_fraction) {
  const std::string_view zone = unix_zone(context);
  if (const auto time = constant_time(timestamp); time && zone.empty()) {
    return has_fraction ? real_literal(static_cast<double>(time->seconds) + time->nanos * 1e-9, Kind::float64)
                        : whole_literal(time->seconds, Kind::bigint);
  }
  Value utc = without_nanoseconds(timestamp);
  if (!zone.empty()) {
    context.warn("CAST", "for a time that daylight saving skips, the seconds since 1970 differ by up to an hour");
    utc = spark(Kind::timestamp, "to_utc_timestamp($1, $2)", utc, zone);
  }
  const long double margin = zone.empty() ? 1 : seconds_per_day;
  Value seconds = has_fraction ? spark_cast(utc, Kind::float64) : spark(Kind::bigint, "unix_seconds($1)", utc);
  if (has_fraction && is_fine_time(timestamp.expr))
    seconds = spark(Kind::float64, "unix_seconds($1) + $2 * 1E-9D", utc, fraction_digits_of(timestamp, 9));
  return std::move(seconds)
      .within(std::floor(timestamp.range.low / micros_per_second) - margin,
              std::floor(timestamp.range.high / micros_per_second) + margin)
      .never_null(!timestamp.may_be_null)
      .never_nan();
}

/// Of a number that is not far outside the range. A DOUBLE is cut to nanoseconds, and a DECIMAL is rounded.
std::optional<LocalTime> constant_seconds(const Context& context, const Value& number) {
  if (const auto seconds = number.whole()) return LocalTime{*seconds};
  if (const auto digits = constant_digits(number)) {
    const std::string text = digits->with_scale(9, context.options.decimal_v2).text();
    const std::size_t point = text.find('.');
    const std::int64_t nanos = *parse_long(text.substr(point + 1));
    return time_after(*parse_long(text.substr(0, point)), text.starts_with('-') ? -nanos : nanos);
  }
  const std::optional<double> real = number.type.is_floating() ? constant_real(number) : std::nullopt;
  if (!real || std::isnan(*real)) return std::nullopt;
  const double seconds = std::trunc(*real);
  return time_after(static_cast<std::int64_t>(seconds), static_cast<std::int64_t>((*real - seconds) / 1e-9));
}

bool is_finer_than_micros(const Type& number) { return number.is_floating() || number.scale > 6; }

/// The number as a DOUBLE, an integer, or a DECIMAL that is rounded as in Impala and may be NULL far out of range.
Value as_seconds(const Context& context, const Value& number) {
  if (number.type.is(Kind::boolean)) return spark_cast(number, Kind::integer);
  if (number.type.is_floating()) return spark_cast(number, Kind::float64);
  if (!is_finer_than_micros(number.type)) return number;
  return cast_or_null(context, number, Type::decimal(21, 9));
}

/// For seconds in the range. Impala divides the fraction of a DOUBLE by 1E-9, which makes 0.499999999 of 0.5.
Value utc_timestamp_of(Context& context, Value seconds) {
  if (seconds.type.scale > 6)
    return spark(Kind::timestamp, "timestamp_micros(CAST(floor($1 * 1000000) AS BIGINT))", seconds);
  if (!seconds.type.is_floating()) return spark(Kind::timestamp, "timestamp_seconds($1)", seconds);
  return evaluating_once(context, values_of(std::move(seconds)), [](std::vector<Value>& only) {
    return spark(Kind::timestamp,
                 "timestamp_micros(CAST($1 AS BIGINT) * 1000000 + floor(CAST($1 % 1 / 1E-9D AS BIGINT) / 1000))",
                 only[0]);
  });
}

Value timestamp_of_number(Context& context, const Value& number) {
  const std::string_view zone = unix_zone(context);
  const std::int64_t margin = zone.empty() ? 0 : seconds_per_day;
  const std::int64_t first = first_second - margin;
  const std::int64_t end = end_second + margin;
  if (number.range.high < first - 1 || number.range.low > end) return null_of(Kind::timestamp);
  const std::optional<LocalTime> time = constant_seconds(context, number);
  if (time && zone.empty()) return timestamp_literal(*time);

  if (!time && is_finer_than_micros(number.type))
    context.warn("CAST", "a number that becomes a TIMESTAMP loses any digits beyond microseconds");
  Value seconds = as_seconds(context, number);
  const bool is_inside = !number.may_be_nan && number.range.low >= first && number.range.high <= end - 1;
  if (!is_inside) seconds = spark(seconds.type, "CASE WHEN $1 >= $2 AND $1 < $3 THEN $1 END", seconds, first, end);
  Value utc = utc_timestamp_of(context, std::move(seconds)).never_null(is_inside && !number.may_be_null);
  const Range bounds{
      std::max<long double>(std::floor(number.range.low) - margin, first - margin) * micros_per_second,
      std::min<long double>(std::ceil(number.range.high) + 1 + margin, end + margin) * micros_per_second - 1};
  if (zone.empty()) return std::move(utc).within(bounds.low, bounds.high);
  Value local = null_outside_range(context, spark(Kind::timestamp, "from_utc_timestamp($1, $2)", utc, zone), bounds);
  return with_nanoseconds(std::move(local), literal(time ? time->nanos % 1000 : 0));
}

}  // namespace

Value cast_time(Context& context, const Value& value, const Type& type) {
  if (type.is_text()) return time_as_text(context, value);
  if (type.is(Kind::date)) return value.type.is_text() ? parse_date(context, value) : date_of_timestamp(value);
  if (!type.is(Kind::timestamp)) return cast(context, seconds_of(context, value, type.is_floating()), type);
  if (value.type.is_text()) return parse_timestamp(context, value);
  return value.type.is(Kind::date) ? timestamp_of_date(context, value) : timestamp_of_number(context, value);
}

}  // namespace galley::translate
