#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "translate/conversions.h"
#include "translate/function.h"
#include "translate/nanoseconds.h"
#include "translate/time_formats.h"
#include "translate/times.h"
#include "translate/zone_names.h"

// Times from and to texts of a pattern, counts since 1970, and the clocks of other zones.
namespace galley::translate {
namespace {

using Use = Function::Use;

TimeFormat pattern_of(const Call& call, Direction direction) {
  if (call.size() == 1) return read_time_pattern(call.context, "yyyy-MM-dd HH:mm:ss", direction);
  if (call[1].is_null) call.context.reject(formatted("the pattern of {}() is NULL", call.name));
  return read_time_pattern(call.context, call.text(1), direction);
}

Value parsed_time(const Call& call, bool keeps_fraction) {
  const TimeFormat format = pattern_of(call, Direction::parsing);
  if (call[0].is_null) return null_of(Kind::timestamp);
  return parse_time(call.context, call[0], format, Kind::timestamp, keeps_fraction);
}

Range counts_of_timestamps(std::int64_t micros_per_unit) {
  const Range micros = range_of(Kind::timestamp);
  return {std::floor(micros.low / micros_per_unit), std::floor(micros.high / micros_per_unit)};
}

Value unix_timestamp(Call& call) {
  Context& context = call.context;
  if (call.size() == 0) {
    if (local_zone(context) == unix_zone(context)) return call.spark("unix_timestamp()").never_null();
    return call.spark("unix_seconds(from_utc_timestamp(now(), $1))", local_zone(context)).never_null();
  }
  const Value time = call.size() == 1 ? cast(context, call[0], Kind::timestamp) : parsed_time(call, false);
  Value seconds = cast(context, without_nanoseconds(time), Kind::bigint);
  // This spares the guard of a `from_unixtime` around it.
  if (!seconds.whole() && unix_zone(context).empty()) seconds.range = counts_of_timestamps(micros_per_second);
  return seconds;
}

/// A count of such units since 1970, but NULL if no TIMESTAMP has it.
Value within_timestamps(const Value& count, std::int64_t micros_per_unit) {
  const Range valid = counts_of_timestamps(micros_per_unit);
  if (count.range.is_within(valid)) return count;
  return spark(count.type, "CASE WHEN $1 BETWEEN $2 AND $3 THEN $1 END", count, static_cast<std::int64_t>(valid.low),
               static_cast<std::int64_t>(valid.high));
}

Value from_unixtime(Call& call) {
  const TimeFormat format = pattern_of(call, Direction::printing);
  const std::optional<std::string> pattern = spark_pattern(format);
  if (call[0].is_null || call[0].whole() || !pattern || !unix_zone(call.context).empty()) {
    return evaluating_once(call.context, values_of(cast(call.context, call[0], Kind::timestamp)),
                           [&](std::vector<Value>& only) { return print_time(only[0], format); });
  }
  const Value seconds = within_timestamps(call[0], micros_per_second);
  return (call.size() == 1 ? spark(call.result, "from_unixtime($1)", seconds)
                           : spark(call.result, "from_unixtime($1, $2)", seconds, *pattern))
      .never_null(!seconds.may_be_null)
      .ascii(call.size() == 1 || call[1].is_ascii);
}

Value from_micros(Call& call) {
  if (const std::optional<std::int64_t> micros = call[0].whole()) {
    return timestamp_literal({floor_div(*micros, micros_per_second),
                              static_cast<std::int32_t>(floor_mod(*micros, micros_per_second)) * 1000});
  }
  return spark(call.result, "timestamp_micros($1)", within_timestamps(call[0], 1));
}

Value to_micros(Call& call) {
  const Range range = call[0].range;
  const std::optional<LocalTime> time = constant_time(call[0]);
  const auto last = static_cast<std::int64_t>(range_of(Kind::timestamp).high);
  if (!time && is_fine_time(call[0].expr)) {
    return spark(call.result, "unix_micros($1) + if(unix_micros($1) < $3, $2 DIV 500, 0)", without_nanoseconds(call[0]),
                 extra_nanoseconds(call[0]), last);
  }
  if (!time) return call.spark("unix_micros($1)").within(range.low, range.high).never_null(!call[0].may_be_null);
  const std::int64_t rounded = time->seconds * micros_per_second + (time->nanos + 500) / 1000;
  return convert(call.context, literal(std::min(rounded, last)), call.result);
}

Value to_zone(const Value& time, const Value& zone) {
  return spark(Kind::timestamp, "from_utc_timestamp($1, $2)", time, zone);
}

Value shifted_by(const Call& call, const Value& zone) {
  const Value& time = call[0];
  const Range bounds{time.range.low - micros_per_day, time.range.high + micros_per_day};
  if (call.name == "from_utc_timestamp") return null_outside_range(call.context, to_zone(time, zone), bounds);
  const Value first = spark(Kind::timestamp, "to_utc_timestamp($1, $2)", time, zone);
  Value result = null_outside_range(call.context, first, bounds);
  if (zone.text && zone.text->starts_with("Etc/")) return result;
  // Of a time that clocks show twice Spark takes the first. The offset of the next day leads to the second.
  const Value last = spark(Kind::timestamp, "to_utc_timestamp($1 + INTERVAL 1 DAY, $2) - INTERVAL 1 DAY", time, zone);
  call.context.remark("NULL for a time that clocks skip or repeat");
  return spark(Kind::timestamp, "CASE WHEN $4 = $1 AND ($3 = $2 OR $5 <> $1) THEN $6 END", time, first, last,
               to_zone(first, zone), to_zone(last, zone), result)
      .within(result.range.low, result.range.high);
}

Value shifted_micros(Call& call) {
  const std::optional<std::string>& zone = call[1].text;
  if (!zone) {
    call.warn("Spark fails for an unknown zone in a known area, such as Europe/Nowhere, where Impala leaves the time");
    // Spark 3.1 computes what a branch repeats before it looks at the condition.
    if (call.context.target.is_3_1())
      return shifted_by(call, spark(Kind::string, "if($1 NOT RLIKE $2, 'UTC', $1)", call[1], zone_name_regex()));
    return call.spark("CASE WHEN $2 NOT RLIKE $3 THEN $1 ELSE $4 END", zone_name_regex(), shifted_by(call, call[1]));
  }
  if (!is_zone_name(*zone)) {
    call.warn(formatted("{} is no zone, so the time stays; differs if the server defines that alias", shown(*zone)));
    return call[0];
  }
  if (zone == "UTC" || zone == "GMT") return call[0];
  // Java lacks this one name.
  return shifted_by(call, zone == "ROC" ? literal("Asia/Taipei") : call[1]);
}

Value shifted(Call& call) {
  const Value extra = extra_nanoseconds(call[0]);
  call.args[0] = without_nanoseconds(call[0]);
  return with_nanoseconds(shifted_micros(call), extra);
}

constexpr Function time_format_family[] = {
    {"unix_timestamp", "() -> BIGINT; (TIMESTAMP) -> BIGINT; (STRING) -> BIGINT; (STRING, STRING) -> BIGINT",
     unix_timestamp, "The seconds of the text's TIMESTAMP, rounded down. A pattern must be a constant.", Use::scalar},
    {"from_unixtime", "(INT) -> STRING; (INT, STRING) -> STRING; (BIGINT) -> STRING; (BIGINT, STRING) -> STRING",
     from_unixtime, "NULL outside the years 1400 to 9999. A pattern must be a constant, and is converted.",
     Use::scalar},
    {"to_timestamp", "(BIGINT) -> TIMESTAMP; (STRING, STRING) -> TIMESTAMP",
     [](Call& call) { return call.size() == 1 ? cast(call.context, call[0], call.result) : parsed_time(call, true); },
     "A pattern must be a constant, and becomes a regular expression that orders the parts for CAST.", Use::scalar},
    {"from_timestamp", "(TIMESTAMP, STRING) -> STRING",
     [](Call& call) { return print_time(call[0], pattern_of(call, Direction::printing)); },
     "Becomes `date_format`. The pattern must be a constant, and is converted.", Use::scalar},
    {"unix_micros_to_utc_timestamp", "(BIGINT) -> TIMESTAMP", from_micros,
     "Becomes `timestamp_micros`, but NULL outside the years 1400 to 9999."},
    {"utc_to_unix_micros", "(TIMESTAMP) -> BIGINT", to_micros, "Becomes `unix_micros`."},
    {"from_utc_timestamp", "(TIMESTAMP, STRING) -> TIMESTAMP", shifted, "An unknown zone leaves the time as it is."},
    {"to_utc_timestamp", "(TIMESTAMP, STRING) -> TIMESTAMP", shifted,
     "NULL for a time that clocks skip or repeat. An unknown zone leaves the time as it is."},
};

}  // namespace

std::span<const Function> time_format_functions() { return time_format_family; }

}  // namespace galley::translate
