#include "functions/sql_date_text.h"

#include <algorithm>

#include "functions/sql_moments.h"

namespace galley {
namespace {

using Text = std::string_view;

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

}  // namespace

TimestampWriter::TimestampWriter(Text pattern)
    : formatter_(compile_pattern(pattern, Use::writing)), zone_(session_zone) {}

Text TimestampWriter::write(std::int64_t micros, TextArena& arena) {
  const auto nanos = static_cast<std::int32_t>(floor_mod(micros, microseconds_per_second) * 1000);
  return arena.copy(formatter_.format(zone_, floor_div(micros, microseconds_per_second), nanos));
}

TimestampReader::TimestampReader(Text pattern) : pattern_(pattern), parts_(compile_pattern(pattern, Use::reading)) {}

std::expected<std::int64_t, Text> TimestampReader::try_read(Text text, bool uses_zone) {
  const auto reading = read_date_in_any_case(parts_, text);
  if (!reading) return std::unexpected("it does not match");
  std::optional<LocalTime> time = reading->fields.resolve_with_defaults();
  if (!time || std::abs(reading->offset.value_or(0)) > greatest_offset) return std::unexpected("there is no such time");
  if (uses_zone && reading->offset) {
    time->seconds -= *reading->offset;
  } else if (uses_zone && !reading->zone_id.empty()) {
    time->seconds = zones_.try_emplace(std::string(reading->zone_id), reading->zone_id).first->second.seconds_at(*time);
  }
  std::int64_t micros = 0;
  if (__builtin_add_overflow(Int128{time->seconds} * microseconds_per_second, time->nanos / 1000, &micros)) {
    return std::unexpected("it overflows TIMESTAMP");
  }
  return micros;
}

std::int64_t TimestampReader::read(Text text, bool uses_zone) {
  const auto micros = try_read(text, uses_zone);
  if (micros) return *micros;
  throw Error(Code::data, "cannot read {} by the date pattern {}: {}", shown(text), shown(pattern_), micros.error());
}

}  // namespace galley
