#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/time_formats.h"

// The regular expression with which Spark takes a text apart by a format. It checks the ranges that CAST would not.
namespace galley::translate {
namespace {

using enum TimePart;

constexpr std::string_view timestamp_years = R"(1[4-9]\d\d|[2-9]\d{3})";

std::string escaped(std::string_view fixed) {
  std::string regex;
  for (const char c : fixed) {
    if (std::string_view(R"(\^$.|?*+()[]{})").contains(c)) regex += '\\';
    regex += c;
  }
  return regex;
}

std::string digits(int count) {
  return count == 1 ? R"(\d)" : count == 2 ? R"(\d\d)" : formatted(R"(\d{{{}}})", count);
}

std::string zeros(int count) { return count > 0 ? formatted("0{{{}}}", count) : ""; }

std::string name_regex(const FormatElement& element, bool is_strict) {
  std::string names;
  for (const std::string_view name : names_of(element.part))
    names += formatted("|{:<{}}", name.substr(0, element.width), is_strict ? element.width : 1);
  names.erase(0, 1);
  return element.width == short_name_width ? formatted("((?i){})", names) : formatted("(?=(...))(?i:{})", names);
}

std::string pattern_number(const FormatElement& element) {
  const int width = element.width;
  switch (element.part) {
    case year:
      if (width == 1) return formatted(R"((\d\d?|{})(?!\d))", timestamp_years);
      return width == 2 ? R"((\d\d))" : formatted("{}({})", zeros(width - 4), timestamp_years);
    case fraction:
      return width == 1 ? R"((\d{1,9})(?!\d))" : formatted("{}({})", zeros(width - 9), digits(std::min(width, 9)));
    case offset_hours:
      return R"(([-+]\d\d))";
    case offset_minutes:
      return width == 2 ? R"((\d\d))" : R"(.(\d\d))";
    default:
      return width == 1 ? R"( ?0*(\d\d?)(?!\d))" : zeros(width - 2) + R"(([\d ]{2}))";
  }
}

/// What must hold at the start of a template's number.
std::string_view range_check(const FormatElement& element, const Type& type) {
  switch (element.part) {
    case year:
    case round_year:
    case iso_year:
      if (element.width < 4) return "";
      return type.is(Kind::date) ? "(?!0000)" : R"((?!(?:0\d|1[0-3])\d\d))";
    case iso_weekday:
      return "(?=[1-7])";
    case half_day_hour:
      return R"((?=0[1-9]|1[0-2]|[1-9](?!\d)))";
    case second_of_day:
      return R"((?!9\d{4}|8[7-9]\d{3}|86[4-9]\d\d))";
    case offset_hours:
      return R"((?!1[6-9]|[2-9]\d))";
    case offset_minutes:
      return R"((?![6-9]\d))";
    default:
      return "";
  }
}

class RegexWriter {
 public:
  RegexWriter(const TimeFormat& format, const Type& type) : format_(format), type_(type) {}

  TimeRegex write() && {
    std::string body;
    const std::vector<FormatElement>& elements = format_.elements;
    for (std::size_t at = 0; at < elements.size(); ++at) {
      const FormatElement& element = elements[at];
      body += regex_of(element, at + 1 < elements.size() ? elements[at + 1].part : std::optional<TimePart>());
      if (element.part > separator && element.part != marker) regex_.groups.push_back(element.part);
    }
    regex_.text = formatted("(?s)^(?:{}{})?.*", body, format_.is_template ? R"(\z)" : "");
    return std::move(regex_);
  }

 private:
  std::string regex_of(const FormatElement& element, std::optional<TimePart> next) {
    switch (element.part) {
      case separator:
        if (!format_.is_exact) return next == separator ? "" : formatted("[{}]++", template_separators);
        [[fallthrough]];
      case text:
        return escaped(element.text);
      case marker:
        return formatted("[{}{}]", ascii_upper(element.text[0]), ascii_lower(element.text[0]));
      case month_name:
      case day_name:
        return name_regex(element, format_.is_strict(element));
      case meridiem:
        if (!format_.is_strict(element)) return R"((?i:([ap])(?:m|\.m\.)))";
        return element.width == 2 ? "(?i:([ap])m)" : R"((?i:([ap])\.m\.))";
      default:
        if (format_.is_template) return template_number(element, next.value_or(separator));
        if (element.part == year) regex_.fewest_year_digits = element.width;
        return pattern_number(element);
    }
  }

  /// Only a separator or the end of the text cuts a number short.
  std::string template_number(const FormatElement& element, TimePart next) {
    const bool is_strict = format_.is_strict(element);
    const bool is_offset = element.part == offset_hours;
    const int width = is_offset ? 2 : element.width;
    const bool may_be_short = width > 1 && !is_strict && (next <= separator || next == offset_hours);
    if (element.part <= iso_year) regex_.fewest_year_digits = may_be_short ? 1 : width;
    const std::string number =
        !may_be_short       ? digits(width)
        : next == separator ? formatted(R"(\d{{1,{}}})", width)
                            : formatted(R"({}|\d{{1,{}}}(?![^{}]))", digits(width), width - 1, template_separators);
    const std::string_view sign = !is_offset ? "" : is_strict ? "[-+]" : "[-+]?";
    return formatted("{}{}({})", sign, range_check(element, type_), number);
  }

  const TimeFormat& format_;
  const Type& type_;
  TimeRegex regex_;
};

}  // namespace

TimeRegex time_regex(const TimeFormat& format, const Type& type) { return RegexWriter(format, type).write(); }

}  // namespace galley::translate
