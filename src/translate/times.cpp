#include "translate/times.h"

#include <algorithm>

#include "base/error.h"
#include "base/number_text.h"

namespace galley::translate {
namespace {

using Form = sql::Expr::Form;

LocalTime time_at(std::int64_t micros, std::int64_t more_nanos = 0) {
  return {floor_div(micros, micros_per_second),
          static_cast<std::int32_t>(floor_mod(micros, micros_per_second) * 1000 + more_nanos)};
}

Value typed_literal(const Type& type, std::string text) {
  sql::Expr expr{.form = Form::typed, .text = std::move(text)};
  expr.type = spark_name(type);
  return Value(std::move(expr), type).never_null();
}

}  // namespace

LocalTime time_after(std::int64_t seconds, std::int64_t nanos) {
  return {seconds + floor_div(nanos, nanos_per_second), static_cast<std::int32_t>(floor_mod(nanos, nanos_per_second))};
}

std::optional<LocalTime> constant_time(const Value& value) {
  if (!value.type.is_time()) return std::nullopt;
  if (const auto whole = value.whole())
    return value.type.is(Kind::date) ? LocalTime{*whole * seconds_per_day} : time_at(*whole);
  if (value.expr.form != Form::typed || value.expr.text.size() <= length_with_micros) return std::nullopt;
  return time_at(static_cast<std::int64_t>(value.range.low), *parse_long(value.expr.text.substr(length_with_micros)));
}

Value timestamp_literal(LocalTime time) {
  const long double micros = static_cast<long double>(time.seconds) * micros_per_second + floor_div(time.nanos, 1000);
  if (!range_of(Kind::timestamp).contains(micros)) return null_of(Kind::timestamp);
  const bool is_too_fine = time.nanos % 1000 != 0;
  std::string text = timestamp_text(time);
  if (time.nanos != 0 && !is_too_fine) text.erase(text.find_last_not_of('0') + 1);
  return typed_literal(Kind::timestamp, std::move(text)).within(micros, micros + is_too_fine);
}

Value date_literal(std::int64_t days) {
  if (!range_of(Kind::date).contains(days)) return null_of(Kind::date);
  return typed_literal(Kind::date, date_text(days)).within(days, days);
}

Value time_literal(const Type& type, LocalTime time) {
  return type.is(Kind::date) ? date_literal(time.days()) : timestamp_literal(time);
}

Value null_outside_range(Context& context, Value time, Range bounds) {
  const Type type = time.type;
  const Range valid = range_of(type);
  if (bounds.is_within(valid)) return std::move(time).within(bounds.low, bounds.high);
  if (bounds.high < valid.low || bounds.low > valid.high) return null_of(type);
  const int first_year = type.is(Kind::date) ? 1 : 1400;
  time.range = valid;
  Value guarded = evaluating_once(context, values_of(std::move(time)), [&](std::vector<Value>& only) {
    if (bounds.low >= valid.low) return spark(type, "CASE WHEN year($1) <= 9999 THEN $1 END", only[0]);
    if (bounds.high <= valid.high) return spark(type, "CASE WHEN year($1) >= $2 THEN $1 END", only[0], first_year);
    return spark(type, "CASE WHEN year($1) BETWEEN $2 AND 9999 THEN $1 END", only[0], first_year);
  });
  return std::move(guarded).within(std::max(bounds.low, valid.low), std::min(bounds.high, valid.high));
}

std::string date_text(std::int64_t days) {
  const Date date = date_of(days);
  return formatted("{:04}-{:02}-{:02}", date.year, date.month, date.day);
}

std::string timestamp_text(LocalTime time) {
  const std::string text =
      formatted("{} {:02}:{:02}:{:02}", date_text(time.days()), time.hour(), time.minute(), time.second());
  return time.nanos == 0 ? text : formatted("{}.{:09}", text, time.nanos);
}

std::string_view local_zone(const Context& context) {
  const std::string_view zone = context.options.timezone;
  return zone == "UTC" || zone == "Etc/UTC" || zone == "GMT" ? std::string_view() : zone;
}

std::string_view unix_zone(const Context& context) {
  return context.options.local_unix_time ? local_zone(context) : std::string_view();
}

}  // namespace galley::translate
