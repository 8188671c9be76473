#include "translate/intervals.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/conversions.h"
#include "translate/nanoseconds.h"
#include "translate/operators.h"
#include "translate/times.h"

// Adding to a time. A result outside Impala's range is NULL, and no count may overflow in Spark on the way there.
namespace galley::translate {
namespace {

using Form = sql::Expr::Form;

constexpr std::int64_t nanos_per_day = seconds_per_day * nanos_per_second;

struct IntervalUnit {
  std::string_view name;
  // One of the two is 0.
  std::int64_t months;
  std::int64_t nanos;

  bool suits_dates() const { return nanos % nanos_per_day == 0; }
};

constexpr std::array<IntervalUnit, 10> units{{
    {"YEAR", 12, 0},
    {"MONTH", 1, 0},
    {"WEEK", 0, 7 * nanos_per_day},
    {"DAY", 0, nanos_per_day},
    {"HOUR", 0, 3600 * nanos_per_second},
    {"MINUTE", 0, 60 * nanos_per_second},
    {"SECOND", 0, nanos_per_second},
    {"MILLISECOND", 0, 1'000'000},
    {"MICROSECOND", 0, 1000},
    {"NANOSECOND", 0, 1},
}};

const IntervalUnit& unit_named(std::string_view name) { return *std::ranges::find(units, name, &IntervalUnit::name); }

/// How a time is moved, but for the count.
struct Move {
  IntervalUnit unit;
  bool subtracts = false;
  /// Whether the last day of a month goes to the last day of the other.
  bool keeps_month_end = false;
};

/// Any greater count gives NULL. For the months of a TIMESTAMP, Impala's limit is a little short of its range.
long double greatest_count(const Type& type, const IntervalUnit& unit) {
  constexpr long double more_than_all_days = 10'000 * 366;
  if (unit.months == 0) return std::floor(more_than_all_days * nanos_per_day / unit.nanos);
  return (type.is(Kind::date) ? 9999 : 9999 - 1400) * 12.0L / unit.months;
}

LocalTime add_months(LocalTime time, std::int64_t count, bool keeps_month_end) {
  const std::int64_t next_day = time.days() + 1;
  const std::int64_t days = keeps_month_end && date_of(next_day).day == 1 ? months_later(next_day, count) - 1
                                                                          : months_later(time.days(), count);
  return {days * seconds_per_day + time.second_of_day(), time.nanos};
}

/// The count is not beyond the greatest.
LocalTime moved(LocalTime time, std::int64_t count, const Move& move) {
  const std::int64_t sign = move.subtracts ? -1 : 1;
  const IntervalUnit& unit = move.unit;
  if (unit.months != 0) return add_months(time, sign * count * unit.months, move.keeps_month_end);
  if (unit.nanos >= nanos_per_second)
    return {time.seconds + sign * count * (unit.nanos / nanos_per_second), time.nanos};
  const std::int64_t per_second = nanos_per_second / unit.nanos;
  return time_after(time.seconds + sign * (count / per_second), time.nanos + sign * (count % per_second) * unit.nanos);
}

/// Of the result, in the units of `Range`.
Range bounds_of(const Value& time, const Range& count, const Move& move) {
  const long double day = time.type.is(Kind::date) ? 1 : micros_per_day;
  const long double mean_days =
      move.unit.months * 365.2425L / 12 + static_cast<long double>(move.unit.nanos) / nanos_per_day;
  // No run of months strays further from its mean length, also where a day gives way to the end of a month.
  const long double slack = move.unit.months == 0 ? 0 : 10 * day;
  const Range steps = move.subtracts ? Range{-count.high, -count.low} : count;
  return {time.range.low + (steps.low >= 0 ? 0 : std::floor(steps.low * mean_days * day - slack)),
          time.range.high + (steps.high <= 0 ? 0 : std::ceil(steps.high * mean_days * day + slack))};
}

Value interval_of(const Value& count, const IntervalUnit& unit) {
  const Value each = count.whole() ? literal(*count.whole()) : literal(1);
  sql::Expr interval{.form = Form::interval};
  interval.args = {each.expr, {Form::string, {}, std::string(unit.name)}};
  const Value constant(std::move(interval), Kind::unknown);
  return count.whole() ? constant : spark(Kind::unknown, "$1 * $2", count, constant);
}

/// `date + INTERVAL 1 DAY` is a DATE in Spark, but a multiple of that interval makes it a TIMESTAMP.
Value moved_date(const Value& date, const Value& count, const Move& move) {
  const std::int64_t factor = move.unit.months != 0 ? move.unit.months : move.unit.nanos / nanos_per_day;
  Value steps = count.held.is(Kind::bigint) ? spark_cast(count, Kind::integer) : count;
  if (move.unit.months != 0 && move.subtracts) {
    steps = spark(Kind::integer, "$1 * $2", steps, -factor);
  } else if (factor != 1) {
    steps = spark(Kind::integer, "$1 * $2", steps, factor);
  }
  return spark_call(Kind::date,
                    move.unit.months != 0 ? "add_months"
                    : move.subtracts      ? "date_sub"
                                          : "date_add",
                    {date, steps});
}

Value plainly_moved(const Context& context, const Value& time, const Value& count, const Move& move) {
  const std::string_view sign = move.subtracts ? "-" : "+";
  if (!count.whole() && time.type.is(Kind::date)) return moved_date(time, count, move);
  if (!count.whole() && context.target.is_3_1() && move.unit.months == 0 && move.unit.nanos < nanos_per_second) {
    // That version multiplies an interval as a DOUBLE.
    const std::int64_t micros = move.unit.nanos / (move.subtracts ? -1000 : 1000);
    return spark(time.type, "timestamp_micros(unix_micros($1) + $2 * $3)", time, spark_cast(count, Kind::bigint),
                 micros);
  }
  return spark_operation(time.type, sign, {time, interval_of(count, move.unit)});
}

Value moved_in_spark(Context& context, const Value& time, const Value& count, const Move& move) {
  Value plain = plainly_moved(context, time, count, move);
  if (!move.keeps_month_end) return plain;
  context.remark("the end of a month stays the end of a month");
  if (time.type.is(Kind::date))
    return spark(time.type, "CASE WHEN $1 = last_day($1) THEN last_day($2) ELSE $2 END", time, plain);
  const Value from_next_day = plainly_moved(context, spark(time.type, "$1 + INTERVAL 1 DAY", time), count, move);
  return spark(time.type, "CASE WHEN to_date($1) = last_day($1) THEN $2 - INTERVAL 1 DAY ELSE $3 END", time,
               from_next_day, plain);
}

/// With a constant count, which is positive, the time itself shows whether the result is in range.
Value moved_by_constant(Context& context, const Value& time, std::int64_t count, const Move& move) {
  Value result = moved_in_spark(context, time, literal(count), move);
  const Range valid = range_of(time.type);
  const Range bounds = bounds_of(time, {static_cast<long double>(count), static_cast<long double>(count)}, move);
  if (bounds.is_within(valid)) return std::move(result).within(bounds.low, bounds.high).never_null(!time.may_be_null);
  const std::int64_t edge_year = !move.subtracts ? 10000 : time.type.is(Kind::date) ? 1 : 1400;
  const LocalTime edge{days_of(edge_year, 1, 1) * seconds_per_day};
  const Value limit = time_literal(time.type, moved(edge, count, {move.unit, !move.subtracts}));
  if (limit.is_null) return null_of(time.type);
  const Value stays_inside = spark_operation(Kind::boolean, move.subtracts ? ">=" : "<", {time, limit});
  return spark_case(time.type, {stays_inside, result})
      .within(std::max(bounds.low, valid.low), std::min(bounds.high, valid.high));
}

Value moved_by_variable(Context& context, const Value& time, Value count, const Move& move) {
  const long double greatest = greatest_count(time.type, move.unit);
  if (!count.range.is_within({-greatest, greatest})) {
    const auto limit = static_cast<std::int64_t>(greatest);
    count = spark(count.type, "CASE WHEN $1 BETWEEN $2 AND $3 THEN $1 END", count, -limit, limit)
                .held_as(count.held)
                .within(std::max(count.range.low, -greatest), std::min(count.range.high, greatest));
  }
  return null_outside_range(
      context, moved_in_spark(context, time, count, move).never_null(!time.may_be_null && !count.may_be_null),
      bounds_of(time, count.range, move));
}

Value move_time(Context& context, const Value& time, const Value& count, Move move);

/// The whole microseconds move the time, and the rest is kept beside it.
Value moved_by_nanoseconds(Context& context, const Value& time, const Value& count, bool subtracts) {
  const std::int64_t sign = subtracts ? -1 : 1;
  const auto moved_by = [&](const Value& micros, const Value& extra) {
    return with_nanoseconds(move_time(context, without_nanoseconds(time), micros, {unit_named("MICROSECOND")}), extra);
  };
  const Value extra = extra_nanoseconds(time);
  if (count.whole() && extra.whole()) {
    const std::int64_t rest = *extra.whole() + sign * (*count.whole() % 1000);
    return moved_by(literal(sign * (*count.whole() / 1000) + floor_div(rest, 1000)), literal(floor_mod(rest, 1000)));
  }
  const Value rest = spark(Kind::bigint, "$1 + $2 % 1000L * $3", extra, count, sign);
  const long double most = std::ceil(std::max(-count.range.low, count.range.high) / 1000) + 1;
  return moved_by(spark(Kind::bigint, "$1 DIV 1000 * $2 + floor($3 / 1000)", count, sign, rest).within(-most, most),
                  spark(Kind::bigint, "pmod($1, 1000)", rest));
}

Value move_time(Context& context, const Value& time, const Value& count, Move move) {
  const std::optional<std::int64_t> steps = count.whole();
  if (steps && std::fabs(static_cast<long double>(*steps)) > greatest_count(time.type, move.unit))
    return null_of(time.type);
  if (const auto start = constant_time(time); start && steps)
    return time_literal(time.type, moved(*start, *steps, move));
  if (move.unit.name == "NANOSECOND") return moved_by_nanoseconds(context, time, count, move.subtracts);
  if (is_fine_time(time.expr))
    return with_nanoseconds(move_time(context, without_nanoseconds(time), count, move), extra_nanoseconds(time));
  if (!steps) return moved_by_variable(context, time, count, move);
  if (*steps == 0) return time;
  move.subtracts = move.subtracts != (*steps < 0);
  return moved_by_constant(context, time, std::abs(*steps), move);
}

}  // namespace

Value add_interval(Context& context, const Value& time, const Value& count, std::string_view unit, bool subtracts) {
  const Move move{unit_named(unit), subtracts};
  if (time.type.kind > Kind::null && !time.type.is_time())
    context.reject(formatted("an INTERVAL takes a TIMESTAMP or a DATE, not a {}", name_of(time.type)));
  if (count.type.kind > Kind::null && !count.type.is_integer())
    context.reject(formatted("an INTERVAL counts in integers, not in a {}", name_of(count.type)));
  if (time.type.is(Kind::date) && !move.unit.suits_dates())
    context.reject(formatted("a DATE cannot be moved by the {}", unit));
  if (time.type.is(Kind::unknown) && move.unit.suits_dates()) {
    // With a small constant, Spark too keeps a DATE a DATE.
    if (!count.whole() || !count.range.is_within(range_of(Kind::smallint))) context.need(time.type, "INTERVAL");
    context.assume(time.type);
    return plainly_moved(context, time, count, move);
  }
  const Type type = time.type.is_time() ? time.type : Kind::timestamp;
  if (time.is_null || count.is_null) return null_of(type);
  const Value steps = count.type.is_integer() ? count : convert(context, count, Kind::bigint);
  return move_time(context, convert(context, time, type), steps, move);
}

Value add_units(Call& call) {
  const auto is_in_name = [&](const IntervalUnit& unit) {
    return equal_ignoring_case(call.name.substr(0, unit.name.size()), unit.name);
  };
  const auto* const named = std::ranges::find_if(units, is_in_name);
  const IntervalUnit& unit = named != units.end() ? *named : unit_named(call.name == "add_months" ? "MONTH" : "DAY");
  return move_time(call.context, call[0], call[1], {unit, call.name.contains("sub"), unit.name == "MONTH"});
}

}  // namespace galley::translate
