#include "functions/bounds.h"
#include "functions/date_pattern.h"
#include "functions/instant.h"
#include "functions/library.h"
#include "functions/zone.h"
#include "spi/scalar.h"

namespace galley {
namespace {

/// Reads every argument that is an instant, so that several functions of one text parse it once.
const FunctionPtr& instant_reader() {
  static const FunctionPtr reader = scalar(
      {.name = "instant",
       .doc = "Milliseconds since 1970, from a number of seconds or milliseconds, or from ISO 8601 with an offset.",
       .effect = Effect::may_fail},
      [](std::string_view text) { return parse_instant(text); });
  return reader;
}

/// A function of a zone and an instant that gives one part of the local time.
FunctionPtr local_part(const std::string& name, const char* doc, const char* example_result, const ResultBounds& bounds,
                       auto part) {
  return scalar({.name = name,
                 .doc = doc,
                 .example = {name + "('Asia/Kathmandu', '2024-02-29T23:45:07Z')", example_result},
                 .effect = Effect::may_fail,
                 .readers = {nullptr, &instant_reader()},
                 .bounds = bounds},
                [part](Zone& zone, std::int64_t instant) { return part(zone.local_time(instant)); });
}

void append_zoned_time(std::string& out, Zone& zone, std::int64_t instant) {
  append_local_time(out, zone.local_time(instant));
  append_offset(out, zone.offset_at(floor_div(instant, 1000)));
  if (!zone.is_bare_offset()) out.append("[").append(zone.id()).append("]");
}

void add_instant_functions(Registry& registry) {
  const FunctionPtr* const instant = &instant_reader();
  registry.add(scalar(
      {.name = "DT_EPOCH",
       .doc =
           "The seconds from 1970 to an instant. An instant is a number of seconds, or from 1e11 on of milliseconds, "
           "or ISO 8601 with an offset.",
       .example = {"DT_EPOCH('2024-02-29T12:34:56Z')", "1709210096"},
       .readers = {instant}},
      [](std::int64_t milliseconds) { return milliseconds / 1000; }));
  registry.add(scalar({.name = "DT_BEFORE",
                       .doc = "True when the first instant is earlier than the second.",
                       .example = {"DT_BEFORE(59, '1970-01-01T00:01Z')", "true"},
                       .readers = {instant, instant}},
                      [](std::int64_t first, std::int64_t second) { return first < second; }));
  registry.add(scalar({.name = "DT_AFTER",
                       .doc = "True when the first instant is later than the second.",
                       .example = {"DT_AFTER(60, '1970-01-01T00:01Z')", "false"},
                       .readers = {instant, instant}},
                      [](std::int64_t first, std::int64_t second) { return first > second; }));
}

void add_local_parts(Registry& registry) {
  registry.add(local_part("DT_YEAR", "The year in the zone at the instant. The year before 1 is 0.", "2024", {},
                          [](LocalTime time) { return time.date().year; }));
  registry.add(local_part("DT_MONTH", "The month in the zone at the instant, from 1.", "3", from_to(1, 12),
                          [](LocalTime time) { return time.date().month; }));
  registry.add(local_part("DT_DAY", "The day of the month in the zone at the instant, from 1.", "1", from_to(1, 31),
                          [](LocalTime time) { return time.date().day; }));
  registry.add(local_part("DT_DOW", "The weekday in the zone at the instant, from 1 for Monday to 7 for Sunday.", "5",
                          from_to(1, 7), [](LocalTime time) { return weekday_of(time.days()); }));
  registry.add(local_part("DT_HOUR", "The hour in the zone at the instant, from 0 to 23.", "5", from_to(0, 23),
                          [](LocalTime time) { return time.hour(); }));
  registry.add(local_part("DT_MINUTE", "The minute in the zone at the instant.", "30", from_to(0, 59),
                          [](LocalTime time) { return time.minute(); }));
  registry.add(local_part("DT_SECOND", "The second in the zone at the instant.", "7", from_to(0, 59),
                          [](LocalTime time) { return time.second(); }));
}

void add_text_functions(Registry& registry) {
  registry.add(scalar(
      {.name = "DT_TZ",
       .doc = "The local time in the zone at the instant, as ISO 8601 with the zone's id. An unknown zone means GMT.",
       .example = {"DT_TZ('Europe/Berlin', 1709210096)", "2024-02-29T13:34:56+01:00[Europe/Berlin]"},
       .effect = Effect::may_fail,
       .readers = {nullptr, &instant_reader()}},
      [text = std::string()](Zone& zone, std::int64_t instant, TextArena& arena) mutable {
        text.clear();
        append_zoned_time(text, zone, instant);
        return arena.copy(text);
      }));
  registry.add(
      scalar({.name = "DT_FORMAT",
              .doc = "The local time in the zone at the instant, written by a pattern of Java's DateTimeFormatter.",
              .example = {"DT_FORMAT('Asia/Tokyo', 'EEE d MMM yyyy HH:mm', 0)", "Thu 1 Jan 1970 09:00"},
              .effect = Effect::may_fail,
              .readers = {nullptr, nullptr, &instant_reader()}},
             [](Zone& zone, DateFormatter& pattern, std::int64_t instant, TextArena& arena) {
               return arena.copy(pattern.format(zone, instant));
             }));
  registry.add(
      scalar({.name = "DT_PARSE",
              .doc = "The seconds since 1970 of a text, read by a pattern of Java's DateTimeFormatter. "
                     "The zone counts unless the text gives an offset or a zone.",
              .example = {"DT_PARSE('Asia/Tokyo', 'dd.MM.yyyy', '02.01.1970')", "54000"},
              .effect = Effect::may_fail},
             [](Zone& zone, DateParser& pattern, std::string_view text) { return pattern.parse(zone, text); }));
}

}  // namespace

void add_datetime_functions(Registry& registry) {
  add_instant_functions(registry);
  add_local_parts(registry);
  add_text_functions(registry);
}

}  // namespace galley
