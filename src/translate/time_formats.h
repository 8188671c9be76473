#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "translate/forms.h"

// Impala's two notations for the text of a time: the patterns of `from_unixtime` and its kin, and the SQL:2016
// templates of CAST ... FORMAT. Both become one list of elements, which drives printing and parsing.
namespace galley::translate {

enum class TimePart : std::uint8_t {
  text,
  separator,  ///< Of a template. Unless it is exact, any run of them stands for any other.
  // Of the date.
  year,
  round_year,
  iso_year,
  quarter,
  month,
  month_name,
  week_of_year,
  week_of_month,
  iso_week,
  day,
  day_of_year,
  weekday,  ///< Sunday is 1.
  iso_weekday,
  day_name,
  // Of the time of day.
  hour,
  half_day_hour,
  meridiem,
  minute,
  second,
  second_of_day,
  fraction,
  offset_hours,
  offset_minutes,
  marker,  ///< A template's T or Z.
};

struct FormatElement {
  TimePart part;
  /// In characters. When a pattern parses, a width of 1 takes any number of digits.
  int width = 0;
  /// As it is written, but a text without quotes and escapes.
  std::string text;
  /// After FM.
  bool is_unpadded = false;
};

struct TimeFormat {
  /// Null if there is none.
  const FormatElement* find(TimePart part) const;
  bool has(TimePart part) const { return find(part) != nullptr; }
  bool has_date() const;
  bool has_time_of_day() const;
  /// Whether a text must fill the whole width of the element.
  bool is_strict(const FormatElement& element) const { return is_exact && !element.is_unpadded; }

  std::vector<FormatElement> elements;
  bool is_template = false;
  /// After FX.
  bool is_exact = false;
};

enum class Direction : std::uint8_t { printing, parsing };

// Each rejects what Impala does.
TimeFormat read_time_pattern(const Context& context, std::string_view pattern, Direction direction);
/// `written` is what stands between the quotes, with its backslashes.
TimeFormat read_time_template(const Context& context, std::string_view written, Direction direction, const Type& time);

inline constexpr std::string_view template_separators = "-./,';: ";
inline constexpr int short_name_width = 3;
inline constexpr int long_name_width = 9;

/// Those of the months, or of the days from Monday on.
std::span<const std::string_view> names_of(TimePart part);

/// The text of a TIMESTAMP or a DATE.
Value print_time(const Value& time, const TimeFormat& format);
/// The one pattern with which Spark prints the same, if there is any.
std::optional<std::string> spark_pattern(const TimeFormat& format);

/// The TIMESTAMP or the DATE of a text, or NULL. Unless it `keeps_fraction`, that is only checked.
Value parse_time(Context& context, const Value& text, const TimeFormat& format, const Type& type,
                 bool keeps_fraction = true);

// The two ways in which `parse_time` takes a text apart. Of a name they take three letters, and of AM or PM one.

/// For a constant. Numbers are in their ranges, a year has as many digits as it had characters, and a fraction nine.
using Captures = std::map<TimePart, std::string>;
std::optional<Captures> scan_time(std::string_view text, const TimeFormat& format);

/// For a column. It matches every text as a whole, and for one that does not fit, its groups are empty.
/// Unlike Impala, it takes no sign, tab or line break within a number.
struct TimeRegex {
  std::string text;
  /// What each group holds. A pattern's numbers may have blanks.
  std::vector<TimePart> groups;
  int fewest_year_digits = 4;
};
TimeRegex time_regex(const TimeFormat& format, const Type& type);

}  // namespace galley::translate
