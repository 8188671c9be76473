#include "translate/time_parsing.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "translate/times.h"

namespace galley::translate {
namespace {

constexpr std::string_view full_layout = "0000-00-00 00:00:00.000000000";
constexpr std::size_t date_length = 10;
constexpr std::size_t length_to_seconds = 19;
constexpr std::size_t fraction_digits = 9;
constexpr std::string_view any_day = "2000-01-01 ";

/// The texts of the year, month, day, hour, minute, second and fraction. Those that a time lacks are empty.
using Fields = std::array<std::string_view, 7>;

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(ascii_blanks), text.size()));
  return text.substr(0, text.find_last_not_of(ascii_blanks) + 1);
}

/// Impala looks for an offset only where the seconds end in the full layout.
std::string_view without_zone(std::string_view text) {
  if (text.ends_with('Z')) return text.substr(0, text.size() - 1);
  const std::size_t sign = text.find_first_of("+-", length_to_seconds);
  return sign != std::string_view::npos && sign + 2 < text.size() ? text.substr(0, sign) : text;
}

/// Of a text whose separators stand where `full_layout` has them, whatever is between.
std::optional<Fields> fields_by_place(std::string_view text) {
  const std::size_t size = text.size();
  if (size != date_length && (size < length_to_seconds || size > full_layout.size())) return std::nullopt;
  Fields fields;
  std::size_t field = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < size; ++at) {
    if (full_layout[at] == '0') continue;
    if (text[at] != full_layout[at] && !(at == date_length && text[at] == 'T')) return std::nullopt;
    fields[field++] = text.substr(start, at - start);
    start = at + 1;
  }
  fields[field] = text.substr(start);
  return fields;
}

/// Of a text with fields of one digit, or with several blanks before the time.
std::optional<Fields> fields_by_digits(std::string_view text) {
  constexpr std::string_view separators = "-- ::.";
  Fields fields;
  for (std::size_t field = 0; field < fields.size(); ++field) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const bool is_fraction = field == separators.size();
    if (field == 0 ? digits != 4 : digits == 0 || (digits > 2 && !is_fraction)) break;
    fields[field] = text.substr(0, std::min(digits, fraction_digits));
    text.remove_prefix(digits);
    const bool ends_date = field == 2;
    if (text.empty()) return ends_date || field >= 5 ? std::optional(fields) : std::nullopt;
    if (is_fraction || (text[0] != separators[field] && !(ends_date && text[0] == 'T'))) break;
    text.remove_prefix(text[0] == ' ' ? std::min(text.find_first_not_of(' '), text.size()) : 1);
  }
  return std::nullopt;
}

/// A field is read like any integer, so it may have blanks and a sign. -1 if it is no number.
std::int64_t number_in(std::string_view field) {
  return field.empty() ? 0 : parse_long(without_blanks(field)).value_or(-1);
}

std::optional<LocalTime> time_of(const std::optional<Fields>& fields) {
  if (!fields) return std::nullopt;
  std::array<std::int64_t, Fields().size()> numbers{};
  std::ranges::transform(*fields, numbers.begin(), number_in);
  auto [year, month, day, hour, minute, second, nanos] = numbers;
  if (std::ranges::min(numbers) < 0 || year < 1 || month < 1 || month > 12 || day < 1) return std::nullopt;
  if (day > days_in_month(year, month) || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  for (std::size_t digits = fields->back().size(); digits < fraction_digits; ++digits) nanos *= 10;
  return LocalTime{days_of(year, month, day) * seconds_per_day + hour * 3600 + minute * 60 + second,
                   static_cast<std::int32_t>(nanos)};
}

/// In the full layout, whatever follows nine digits of a second is ignored.
Value timestamp_in(std::string_view text) {
  const std::optional<Fields> fields = fields_by_place(text.substr(0, full_layout.size()));
  const std::optional<LocalTime> time = time_of(fields ? fields : fields_by_digits(text));
  return time ? timestamp_literal(*time) : null_of(Kind::timestamp);
}

}  // namespace

Value parse_timestamp(Context& context, const Value& text) {
  if (text.text) return timestamp_in(without_zone(without_blanks(*text.text)));
  context.remark("only the layouts that Impala reads, and no zone");
  context.warn("CAST",
               "a text that is read as a TIMESTAMP loses any digits beyond microseconds, and gives NULL for a few "
               "stray characters that Impala skips");
  constexpr std::string_view layouts = R"((?s)^\s*((?!0|1[0-3])\d{4}-\d\d?-\d\d?))"
                                       R"((?:(?: +|T)(\d\d?:\d\d?:\d\d?)(?:(\.\d{1,6})\d*)?)?)"
                                       R"((?:Z|(?<=\d.{18,19})[+-].+[^Z\s])?\s*\z|.+)";
  const Value plain = spark(Kind::string, "regexp_replace($1, $2, '$1 $2$3')", text, layouts);
  return cast_or_null(context, plain, Kind::timestamp);
}

Value parse_time_of_day(Context& context, const Value& text) {
  if (!text.text) {
    constexpr std::string_view before_bare_time = R"(^\s*(?=\d\d:\d\d:\d\d[.\d]*Z?\s*\z))";
    return parse_timestamp(context, spark(Kind::string, "regexp_replace($1, $2, $3)", text, before_bare_time, any_day));
  }
  const std::string_view bare = without_blanks(*text.text);
  if (bare.find(':') != 2) return parse_timestamp(context, text);
  const std::string dated = formatted("{}{}", any_day, bare.substr(0, bare.size() - (bare.ends_with('Z') ? 1 : 0)));
  const auto time = time_of(fields_by_place(std::string_view(dated).substr(0, full_layout.size())));
  return time ? timestamp_literal(*time) : null_of(Kind::timestamp);
}

Value parse_date(Context& context, const Value& text) {
  if (!text.text) {
    context.warn("CAST",
                 "a text that is not a DATE is an error in Impala, where Spark may give NULL or read a part of it");
    return spark_cast(text, Kind::date);
  }
  const std::string_view bare = without_blanks(*text.text);
  const std::optional<Fields> fields = fields_by_place(bare);
  const std::optional<LocalTime> time = time_of(fields ? fields : fields_by_digits(bare));
  if (!time) context.reject(formatted("{} is not a DATE", shown(*text.text)));
  return date_literal(time->days());
}

}  // namespace galley::translate
