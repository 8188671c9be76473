#include "translate/time_units.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/nanoseconds.h"
#include "translate/times.h"

namespace galley::translate {
namespace {

struct Period {
  // Its names for each of the two functions, with blanks between.
  std::string_view in_trunc;
  std::string_view in_date_trunc;
  /// Without it, the form for a DATE serves.
  Template of_timestamp;
  /// A part of a day has none.
  Template of_date;
  /// The type whose first day is not the start of such a period, so that the start may be out of range.
  Kind straddles = Kind::null;
};

constexpr Period periods[] = {
    {"", "millennium", nullptr, "make_date(year($1) - (year($1) - 1) % 1000, 1, 1)", Kind::timestamp},
    {"", "century", nullptr, "make_date(year($1) - (year($1) - 1) % 100, 1, 1)", Kind::timestamp},
    {"", "decade", nullptr, "make_date(year($1) - year($1) % 10, 1, 1)", Kind::date},
    {"syyyy yyyy year syear yyy yy y", "year", "date_trunc('YEAR', $1)", "trunc($1, 'YEAR')"},
    {"q", "", "date_trunc('QUARTER', $1)", "trunc($1, 'QUARTER')"},
    {"month mon mm rm", "month", "date_trunc('MONTH', $1)", "trunc($1, 'MONTH')"},
    {"ww", "", nullptr, "date_sub($1, (dayofyear($1) - 1) % 7)"},
    {"w", "", nullptr, "date_sub($1, (day($1) - 1) % 7)"},
    {"day dy d", "week", "date_trunc('WEEK', $1)", "trunc($1, 'WEEK')", Kind::timestamp},
    {"ddd dd j", "day", "date_trunc('DAY', $1)", "$1"},
    {"hh hh12 hh24", "hour", "date_trunc('HOUR', $1)", nullptr},
    {"mi", "minute", "date_trunc('MINUTE', $1)", nullptr},
    {"", "second", "date_trunc('SECOND', $1)", nullptr},
    {"", "milliseconds", "date_trunc('MILLISECOND', $1)", nullptr},
    {"", "microseconds", "$1", nullptr},
};

constexpr std::string_view date_fields[] = {"year", "quarter", "month", "day"};
constexpr std::string_view time_fields[] = {"hour", "minute", "second", "millisecond", "epoch"};

/// What a call gives for a unit that has one of the names.
struct UnitChoice {
  std::string_view names;
  std::function<Value()> result;
};

Value choose_by_constant(const Call& call, const Value& unit, const Value& time, std::span<const UnitChoice> choices) {
  for (const UnitChoice& choice : choices) {
    for (const auto name : std::views::split(choice.names, ' ')) {
      if (unit.is_null || !equal_ignoring_case(std::string_view(name), *unit.text)) continue;
      return time.is_null ? null_of(call.result) : choice.result();
    }
  }
  call.context.reject(formatted("{}() has no unit {} for a {}", call.name, unit.is_null ? "NULL" : shown(*unit.text),
                                name_of(time.type)));
}

Value choose_unit(const Call& call, const Value& unit, const Value& time, std::span<const UnitChoice> choices) {
  if (unit.text || unit.is_null) return choose_by_constant(call, unit, time, choices);
  if (time.is_null) return null_of(call.result);
  std::vector<Operand> branches;
  for (const UnitChoice& choice : choices) {
    std::vector<Operand> test{spark(Kind::string, "lower($1)", unit)};
    for (const auto name : std::views::split(choice.names, ' ')) test.emplace_back(std::string_view(name));
    const std::string_view operation = test.size() == 2 ? "=" : "IN";
    branches.emplace_back(spark_operation(Kind::boolean, operation, std::move(test)));
    branches.emplace_back(choice.result());
  }
  branches.emplace_back(spark(Kind::boolean, "$1 IS NOT NULL", time));
  branches.emplace_back(spark(call.result, "raise_error($1)", formatted("{}() has no such unit", call.name)));
  return spark_case(call.result, std::move(branches));
}

Value start_of(Context& context, const Period& period, const Value& time) {
  const bool is_date = time.type.is(Kind::date);
  Value start = is_date || !period.of_timestamp.text ? spark_cast(spark(Kind::date, period.of_date, time), time.type)
                                                     : spark(Kind::timestamp, period.of_timestamp, time);
  // No period that can straddle the first day is longer.
  const long double years = period.in_date_trunc == "millennium" ? 1000 : 100;
  long double earliest = time.range.low - years * 366 * (is_date ? 1 : micros_per_day);
  if (!time.type.is(period.straddles)) earliest = std::max(earliest, range_of(time.type).low);
  return null_outside_range(context, std::move(start).never_null(!time.may_be_null), {earliest, time.range.high});
}

/// Impala counts the nanoseconds since 1970 in 64 bits, and cuts them toward zero.
Value epoch_of(const Call& call, const Value& timestamp) {
  constexpr Range countable{-9.2233e15L, 9.2233e15L};
  const std::optional<LocalTime> time = constant_time(timestamp);
  if (!timestamp.range.is_within(countable)) {
    constexpr std::string_view corner = "before 1678 and after 2261, Impala's EPOCH overflows";
    if (time) call.refuse(corner, "cast the time to BIGINT");
    call.warn(corner);
  }
  if (!time && is_fine_time(timestamp.expr)) {
    return spark(Kind::bigint, "unix_seconds($1) + if(year($1) < 1970 AND $2 > 0, 1, 0)",
                 without_nanoseconds(timestamp), fraction_digits_of(timestamp, 9));
  }
  if (!time) return spark(Kind::bigint, "unix_micros($1) DIV 1000000", timestamp).never_null(!timestamp.may_be_null);
  return literal(time->seconds + (time->seconds < 0 && time->nanos > 0 ? 1 : 0));
}

Value field_of(const Call& call, std::string_view field, const Value& time) {
  Value number = field == "epoch" ? epoch_of(call, time)
                 : field == "millisecond"
                     ? spark(Kind::integer, "CAST(date_format($1, 'ssSSS') AS INT)", without_nanoseconds(time))
                           .within(0, 59'999)
                           .never_null(!time.may_be_null)
                     : call_function(call.context, field, {time});
  number.type = Kind::bigint;
  return number;
}

}  // namespace

Value truncate_time(Call& call) {
  const bool is_trunc = call.name == "trunc";
  const Value time = without_nanoseconds(call[is_trunc ? 0 : 1]);
  std::vector<UnitChoice> choices;
  for (const Period& period : periods) {
    const std::string_view names = is_trunc ? period.in_trunc : period.in_date_trunc;
    if (names.empty() || (time.type.is(Kind::date) && !period.of_date.text)) continue;
    choices.push_back({names, [&] { return start_of(call.context, period, time); }});
  }
  return choose_unit(call, call[is_trunc ? 1 : 0], time, choices);
}

Value extract_field(Call& call) {
  const bool is_extract = call.name == "extract";
  const Value& time = call[is_extract ? 0 : 1];
  const Value& unit = call[is_extract ? 1 : 0];
  std::vector<UnitChoice> choices;
  const auto offer = [&](std::string_view field) {
    choices.push_back({field, [&, field] {
                         const Value number = field_of(call, field, time);
                         return unit.text ? number : exact(number);
                       }});
  };
  std::ranges::for_each(date_fields, offer);
  if (time.type.is(Kind::timestamp)) std::ranges::for_each(time_fields, offer);
  return choose_unit(call, unit, time, choices);
}

}  // namespace galley::translate
