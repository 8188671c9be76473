#include <cmath>

#include "base/unicode.h"
#include "functions/bounds.h"
#include "functions/sql_library.h"
#include "functions/sql_moments.h"
#include "functions/sql_signatures.h"

// Moving dates and timestamps, and measuring between them. The session's zone is UTC, so every day has 24 hours.
namespace galley {
namespace {

using enum SqlType::Id;
using Text = std::string_view;

/// A unit of time is either some months or some microseconds.
struct Step {
  std::int64_t months = 0;
  std::int64_t micros = 0;
};

struct NamedStep {
  Text name;
  Step step;
  /// Only for truncating.
  std::array<Text, 2> aliases;
};

constexpr std::int64_t microseconds_per_week = 7 * microseconds_per_day;

constexpr NamedStep steps[] = {{"year", {.months = 12}, {"yyyy", "yy"}},
                               {"quarter", {.months = 3}},
                               {"month", {.months = 1}, {"mm", "mon"}},
                               {"week", {.micros = microseconds_per_week}},
                               {"day", {.micros = microseconds_per_day}, {"dd"}},
                               {"hour", {.micros = microseconds_per_hour}},
                               {"minute", {.micros = microseconds_per_minute}},
                               {"second", {.micros = microseconds_per_second}},
                               {"millisecond", {.micros = 1000}},
                               {"microsecond", {.micros = 1}}};

Step step_named(const SqlArgument& unit) {
  const auto name = constant_text(unit);
  if (!name) throw Error(Code::script, "the unit must be a word, such as DAY");
  for (const NamedStep& known : steps) {
    if (equal_ignoring_case(*name, known.name)) return known.step;
  }
  if (equal_ignoring_case(*name, "dayofyear")) return {.micros = microseconds_per_day};
  throw Error(Code::script, "there is no unit of time {}", shown(*name));
}

std::int64_t time_of_day(std::int64_t micros) { return floor_mod(micros, microseconds_per_day); }

std::int64_t checked_months_later(std::int64_t days, std::int64_t months) {
  if (std::abs(floor_div(months_since_year_0(date_of(days)) + months, 12)) > greatest_year)
    fail_out_of_range(date, months, "more months");
  return months_later(days, months);
}

std::int64_t steps_later(std::int64_t micros, Step step, std::int64_t count) {
  if (step.months == 0) return fitting_timestamp(micros + Int128{count} * step.micros);
  const Int128 days = checked_months_later(day_of_timestamp(micros), count * step.months);
  return fitting_timestamp(days * microseconds_per_day + time_of_day(micros));
}

/// Only whole steps count.
std::int64_t steps_between(std::int64_t start, std::int64_t end, Step step) {
  if (step.months == 0) return fitting<std::int64_t>(bigint, (Int128{end} - start) / step.micros, "microseconds");
  const Date first = date_of(day_of_timestamp(start));
  std::int64_t last_day = day_of_timestamp(end);
  if (end > start && time_of_day(end) < time_of_day(start)) --last_day;
  if (end < start && time_of_day(end) > time_of_day(start)) ++last_day;
  const Date last = date_of(last_day);
  // With 32 days to each month, the division drops a month that is not yet over, in either direction.
  return ((months_since_year_0(last) - months_since_year_0(first)) * 32 + last.day - first.day) / 32 / step.months;
}

std::optional<Signature> resolve_timestampadd(SqlArguments arguments) {
  if (arguments.size() != 3) return std::nullopt;
  const Step step = step_named(arguments[0]);
  const auto code = [step](Text, std::int32_t count, std::int64_t micros) { return steps_later(micros, step, count); };
  const SqlType type = arguments[2].type.is(timestamp_ntz) ? timestamp_ntz : timestamp;
  // The last days of a month can all become one day, on which their times of day are in no order.
  const ResultBounds bounds = step.months == 0 ? rising(2) : ResultBounds();
  return one_of({with_bounds(signature({string, integer, type}, type, code, Effect::may_fail), bounds)})(arguments);
}

std::optional<Signature> resolve_timestampdiff(SqlArguments arguments) {
  if (arguments.size() != 3) return std::nullopt;
  const Step step = step_named(arguments[0]);
  const auto code = [step](Text, std::int64_t start, std::int64_t end) { return steps_between(start, end, step); };
  const Effect effect = step.micros == 1 ? Effect::may_fail : Effect::none;
  return one_of({signature({string, timestamp, timestamp}, bigint, code, effect)})(arguments);
}

double months_between(std::int64_t end, std::int64_t start, bool rounds) {
  const Date last = date_of(day_of_timestamp(end));
  const Date first = date_of(day_of_timestamp(start));
  const auto months = static_cast<double>(months_since_year_0(last) - months_since_year_0(first));
  const auto ends_month = [](Date day) { return day.day == days_in_month(day.year, day.month); };
  if (last.day == first.day || (ends_month(last) && ends_month(first))) return months;
  const std::int64_t seconds = (last.day - first.day) * seconds_per_day + time_of_day(end) / microseconds_per_second -
                               time_of_day(start) / microseconds_per_second;
  const double exact = months + static_cast<double>(seconds) / (31 * seconds_per_day);
  return rounds ? std::floor(exact * 1e8 + 0.5) / 1e8 : exact;
}

Resolver date_shift(std::int64_t sign) {
  const auto code = [sign](std::int32_t days, std::int32_t count) { return fitting_date(days + sign * count); };
  return refusing_fractions(one_of({with_bounds(signature({date, integer}, date, code, Effect::may_fail), rising())}));
}

std::optional<Signature> resolve_datediff(SqlArguments arguments) {
  const auto code = [](std::int32_t end, std::int32_t start) {
    return fitting<std::int32_t>(integer, std::int64_t{end} - start, "days");
  };
  const ResultBounds bounds = !arguments.empty() && arguments[0].constant ? falling(1) : rising();
  return one_of({with_bounds(signature({date, date}, integer, code, Effect::may_fail), bounds)})(arguments);
}

void add_distances(Registry& registry) {
  registry.add({{"date_add", "dateadd"},
                "date_add(date, days): so many days later. With three arguments it is timestampadd.",
                {"date_add(DATE '2024-02-28', 2)", "2024-03-01"},
                date_shift(1)});
  registry.add({{"date_sub"},
                "date_sub(date, days): so many days earlier.",
                {"date_sub(DATE '2024-03-01', 1)", "2024-02-29"},
                date_shift(-1)});

  registry.add({{"datediff", "date_diff"},
                "datediff(end, start): the days from start to end. With three arguments it is timestampdiff.",
                {"datediff(DATE '2024-03-01', DATE '2024-02-01')", "29"},
                resolve_datediff});
  registry.add({{"timestampadd"},
                "timestampadd(unit, count, timestamp): so many units later: YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, "
                "MINUTE, SECOND, MILLISECOND or MICROSECOND.",
                {"timestampadd(HOUR, 2, TIMESTAMP '2024-05-01 23:00:00')", "2024-05-02 01:00:00"},
                resolve_timestampadd});
  registry.add({{"timestampdiff"},
                "timestampdiff(unit, start, end): the whole units from start to end.",
                {"timestampdiff(MONTH, DATE '2024-01-15', DATE '2024-03-14')", "1"},
                resolve_timestampdiff});
  const auto add_months = [](std::int32_t days, std::int32_t months) {
    return fitting_date(checked_months_later(days, months));
  };
  registry.add({{"add_months"},
                "add_months(date, months): so many months later, on the month's last day if it is too short.",
                {"add_months(DATE '2024-01-31', 1)", "2024-02-29"},
                one_of({with_bounds(signature({date, integer}, date, add_months, Effect::may_fail), rising())})});
  const auto months = [](std::int64_t end, std::int64_t start, bool rounds) {
    return months_between(end, start, rounds);
  };
  registry.add(
      {{"months_between"},
       "months_between(end, start[, round]): whole if both are the same day of their months, or the last. "
       "Otherwise 31 days count as a month, to 8 digits unless round is false.",
       {"months_between(DATE '2024-03-31', DATE '2024-02-29')", "1.0"},
       one_of(with_defaults({signature({timestamp, timestamp, boolean}, double_precision, months)}, {Value(true)}))});
}

struct Weekday : Prepared {
  explicit Weekday(Text name) {
    for (const Text known : {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}) {
      if (is_one_of(name, std::array{known, known.substr(0, 3), known.substr(0, 2)})) return;
      ++number;
    }
    throw Error(Code::data, "there is no day of the week {}", shown(name)).hint("write MO, MON or MONDAY");
  }

  std::int32_t number = 1;
};

/// As in Spark, an unknown unit gives NULL.
struct Truncation : Prepared {
  explicit Truncation(Text name) {
    for (const NamedStep& known : steps) {
      if (equal_ignoring_case(name, known.name) || (!name.empty() && is_one_of(name, known.aliases))) step = known.step;
    }
  }

  bool spans_days() const { return step.months > 0 || step.micros == microseconds_per_week; }

  std::int64_t first_day(std::int64_t days) const {
    if (step.months == 0) return days - weekday_of(days) + 1;
    const Date day = date_of(days);
    return days_of(day.year, day.month - (day.month - 1) % step.months, 1);
  }

  Step step;
};

void add_boundaries(Registry& registry) {
  const auto last_day = [](std::int32_t days) {
    const Date day = date_of(days);
    return fitting_date(days + days_in_month(day.year, day.month) - day.day);
  };
  registry.add({{"last_day"},
                "last_day(date): the last day of its month.",
                {"last_day(DATE '2024-02-10')", "2024-02-29"},
                one_of({with_bounds(signature({date}, date, last_day, Effect::may_fail), rising())})});
  const auto next_day = [](std::int32_t days, Weekday& wanted) {
    return fitting_date(days + floor_mod(wanted.number - weekday_of(days) - 1, 7) + 1);
  };
  registry.add({{"next_day"},
                "next_day(date, weekday): the first later date on that day of the week: MO, MON or MONDAY, and so on.",
                {"next_day(DATE '2024-05-01', 'WED')", "2024-05-08"},
                one_of({with_bounds(signature({date, string}, date, next_day, Effect::may_fail), rising())})});
  const auto trunc = [](std::int32_t days, Truncation& unit) {
    return unit.spans_days() ? std::optional(fitting_date(unit.first_day(days))) : std::nullopt;
  };
  registry.add({{"trunc"},
                "trunc(date, unit): the first day of its YEAR, QUARTER, MONTH or WEEK. NULL for any other unit.",
                {"trunc(DATE '2024-05-17', 'QUARTER')", "2024-04-01"},
                one_of({with_bounds(signature({date, string}, date, trunc, Effect::may_fail), rising())})});
  const auto date_trunc = [](Truncation& unit, std::int64_t micros) -> std::optional<std::int64_t> {
    if (unit.spans_days())
      return fitting_timestamp(Int128{unit.first_day(day_of_timestamp(micros))} * microseconds_per_day);
    if (unit.step.micros == 0) return std::nullopt;
    return fitting_timestamp(Int128{micros} - floor_mod(micros, unit.step.micros));
  };
  registry.add(
      {{"date_trunc"},
       "date_trunc(unit, timestamp): the start of its unit, from YEAR to MICROSECOND. NULL for an unknown one.",
       {"date_trunc('HOUR', TIMESTAMP '2024-05-01 13:45:30')", "2024-05-01 13:00:00"},
       one_of({with_bounds(signature({string, timestamp}, timestamp, date_trunc, Effect::may_fail), rising(1))})});
}

}  // namespace

void add_sql_date_arithmetic(Registry& registry) {
  add_distances(registry);
  add_boundaries(registry);
}

}  // namespace galley
