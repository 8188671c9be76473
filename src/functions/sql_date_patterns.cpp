#include <algorithm>
#include <expected>

#include "functions/bounds.h"
#include "functions/date_pattern.h"
#include "functions/sql_casts.h"
#include "functions/sql_moments.h"
#include "functions/sql_signatures.h"
#include "functions/sql_text_library.h"

// Dates and timestamps to and from text, by Spark's patterns. They are Java's, with fewer letters.
namespace galley {
namespace {

using enum SqlType::Id;
using Text = std::string_view;

constexpr Text default_pattern = "yyyy-MM-dd HH:mm:ss";

enum class Use { writing, reading };

void check_letters(Text pattern, Use use) {
  bool quoted = false;
  for (Text rest = pattern; !rest.empty();) {
    const Text run = rest.substr(0, rest.find_first_not_of(rest[0]));
    rest.remove_prefix(run.size());
    if (run[0] == '\'') quoted ^= run.size() % 2 == 1;
    const auto refuse_if = [&](Text letters, std::size_t least, Text hint) {
      if (quoted || !letters.contains(run[0]) || run.size() < least) return;
      throw Error(Code::script, "the date pattern {} cannot have {}", shown(pattern), shown(run))
          .hint(std::string(hint));
    };
    refuse_if("YWwuec", 1, "y is the year and E the day of the week; extract gives the fields of weeks");
    refuse_if("ABnNp", 1, "put literal letters between apostrophes");
    refuse_if("GMLEQq", 5, "four letters give the full name");
    refuse_if("y", 7, "a year has at most six digits");
    if (use == Use::reading) refuse_if("EFQq", 1, "that field can be written, but not read");
  }
}

std::vector<date_part::Part> compile_pattern(Text pattern, Use use) {
  using namespace date_part;
  std::vector<Part> parts = compile_date_pattern(pattern);
  check_letters(pattern, use);
  const bool has_era = std::ranges::any_of(parts, [](const Part& part) {
    const auto* const word = std::get_if<Word>(&part.form);
    return word && word->field == DateField::era;
  });
  const auto adapt = [&](auto& form) {
    if constexpr (requires { form.field; }) {
      if (form.field == DateField::year_of_era && !has_era) form.field = DateField::year;
    } else if constexpr (requires { form.may_be_shorter; }) {
      form.may_be_shorter = true;
    }
  };
  for (Part& part : parts) std::visit(adapt, part.form);
  return parts;
}

class TimestampWriter : public Prepared {
 public:
  explicit TimestampWriter(Text pattern) : formatter_(compile_pattern(pattern, Use::writing)) {}

  Text write(std::int64_t micros, TextArena& arena) {
    const auto nanos = static_cast<std::int32_t>(floor_mod(micros, microseconds_per_second) * 1000);
    return arena.copy(formatter_.format(zone_, floor_div(micros, microseconds_per_second), nanos));
  }

 private:
  DateFormatter formatter_;
  Zone zone_{session_zone};
};

class TimestampReader : public Prepared {
 public:
  explicit TimestampReader(Text pattern) : pattern_(pattern), parts_(compile_pattern(pattern, Use::reading)) {}

  /// The fault is returned, as throwing it would make a column of bad texts slow for `try_to_timestamp`.
  std::expected<std::int64_t, Text> try_read(Text text, bool uses_zone = true) {
    const auto reading = read_date_in_any_case(parts_, text);
    if (!reading) return std::unexpected("it does not match");
    std::optional<LocalTime> time = reading->fields.resolve_with_defaults();
    if (!time || std::abs(reading->offset.value_or(0)) > greatest_offset)
      return std::unexpected("there is no such time");
    if (uses_zone && reading->offset) {
      time->seconds -= *reading->offset;
    } else if (uses_zone && !reading->zone_id.empty()) {
      time->seconds =
          zones_.try_emplace(std::string(reading->zone_id), reading->zone_id).first->second.seconds_at(*time);
    }
    std::int64_t micros = 0;
    if (__builtin_add_overflow(Int128{time->seconds} * microseconds_per_second, time->nanos / 1000, &micros)) {
      return std::unexpected("it overflows TIMESTAMP");
    }
    return micros;
  }

  std::int64_t read(Text text, bool uses_zone = true) {
    const auto micros = try_read(text, uses_zone);
    if (micros) return *micros;
    throw Error(Code::data, "cannot read {} by the date pattern {}: {}", shown(text), shown(pattern_), micros.error());
  }

 private:
  std::string pattern_;
  std::vector<date_part::Part> parts_;
  /// Those that texts have named.
  std::map<std::string, Zone, std::less<>> zones_;
};

/// Without a pattern it is a cast, and a value that is already a date or a timestamp needs none.
Resolver cast_or_read(SqlType result, Signature by_pattern, bool gives_null = false) {
  return
      [result, gives_null, read = one_of({std::move(by_pattern)})](SqlArguments arguments) -> std::optional<Signature> {
        if (arguments.empty()) return std::nullopt;
        const SqlType from = arguments[0].type;
        const FunctionPtr cast = kernels::sql_cast(from, result, gives_null);
        if (arguments.size() == 1) return cast ? std::optional(Signature{{from}, cast}) : std::nullopt;
        if (arguments.size() != 2 || !(from.is(date) || from.is_timestamp())) return read(arguments);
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
