#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/nanoseconds.h"
#include "translate/time_formats.h"
#include "translate/times.h"

// From a time to its text in a format.
namespace galley::translate {
namespace {

using enum TimePart;

constexpr int nanosecond_digits = 9;

enum class LetterCase : std::uint8_t { lower, upper, capitalized };

LetterCase case_of(const FormatElement& element) {
  const auto is_upper = [](char c) { return c != ascii_lower(c); };
  if (!is_upper(element.text[0])) return LetterCase::lower;
  return element.part == meridiem || is_upper(element.text[1]) ? LetterCase::upper : LetterCase::capitalized;
}

std::string in_case(std::string word, LetterCase letters) {
  if (letters != LetterCase::capitalized)
    std::ranges::transform(word, word.begin(), letters == LetterCase::lower ? ascii_lower : ascii_upper);
  return word;
}

bool is_name(const FormatElement& element) { return element.part == month_name || element.part == day_name; }

/// An offset prints nothing.
bool is_fixed(const FormatElement& element) { return element.part <= separator || element.part >= offset_hours; }

std::string meridiem_text(const FormatElement& element, char letter) {
  return in_case(element.width == 2 ? formatted("{}m", letter) : formatted("{}.m.", letter), case_of(element));
}

int power_of_ten(int exponent) { return exponent <= 0 ? 1 : 10 * power_of_ten(exponent - 1); }

/// What a year is taken modulo.
int year_modulus(const FormatElement& element) { return power_of_ten(std::min(element.width, 4)); }

std::int64_t days_into_year(std::int64_t days) { return days - days_of(date_of(days).year, 1, 1); }

std::int64_t number_of(const FormatElement& element, LocalTime time) {
  const Date date = time.date();
  const std::int64_t thursday = time.days() + 4 - weekday_of(time.days());
  switch (element.part) {
    case iso_year:
      return date_of(thursday).year % year_modulus(element);
    case quarter:
      return (date.month + 2) / 3;
    case month:
    case month_name:
      return date.month;
    case week_of_year:
      return days_into_year(time.days()) / 7 + 1;
    case week_of_month:
      return (date.day + 6) / 7;
    case iso_week:
      return days_into_year(thursday) / 7 + 1;
    case day:
      return date.day;
    case day_of_year:
      return days_into_year(time.days()) + 1;
    case weekday:
      return weekday_of(time.days()) % 7 + 1;
    case iso_weekday:
    case day_name:
      return weekday_of(time.days());
    case hour:
      return time.hour();
    case half_day_hour:
      return (time.hour() + 11) % 12 + 1;
    case minute:
      return time.minute();
    case second:
      return time.second();
    case second_of_day:
      return time.second_of_day();
    case fraction:
      return time.nanos / power_of_ten(nanosecond_digits - element.width);
    default:
      return date.year % year_modulus(element);
  }
}

std::string printed_element(const FormatElement& element, LocalTime time) {
  if (is_fixed(element)) return element.text;
  if (element.part == meridiem) return meridiem_text(element, time.hour() < 12 ? 'a' : 'p');
  const std::int64_t number = number_of(element, time);
  const int least = element.is_unpadded ? 1 : element.width;
  if (!is_name(element)) return formatted("{:0{}}", number, least);
  const std::string_view name = names_of(element.part)[number - 1].substr(0, element.width);
  return in_case(formatted("{:<{}}", name, least), case_of(element));
}

std::string name_letters(const FormatElement& element) {
  return std::string(element.width == short_name_width ? 3 : 4, element.part == month_name ? 'M' : 'E');
}

bool has_blanks(const FormatElement& name) { return name.width == long_name_width && !name.is_unpadded; }

/// Those of Spark's pattern, with the zeros that a wide element has in front. Empty if there are none.
std::string letters_for(const FormatElement& element) {
  const auto run = [&](char letter, int most) {
    if (element.is_unpadded) return std::string(1, letter);
    return std::string(std::max(element.width - most, 0), '0').append(std::min(element.width, most), letter);
  };
  constexpr std::array two_digit_parts{month, day, hour, half_day_hour, minute, second, quarter};
  if (const auto* found = std::ranges::find(two_digit_parts, element.part); found != two_digit_parts.end())
    return run("MdHhmsQ"[found - two_digit_parts.begin()], 2);
  switch (element.part) {
    case year:
    case round_year:
      return element.width >= 4 || (element.width == 2 && !element.is_unpadded) ? run('y', 4) : "";
    case day_of_year:
      return run('D', 3);
    case fraction:
      return element.is_unpadded ? "" : run('S', nanosecond_digits);
    case meridiem:
      return meridiem_text(element, 'a') == "AM" ? "a" : "";
    case month_name:
    case day_name:
      return case_of(element) == LetterCase::capitalized && !has_blanks(element) ? name_letters(element) : "";
    default:
      return "";
  }
}

Value spark_number(const FormatElement& element, const Value& time) {
  const auto of_time = [&](Template form) { return spark(Kind::integer, form, time); };
  switch (element.part) {
    case week_of_year:
      return of_time("(dayofyear($1) + 6) DIV 7");
    case week_of_month:
      return of_time("(day($1) + 6) DIV 7");
    case iso_week:
      return of_time("weekofyear($1)");
    case weekday:
      return of_time("dayofweek($1)");
    case iso_weekday:
      return of_time("weekday($1) + 1");
    case second_of_day:
      return of_time("pmod(unix_seconds($1), 86400)");
    case fraction:
      if (is_fine_time(time.expr)) return fraction_digits_of(time, element.width);
      return spark(Kind::integer, "CAST(date_format($1, $2) AS INT)", time, std::string(element.width, 'S'));
    default:
      const Value whole = element.part == iso_year ? of_time("date_part('YEAROFWEEK', $1)") : of_time("year($1)");
      return element.width >= 4 ? whole : spark(Kind::integer, "$1 % $2", whole, year_modulus(element));
  }
}

/// For an element that Spark's patterns lack.
Value spark_text(const FormatElement& element, const Value& time) {
  if (element.part == meridiem) {
    return spark(Kind::string, "CASE WHEN hour($1) < 12 THEN $2 WHEN hour($1) >= 12 THEN $3 END", time,
                 meridiem_text(element, 'a'), meridiem_text(element, 'p'));
  }
  if (!is_name(element)) {
    Value digits = spark_cast(spark_number(element, time), Kind::string);
    if (element.is_unpadded || element.width == 1) return digits;
    return spark(Kind::string, "lpad($1, $2, '0')", digits, element.width);
  }
  Value name = spark(Kind::string, "date_format($1, $2)", time, name_letters(element));
  if (const LetterCase letters = case_of(element); letters != LetterCase::capitalized)
    name = spark_call(Kind::string, letters == LetterCase::lower ? "lower" : "upper", {name});
  return has_blanks(element) ? spark(Kind::string, "rpad($1, $2, ' ')", name, long_name_width) : name;
}

/// A stretch of a format that one call prints, or an element without letters, or a mere text.
struct FormatStretch {
  std::string pattern;
  const FormatElement* element = nullptr;
  std::string text;
};

/// Spark's own treatment of a pattern mistakes an apostrophe in a text.
bool fits_in_pattern(std::string_view fixed) {
  return !fixed.contains('\'') && find_invalid_utf8(fixed) == std::string_view::npos;
}

std::string quoted_for_pattern(const std::string& fixed) {
  const auto has_meaning = [](char c) { return is_ascii_letter(c) || std::string_view("[]{}#").contains(c); };
  return std::ranges::any_of(fixed, has_meaning) ? formatted("'{}'", fixed) : fixed;
}

std::vector<FormatStretch> stretches_of(const TimeFormat& format, bool is_fine = false) {
  std::vector<FormatStretch> stretches;
  std::string fixed;
  const auto ends_in_pattern = [&] { return !stretches.empty() && !stretches.back().pattern.empty(); };
  const auto flush = [&] {
    if (ends_in_pattern() && fits_in_pattern(fixed)) {
      stretches.back().pattern += quoted_for_pattern(fixed);
    } else if (!fixed.empty()) {
      stretches.push_back({.text = fixed});
    }
    fixed.clear();
  };
  for (const FormatElement& element : format.elements) {
    if (is_fixed(element)) {
      fixed += element.text;
    } else if (const std::string letters = letters_for(element);
               letters.empty() || (is_fine && element.part == fraction)) {
      flush();
      stretches.push_back({.element = &element});
    } else {
      if (!fits_in_pattern(fixed)) flush();
      const std::string more = quoted_for_pattern(std::exchange(fixed, {})) + letters;
      const bool would_merge = ends_in_pattern() && more == letters && stretches.back().pattern.ends_with(more.front());
      if (!ends_in_pattern() || would_merge) stretches.emplace_back();
      stretches.back().pattern += more;
    }
  }
  flush();
  return stretches;
}

}  // namespace

std::optional<std::string> spark_pattern(const TimeFormat& format) {
  const std::vector<FormatStretch> stretches = stretches_of(format);
  return stretches.size() == 1 && !stretches[0].pattern.empty() ? std::optional(stretches[0].pattern) : std::nullopt;
}

Value print_time(const Value& time, const TimeFormat& format) {
  if (time.is_null) return null_of(Kind::string);
  if (const std::optional<LocalTime> constant = constant_time(time)) {
    std::string whole;
    for (const FormatElement& element : format.elements) whole += printed_element(element, *constant);
    return literal(whole);
  }
  std::vector<Operand> pieces;
  const Value cut = without_nanoseconds(time);
  for (const FormatStretch& stretch : stretches_of(format, is_fine_time(time.expr))) {
    pieces.emplace_back(stretch.element ? spark_text(*stretch.element, stretch.element->part == fraction ? time : cut)
                        : stretch.pattern.empty() ? literal(stretch.text)
                                                  : spark(Kind::string, "date_format($1, $2)", cut, stretch.pattern));
  }
  Value whole = pieces.size() == 1 ? Value(std::move(pieces[0].expr), Kind::string)
                                   : spark_call(Kind::string, "concat", std::move(pieces));
  if (std::ranges::all_of(format.elements, is_fixed))
    whole = spark(Kind::string, "CASE WHEN $1 IS NOT NULL THEN $2 END", time, whole);
  return std::move(whole)
      .never_null(!time.may_be_null)
      .ascii(std::ranges::all_of(format.elements, is_ascii, &FormatElement::text));
}

}  // namespace galley::translate
