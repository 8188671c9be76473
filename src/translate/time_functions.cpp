#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/conversions.h"
#include "translate/intervals.h"
#include "translate/nanoseconds.h"
#include "translate/operators.h"
#include "translate/time_formats.h"
#include "translate/time_parsing.h"
#include "translate/time_units.h"
#include "translate/times.h"

// Impala's functions of dates and times, but for those that take a pattern or count from 1970.
namespace galley::translate {
namespace {

using Use = Function::Use;

/// For a form that is NULL only if an argument is, and to which no nanoseconds matter.
Value of_times(Call& call, Template form) {
  for (Value& arg : call.args) arg = without_nanoseconds(arg);
  return null_with_arguments(call, call.spark(form));
}

Value clock_field(Call& call, Template form, int greatest) {
  if (call[0].type.is_text()) call.args[0] = parse_time_of_day(call.context, call[0]);
  return call[0].is_null ? null_of(call.result) : of_times(call, form).within(0, greatest);
}

Value to_date(Call& call) {
  if (const auto time = constant_time(call[0])) return literal(date_text(time->days()));
  return of_times(call, "date_format($1, 'yyyy-MM-dd')").ascii();
}

Value last_day(Call& call) {
  return spark_cast(spark(Kind::date, "last_day($1)", without_nanoseconds(call[0])), call.result)
      .never_null(!call[0].may_be_null);
}

/// Monday is 1.
std::int64_t weekday_named(const Call& call, const Value& name) {
  const std::span<const std::string_view> days = names_of(TimePart::day_name);
  const auto found = std::ranges::find_if(days, [&](std::string_view day) {
    return name.text && (equal_ignoring_case(*name.text, day) || equal_ignoring_case(*name.text, day.substr(0, 3)));
  });
  if (found == days.end())
    call.context.reject(formatted("{} is no day of the week", name.text ? shown(*name.text) : "NULL"));
  return found - days.begin() + 1;
}

Value next_day(Call& call) {
  const Value& time = call[0];
  if (call[1].text || call[1].is_null) {
    const std::int64_t weekday = weekday_named(call, call[1]);
    if (const auto start = constant_time(time))
      return add_interval(call.context, time, literal(7 - floor_mod(weekday_of(start->days()) - weekday, 7)), "DAY",
                          false);
  } else {
    call.warn("what is no day of the week is an error in Impala, and may be NULL or be read by two letters in Spark");
  }
  if (time.is_null) return null_of(call.result);
  const bool never_null = !time.may_be_null && call[1].text;
  if (time.type.is(Kind::date)) {
    return null_outside_range(call.context, call.spark("next_day($1, $2)").never_null(never_null),
                              {time.range.low + 1, time.range.high + 7});
  }
  const Value days = spark(Kind::integer, "datediff(next_day($1, $2), $1)", without_nanoseconds(time), call[1])
                         .within(1, 7)
                         .never_null(never_null);
  return add_interval(call.context, time, days, "DAY", false);
}

Value months_between(Call& call) {
  constexpr int most = 12 * 9999;
  for (Value& arg : call.args) arg = cast(call.context, std::move(arg), Kind::date);
  const Template form = call.result.is_integer() ? Template("CAST(months_between($1, $2, false) AS INT)")
                                                 : Template("months_between($1, $2, false)");
  return of_times(call, form).within(-most, most).never_nan();
}

Value compare_times(Call& call) {
  compare_without_nanoseconds("=", call.args);
  return call.spark("CASE WHEN $1 < $2 THEN -1 WHEN $1 = $2 THEN 0 WHEN $1 > $2 THEN 1 END")
      .within(-1, 1)
      .never_null(!call[0].may_be_null && !call[1].may_be_null);
}

/// Its proof saves the guards of what is added to it.
Value present(Value time) {
  const long double day = time.type.is(Kind::date) ? 1 : micros_per_day;
  return std::move(time).within(days_of(2000, 1, 1) * day, days_of(3000, 1, 1) * day).never_null();
}

Value now(Call& call) {
  const std::string_view zone = local_zone(call.context);
  return present(zone.empty() ? spark(Kind::timestamp, "current_timestamp()")
                              : spark(Kind::timestamp, "from_utc_timestamp(current_timestamp(), $1)", zone));
}

Value current_date(Call& call) {
  return present(local_zone(call.context).empty() ? call.spark("current_date()") : spark_cast(now(call), Kind::date));
}

Value time_of_day(Call& call) {
  if (!local_zone(call.context).empty())
    call.refuse("Spark cannot print the abbreviation of another zone than its own",
                "format now() with from_timestamp()");
  return call.spark("date_format(current_timestamp(), 'EEE MMM dd HH:mm:ss yyyy') || ' UTC'").ascii().never_null();
}

constexpr std::string_view calendar_field = "(TIMESTAMP) -> INT; (DATE) -> INT";
constexpr std::string_view clock_part = "(TIMESTAMP) -> INT; (STRING) -> INT";
constexpr std::string_view calendar_name = "(TIMESTAMP) -> STRING; (DATE) -> STRING";
constexpr std::string_view time_and_text = "(TIMESTAMP, STRING) -> TIMESTAMP; (DATE, STRING) -> DATE";
constexpr std::string_view difference = "(TIMESTAMP, TIMESTAMP) -> INT; (DATE, DATE) -> INT";
constexpr std::string_view calendar_move = "(TIMESTAMP, BIGINT) -> TIMESTAMP; (DATE, BIGINT) -> DATE";
constexpr std::string_view clock_move = "(TIMESTAMP, BIGINT) -> TIMESTAMP";

constexpr Function time_family[] = {
    {"trunc", time_and_text, truncate_time,
     "`date_trunc` or `trunc` with Spark's name for the unit, and arithmetic for W and WW.", Use::scalar},
    {"date_trunc", "(STRING, TIMESTAMP) -> TIMESTAMP; (STRING, DATE) -> DATE", truncate_time,
     "`date_trunc`, `trunc` for a DATE, and `make_date` for decades and longer.", Use::scalar},
    {"extract", "(TIMESTAMP, STRING) -> BIGINT; (DATE, STRING) -> BIGINT", extract_field,
     "The function of the field, such as `year`.", Use::scalar},
    {"date_part", "(STRING, TIMESTAMP) -> BIGINT; (STRING, DATE) -> BIGINT", extract_field, "As `extract`.",
     Use::scalar},
    {"year", calendar_field, [](Call& call) { return of_times(call, "year($1)").within(1, 9999); }, "The same."},
    {"quarter", calendar_field, [](Call& call) { return of_times(call, "quarter($1)").within(1, 4); }, "The same."},
    {"month", calendar_field, [](Call& call) { return of_times(call, "month($1)").within(1, 12); }, "The same."},
    {"day dayofmonth", calendar_field, [](Call& call) { return of_times(call, "day($1)").within(1, 31); }, "`day`."},
    {"dayofweek", calendar_field, [](Call& call) { return of_times(call, "dayofweek($1)").within(1, 7); }, "The same."},
    {"dayofyear", calendar_field, [](Call& call) { return of_times(call, "dayofyear($1)").within(1, 366); },
     "The same."},
    {"week weekofyear", calendar_field, [](Call& call) { return of_times(call, "weekofyear($1)").within(1, 53); },
     "`weekofyear`."},
    {"hour", clock_part, [](Call& call) { return clock_field(call, "hour($1)", 23); }, "The same."},
    {"minute", clock_part, [](Call& call) { return clock_field(call, "minute($1)", 59); }, "The same."},
    {"second", clock_part, [](Call& call) { return clock_field(call, "second($1)", 59); }, "The same."},
    {"millisecond", clock_part,
     [](Call& call) { return clock_field(call, "CAST(date_format($1, 'SSS') AS INT)", 999); },
     "`date_format`, cast to INT."},
    {"dayname", calendar_name, [](Call& call) { return of_times(call, "date_format($1, 'EEEE')").ascii(); },
     "`date_format`."},
    {"monthname", calendar_name, [](Call& call) { return of_times(call, "date_format($1, 'MMMM')").ascii(); },
     "`date_format`."},
    {"to_date", "(TIMESTAMP) -> STRING", to_date, "`date_format`, as the result is a STRING."},
    {"next_day", time_and_text, next_day, "The same for a DATE. A TIMESTAMP is moved by as many days.", Use::scalar},
    {"last_day", "(TIMESTAMP) -> TIMESTAMP; (DATE) -> DATE", last_day, "The same, cast to the argument's type."},
    {"years_add years_sub weeks_add weeks_sub", calendar_move, add_units, "An INTERVAL, and NULL out of range."},
    {"months_add add_months months_sub", calendar_move, add_units,
     "An INTERVAL, with a CASE for the last day of a month, and NULL out of range."},
    {"days_add date_add adddate days_sub date_sub subdate", calendar_move, add_units,
     "An INTERVAL, and NULL out of range."},
    {"hours_add hours_sub minutes_add minutes_sub seconds_add seconds_sub milliseconds_add milliseconds_sub "
     "microseconds_add microseconds_sub",
     clock_move, add_units, "An INTERVAL, and NULL out of range."},
    {"nanoseconds_add nanoseconds_sub", clock_move, add_units,
     "Exact where the time is then printed, compared or cut. A result that may have nanoseconds is refused."},
    {"datediff", difference,
     [](Call& call) { return of_times(call, "datediff($1, $2)").within(-3'652'058, 3'652'058); }, "The same."},
    {"months_between", "(TIMESTAMP, TIMESTAMP) -> DOUBLE; (DATE, DATE) -> DOUBLE", months_between,
     "The same of the two dates, without rounding."},
    {"int_months_between", difference, months_between, "`months_between`, cast to INT."},
    {"timestamp_cmp", "(TIMESTAMP, TIMESTAMP) -> INT", compare_times, "A CASE."},
    {"date_cmp", "(DATE, DATE) -> INT", compare_times, "A CASE."},
    {"now current_timestamp", "() -> TIMESTAMP", now, "`current_timestamp`, moved to the TIMEZONE if one is set."},
    {"current_date", "() -> DATE", current_date, "The same, in the TIMEZONE if one is set."},
    {"utc_timestamp", "() -> TIMESTAMP", [](Call& call) { return present(call.spark("current_timestamp()")); },
     "`current_timestamp`."},
    {"timeofday", "() -> STRING", time_of_day, "`date_format`. Refused if the TIMEZONE is not UTC."},
};

}  // namespace

std::span<const Function> time_functions() { return time_family; }

}  // namespace galley::translate
