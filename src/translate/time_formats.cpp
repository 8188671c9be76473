#include "translate/time_formats.h"

#include <algorithm>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/unicode.h"

// From the text of a format to its elements.
namespace galley::translate {
namespace {

using enum TimePart;

[[noreturn]] void reject_format(const Context& context, std::string_view format, std::string_view fault) {
  context.reject(formatted("the time format {} {}", shown(format), fault));
}

void check_not_blank(const Context& context, std::string_view written, const TimeFormat& format, Direction direction) {
  if (format.has_date()) return;
  if (direction == Direction::parsing) reject_format(context, written, "has no date");
  if (!format.has_time_of_day()) reject_format(context, written, "has no part of a time");
}

bool is_pattern_letter(char c) { return is_ascii_letter(c) && c != 'T' && c != 'Z'; }

bool is_offset(std::string_view rest) {
  if (!rest.starts_with('+') && !rest.starts_with('-')) return false;
  rest.remove_prefix(1);
  return rest == "hh" || rest == "hhmm" || rest == "hh:mm";
}

std::optional<TimePart> part_of_run(char letter, int width) {
  if (letter == 'M' && width >= short_name_width)
    return width == short_name_width ? std::optional(month_name) : std::nullopt;
  constexpr std::array parts{year, month, day, hour, minute, second, fraction};
  const std::size_t index = std::string_view("yMdHmsS").find(letter);
  return index < parts.size() ? std::optional(parts[index]) : std::nullopt;
}

struct Keyword {
  std::string_view name;
  TimePart part;
  int width;
};

/// A name comes before those that it begins with.
// clang-format off
constexpr Keyword keywords[] = {
    {"YYYY", year, 4}, {"YYY", year, 3}, {"YY", year, 2}, {"Y", year, 1}, {"RRRR", round_year, 4}, {"RR", round_year, 2},
    {"IYYY", iso_year, 4}, {"IYY", iso_year, 3}, {"IY", iso_year, 2}, {"IW", iso_week, 2}, {"ID", iso_weekday, 1},
    {"I", iso_year, 1}, {"Q", quarter, 1}, {"MM", month, 2}, {"MONTH", month_name, 9}, {"MON", month_name, 3},
    {"WW", week_of_year, 2}, {"W", week_of_month, 1},
    {"DDD", day_of_year, 3}, {"DD", day, 2}, {"DAY", day_name, 9}, {"DY", day_name, 3}, {"D", weekday, 1},
    {"HH24", hour, 2}, {"HH12", half_day_hour, 2}, {"HH", half_day_hour, 2}, {"MI", minute, 2},
    {"SSSSS", second_of_day, 5}, {"SS", second, 2},
    {"FF1", fraction, 1}, {"FF2", fraction, 2}, {"FF3", fraction, 3}, {"FF4", fraction, 4}, {"FF5", fraction, 5},
    {"FF6", fraction, 6}, {"FF7", fraction, 7}, {"FF8", fraction, 8}, {"FF9", fraction, 9}, {"FF", fraction, 9},
    {"AM", meridiem, 2}, {"PM", meridiem, 2}, {"A.M.", meridiem, 4}, {"P.M.", meridiem, 4},
    {"TZH", offset_hours, 3}, {"TZM", offset_minutes, 2}, {"T", marker, 1}, {"Z", marker, 1},
};
// clang-format on

bool skip(std::string_view& rest, std::string_view word) {
  if (!equal_ignoring_case(rest.substr(0, word.size()), word)) return false;
  rest.remove_prefix(word.size());
  return true;
}

char unescaped(char c) {
  const std::size_t index = std::string_view("bnrt").find(c);
  return index == std::string_view::npos ? c : "\b\n\r\t"[index];
}

/// Reads up to and with the closing `quote`, which is `"` or `\"`.
std::optional<std::string> read_quoted(std::string_view& rest, std::string_view quote) {
  std::string content;
  while (!skip(rest, quote)) {
    if (quote.size() > 1 && skip(rest, R"(\\\")")) {
      content += '"';
      continue;
    }
    const bool is_escaped = skip(rest, "\\");
    if (rest.empty()) return std::nullopt;
    content += is_escaped ? unescaped(rest.front()) : rest.front();
    rest.remove_prefix(1);
  }
  return content;
}

/// Why a template cannot parse, or nothing.
std::string_view conflict_in(const TimeFormat& format) {
  const auto count = [&](std::initializer_list<TimePart> parts) {
    return std::ranges::count_if(
        format.elements, [&](const FormatElement& element) { return std::ranges::contains(parts, element.part); });
  };
  const auto is_repeated = [&](const FormatElement& element) {
    const auto is_same = [&](const FormatElement& other) {
      return other.part == element.part && (other.part != marker || equal_ignoring_case(other.text, element.text));
    };
    return element.part > separator && std::ranges::count_if(format.elements, is_same) > 1;
  };
  if (std::ranges::any_of(format.elements, is_repeated) || count({year, round_year}) > 1 ||
      count({month, month_name}) > 1 || count({hour, half_day_hour}) > 1 || count({iso_weekday, day_name}) > 1 ||
      (format.has(day_of_year) && count({month, month_name, day}) > 0) ||
      (format.has(second_of_day) && count({hour, half_day_hour, minute, second}) > 0)) {
    return "has a part twice";
  }
  if (count({quarter, week_of_year, week_of_month, weekday}) > 0) return "has Q, WW, W or D, which only print";
  if (format.has(meridiem) && !format.has(half_day_hour)) return "has AM or PM without HH12";
  if (format.has(offset_minutes) && !format.has(offset_hours)) return "has TZM without TZH";
  const auto week_parts = count({iso_year, iso_week, iso_weekday, day_name});
  if (week_parts > 0 && (week_parts < 3 || count({year, round_year, month, month_name, day, day_of_year}) > 0))
    return "must have either all of IYYY, IW and a day of the week, or none of them and another kind of date";
  return {};
}

void check_template(const Context& context, std::string_view written, const TimeFormat& format, Direction direction,
                    const Type& time) {
  constexpr std::size_t longest = 100;
  if (written.size() > longest) reject_format(context, written, "is longer than 100 bytes");
  if (time.is(Kind::date) && format.has_time_of_day()) reject_format(context, written, "has a time of day, for a DATE");
  check_not_blank(context, written, format, direction);
  if (direction == Direction::parsing) {
    if (const std::string_view conflict = conflict_in(format); !conflict.empty())
      reject_format(context, written, conflict);
  } else if (format.has(offset_hours) || format.has(offset_minutes)) {
    reject_format(context, written, "has TZH or TZM, which only parse");
  }
}

}  // namespace

const FormatElement* TimeFormat::find(TimePart part) const {
  const auto found = std::ranges::find(elements, part, &FormatElement::part);
  return found == elements.end() ? nullptr : &*found;
}

bool TimeFormat::has_date() const {
  return std::ranges::any_of(elements, [](const FormatElement& one) { return one.part >= year && one.part < hour; });
}

bool TimeFormat::has_time_of_day() const {
  return std::ranges::any_of(elements, [](const FormatElement& one) { return one.part >= hour; });
}

std::span<const std::string_view> names_of(TimePart part) {
  return part == month_name ? std::span<const std::string_view>(english_months) : english_weekdays;
}

TimeFormat read_time_pattern(const Context& context, std::string_view pattern, Direction direction) {
  TimeFormat format;
  std::vector<FormatElement>& elements = format.elements;
  for (std::string_view rest = pattern; !rest.empty();) {
    const char first = rest.front();
    if (is_offset(rest) && format.has_time_of_day()) {
      elements.push_back({offset_hours, 3});
      if (rest.size() > 3) elements.push_back({offset_minutes, static_cast<int>(rest.size()) - 3});
      break;
    }
    if (!is_pattern_letter(first) && !is_digit(first)) {
      if (elements.empty() || elements.back().part != text) elements.push_back({text});
      elements.back().text += first;
      rest.remove_prefix(1);
      continue;
    }
    const auto width = static_cast<int>(std::min(rest.find_first_not_of(first), rest.size()));
    const std::optional<TimePart> part = part_of_run(first, width);
    if (!part) reject_format(context, pattern, formatted("has the unknown part {}", rest.substr(0, width)));
    if (!elements.empty() && elements.back().width == 1)
      reject_format(context, pattern, "needs a separator after a single letter");
    elements.push_back({*part, width, *part == month_name ? "Mon" : ""});
    rest.remove_prefix(width);
  }
  check_not_blank(context, pattern, format, direction);
  return format;
}

TimeFormat read_time_template(const Context& context, std::string_view written, Direction direction, const Type& time) {
  std::string_view rest = written;
  TimeFormat format{.is_template = true, .is_exact = skip(rest, "FX")};
  bool follows_fm = false;
  while (!rest.empty()) {
    if (rest.starts_with("\\'")) rest.remove_prefix(1);
    const std::string_view start = rest;
    const auto taken = [&] { return std::string(start.substr(0, start.size() - rest.size())); };
    if (template_separators.contains(rest.front())) {
      rest.remove_prefix(1);
      format.elements.push_back({separator, 1, taken()});
    } else if (skip(rest, "FM")) {
      follows_fm = true;
    } else if (skip(rest, "\"") || skip(rest, "\\\"")) {
      std::optional<std::string> content = read_quoted(rest, taken());
      if (!content) reject_format(context, written, "has a quote that is not closed");
      format.elements.push_back({text, 0, std::move(*content)});
      follows_fm = false;
    } else {
      const auto* keyword = std::ranges::find_if(keywords, [&](const Keyword& one) { return skip(rest, one.name); });
      if (keyword == std::end(keywords))
        reject_format(context, written, formatted("has an unknown part at {}", shown(rest)));
      format.elements.push_back({keyword->part, keyword->width, taken(), std::exchange(follows_fm, false)});
    }
  }
  check_template(context, written, format, direction, time);
  return format;
}

}  // namespace galley::translate
