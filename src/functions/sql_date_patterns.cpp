#include "functions/bounds.h"
#include "functions/sql_casts.h"
#include "functions/sql_date_text.h"
#include "functions/sql_library.h"
#include "functions/sql_moments.h"
#include "functions/sql_signatures.h"

// The functions that turn dates and timestamps to and from text by a pattern.
namespace galley {
namespace {

using enum SqlType::Id;
using Text = std::string_view;

constexpr Text default_pattern = "yyyy-MM-dd HH:mm:ss";

/// Without a pattern it is a cast, and a value that is already a date or a timestamp needs none.
Resolver cast_or_read(SqlType result, Signature by_pattern, bool gives_null = false) {
  return
      [result, gives_null, read = one_of({std::move(by_pattern)})](SqlArguments arguments) -> std::optional<Signature> {
        if (arguments.empty()) return std::nullopt;
        const SqlType from = arguments[0].type;
        const FunctionPtr cast = kernels::sql_cast(from, result, gives_null);
        if (arguments.size() == 1) return cast ? std::optional(Signature{{from}, cast}) : std::nullopt;
        if (arguments.size() != 2 || !is_time(from)) return read(arguments);
        return ignoring_text({{from}, cast}, 1);
      };
}

Signature timestamp_by_pattern(SqlType result) {
  const auto code = [uses_zone = result.is(timestamp)](Text text, TimestampReader& pattern) {
    return pattern.read(text, uses_zone);
  };
  return signature({string, string}, result, code, Effect::may_fail);
}

Resolver unix_timestamp() {
  const auto of_text = [](Text text, TimestampReader& pattern) { return pattern.read(text) / microseconds_per_second; };
  const auto of_date = [](std::int32_t days, Text) { return days * seconds_per_day; };
  const auto of_timestamp = [](std::int64_t micros, Text) { return micros / microseconds_per_second; };
  return one_of(with_defaults({signature({string, string}, bigint, of_text, Effect::may_fail),
                               with_bounds(signature({date, string}, bigint, of_date), rising()),
                               with_bounds(signature({timestamp, string}, bigint, of_timestamp), rising()),
                               with_bounds(signature({timestamp_ntz, string}, bigint, of_timestamp), rising())},
                              {Value(default_pattern)}));
}

}  // namespace

void add_sql_date_patterns(Registry& registry) {
  const auto write = [](std::int64_t micros, TimestampWriter& pattern, TextArena& arena) {
    return pattern.write(micros, arena);
  };
  registry.add({{"date_format"},
                "date_format(timestamp, pattern): the timestamp as text, in US English.",
                {"date_format(DATE '2024-05-01', 'EEE, d MMM yyyy')", "Wed, 1 May 2024"},
                never_failing_if(is_prepared<TimestampWriter, 1>,
                                 one_of({signature({timestamp, string}, string, write, Effect::may_fail)}))});
  const auto write_seconds = [](std::int64_t seconds, TimestampWriter& pattern, TextArena& arena) {
    return pattern.write(fitting_timestamp(Int128{seconds} * microseconds_per_second), arena);
  };
  registry.add({{"from_unixtime"},
                "from_unixtime(seconds[, pattern]): the time so many seconds after 1970 began, as text.",
                {"from_unixtime(86400)", "1970-01-02 00:00:00"},
                one_of(with_defaults({signature({bigint, string}, string, write_seconds, Effect::may_fail)},
                                     {Value(default_pattern)}))});
  registry.add({{"unix_timestamp", "to_unix_timestamp"},
                "unix_timestamp(time[, pattern]): the whole seconds since 1970. A text is read by the pattern, or as "
                "yyyy-MM-dd HH:mm:ss.",
                {"unix_timestamp('02.01.1970', 'dd.MM.yyyy')", "86400"},
                unix_timestamp()});
  const auto read_date = [](Text text, TimestampReader& pattern) { return day_of_timestamp(pattern.read(text)); };
  registry.add({{"to_date"},
                "to_date(text[, pattern]): a DATE, read by the pattern or else cast.",
                {"to_date('1 May 2024', 'd MMM yyyy')", "2024-05-01"},
                cast_or_read(date, signature({string, string}, date, read_date, Effect::may_fail))});
  registry.add({{"to_timestamp", "to_timestamp_ltz"},
                "to_timestamp(text[, pattern]): a TIMESTAMP, read by the pattern or else cast. What the pattern leaves "
                "out is as at the start of 1970.",
                {"to_timestamp('01.05.2024 13:45', 'dd.MM.yyyy HH:mm')", "2024-05-01 13:45:00"},
                cast_or_read(timestamp, timestamp_by_pattern(timestamp))});
  registry.add(
      {{"to_timestamp_ntz"},
       "to_timestamp_ntz(text[, pattern]): as to_timestamp, but a TIMESTAMP_NTZ. A zone in the text is ignored.",
       {"to_timestamp_ntz('2024-05-01 13:45:00+02:00')", "2024-05-01 13:45:00"},
       cast_or_read(timestamp_ntz, timestamp_by_pattern(timestamp_ntz))});
  const auto try_read = [](Text text, TimestampReader& pattern) {
    const auto micros = pattern.try_read(text);
    return micros ? std::optional(*micros) : std::nullopt;
  };
  const auto has_constant_pattern = [](SqlArguments arguments) {
    return arguments[0].type.is(string) && is_prepared<TimestampReader, 1>(arguments);
  };
  registry.add(
      {{"try_to_timestamp"},
       "try_to_timestamp(text[, pattern]): as to_timestamp, but NULL for a text that cannot be read.",
       {"try_to_timestamp('2023-02-29', 'yyyy-MM-dd') IS NULL", "true"},
       never_failing_if(
           has_constant_pattern,
           cast_or_read(timestamp, signature({string, string}, timestamp, try_read, Effect::may_fail), true))});
}

}  // namespace galley
