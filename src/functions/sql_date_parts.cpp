#include "functions/bounds.h"
#include "functions/sql_library.h"
#include "functions/sql_moments.h"
#include "functions/sql_signatures.h"

// The fields of dates, timestamps and intervals.
namespace galley {
namespace {

using enum SqlType::Id;
using Unit = SqlType::Unit;

std::int32_t days_into_year(std::int64_t days) {
  return static_cast<std::int32_t>(days - days_of(date_of(days).year, 1, 1) + 1);
}

/// An ISO week belongs to the year that has its Thursday.
std::int64_t thursday_of_week(std::int64_t days) { return days - weekday_of(days) + 4; }

Resolver of_date(ResultBounds bounds, auto field) {
  const auto code = [field](std::int32_t days) -> std::int32_t { return field(days); };
  return with_bounds(one_of({signature({date}, integer, code)}), std::move(bounds));
}

Resolver of_time(SqlType result, ResultBounds bounds, auto field) {
  const auto code = [field](std::int64_t micros) { return field(floor_mod(micros, microseconds_per_day)); };
  return with_bounds(one_of({signature({timestamp}, result, code), signature({timestamp_ntz}, result, code)}),
                     std::move(bounds));
}

template <std::int64_t unit, std::int64_t count>
std::int32_t part_of(std::int64_t amount) {
  return static_cast<std::int32_t>(amount / unit % count);
}

SqlType seconds_type() { return SqlType::decimal(8, 6); }

Signature interval_field(SqlType type, Unit unit) {
  switch (unit) {
    case Unit::year:
      return signature({type}, integer, [](std::int32_t months) { return months / 12; });
    case Unit::month:
      return signature({type}, tinyint, [](std::int32_t months) { return months % 12; });
    case Unit::day:
      return signature({type}, integer,
                       [](std::int64_t micros) { return static_cast<std::int32_t>(micros / microseconds_per_day); });
    case Unit::hour:
      return signature({type}, tinyint, [](std::int64_t micros) { return part_of<microseconds_per_hour, 24>(micros); });
    case Unit::minute:
      return signature({type}, tinyint,
                       [](std::int64_t micros) { return part_of<microseconds_per_minute, 60>(micros); });
    case Unit::second:
      return signature({type}, seconds_type(), [](std::int64_t micros) { return micros % microseconds_per_minute; });
  }
  std::unreachable();
}

struct NamedDateField {
  std::vector<std::string_view> names;
  Resolver of_moment;
  /// If intervals have it too.
  std::optional<Unit> unit;
};

const std::vector<NamedDateField>& fields() {
  static const std::vector<NamedDateField> all{
      {{"year", "y", "years", "yr", "yrs"},
       of_date(rising(), [](auto days) { return date_of(days).year; }),
       Unit::year},
      {{"yearofweek"}, of_date(rising(), [](auto days) { return date_of(thursday_of_week(days)).year; })},
      {{"quarter", "qtr"}, of_date(from_to(1, 4), [](auto days) { return (date_of(days).month + 2) / 3; })},
      {{"month", "mon", "mons", "months"},
       of_date(from_to(1, 12), [](auto days) { return date_of(days).month; }),
       Unit::month},
      {{"week", "w", "weeks"},
       of_date(from_to(1, 53), [](auto days) { return (days_into_year(thursday_of_week(days)) + 6) / 7; })},
      {{"day", "d", "days"}, of_date(from_to(1, 31), [](auto days) { return date_of(days).day; }), Unit::day},
      {{"dayofweek", "dow"}, of_date(from_to(1, 7), [](auto days) { return weekday_of(days) % 7 + 1; })},
      {{"dayofweek_iso", "dow_iso"}, of_date(from_to(1, 7), [](auto days) { return weekday_of(days); })},
      {{"doy"}, of_date(from_to(1, 366), [](auto days) { return days_into_year(days); })},
      {{"hour", "h", "hours", "hr", "hrs"},
       of_time(integer, from_to(0, 23), [](auto micros) { return part_of<microseconds_per_hour, 24>(micros); }),
       Unit::hour},
      {{"minute", "m", "min", "mins", "minutes"},
       of_time(integer, from_to(0, 59), [](auto micros) { return part_of<microseconds_per_minute, 60>(micros); }),
       Unit::minute},
      {{"second", "s", "sec", "seconds", "secs"},
       of_time(seconds_type(), from_to<std::int64_t>(0, microseconds_per_minute - 1),
               [](auto micros) { return micros % microseconds_per_minute; }),
       Unit::second},
  };
  return all;
}

const NamedDateField& field_named(std::string_view name) {
  std::string known;
  for (const NamedDateField& field : fields()) {
    if (is_one_of(name, field.names)) return field;
    known += formatted("{}{}", known.empty() ? "" : ", ", field.names.front());
  }
  throw Error(Code::script, "there is no field {} to extract", shown(name)).hint("the fields are " + known);
}

std::optional<Signature> resolve_extract(SqlArguments arguments) {
  if (arguments.size() != 2) return std::nullopt;
  const SqlType type = arguments[1].type;
  if (arguments[0].constant && arguments[0].constant->is_null()) {
    return boxed_signature({string, type}, double_precision,
                           [](std::span<const Value>, TextArena&) { return Value(); });
  }
  const auto name = constant_text(arguments[0]);
  if (!name) throw Error(Code::script, "the field to extract must be a constant text, such as 'year'");
  const NamedDateField& field = field_named(*name);
  const auto after_name = [](Signature found) { return ignoring_text(std::move(found), 0); };
  if (!type.is_interval()) return field.of_moment(arguments.subspan(1)).transform(after_name);
  if (!field.unit || *field.unit < type.first_unit() || *field.unit > type.last_unit()) {
    throw Error(Code::script, "{} has no field {}", type.name(), shown(*name));
  }
  return after_name(interval_field(type, *field.unit));
}

}  // namespace

void add_sql_date_parts(Registry& registry) {
  const auto field = [](std::string_view name) { return field_named(name).of_moment; };
  registry.add(
      {{"extract", "date_part", "datepart"},
       "extract(field FROM value) or date_part('field', value): of a date or a timestamp, the year, yearofweek, "
       "quarter, month, week, day, dow, dow_iso, doy, hour, minute or second with its fraction. Of an interval, "
       "one of its units.",
       {"extract(year FROM DATE '2024-05-01')", "2024"},
       resolve_extract});
  registry.add({{"year"}, "year(date): the year.", {"year(DATE '2024-05-01')", "2024"}, field("year")});
  registry.add(
      {{"quarter"}, "quarter(date): the quarter, from 1 to 4.", {"quarter(DATE '2024-05-01')", "2"}, field("quarter")});
  registry.add({{"month"}, "month(date): the month, from 1 to 12.", {"month(DATE '2024-05-01')", "5"}, field("month")});
  registry.add({{"weekofyear"},
                "weekofyear(date): the ISO week. Weeks begin on Monday, and the first has the year's first Thursday.",
                {"weekofyear(DATE '2021-01-03')", "53"},
                field("week")});
  registry.add(
      {{"day", "dayofmonth"}, "day(date): the day of the month.", {"day(DATE '2024-05-01')", "1"}, field("day")});
  registry.add({{"dayofweek"},
                "dayofweek(date): from 1 for Sunday to 7 for Saturday.",
                {"dayofweek(DATE '2024-05-01')", "4"},
                field("dow")});
  registry.add({{"weekday"},
                "weekday(date): from 0 for Monday to 6 for Sunday.",
                {"weekday(DATE '2024-05-01')", "2"},
                of_date(from_to(0, 6), [](auto days) { return weekday_of(days) - 1; })});
  registry.add({{"dayofyear"},
                "dayofyear(date): the day of the year, from 1.",
                {"dayofyear(DATE '2024-05-01')", "122"},
                field("doy")});
  registry.add({{"hour"},
                "hour(timestamp): the hour, from 0 to 23.",
                {"hour(TIMESTAMP '2024-05-01 13:45:30')", "13"},
                field("hour")});
  registry.add({{"minute"},
                "minute(timestamp): the minute of the hour.",
                {"minute(TIMESTAMP '2024-05-01 13:45:30')", "45"},
                field("minute")});
  registry.add(
      {{"second"},
       "second(timestamp): the whole seconds of the minute.",
       {"second(TIMESTAMP '2024-05-01 13:45:30.5')", "30"},
       of_time(integer, from_to(0, 59), [](auto micros) { return part_of<microseconds_per_second, 60>(micros); })});
}

}  // namespace galley
