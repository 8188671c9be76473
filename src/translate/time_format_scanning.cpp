#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "translate/time_formats.h"

// Taking a constant text apart by a format.
namespace galley::translate {
namespace {

using enum TimePart;

bool is_separator(char c) { return template_separators.contains(c); }

/// As Impala reads an INT: with white space around it, and a mere sign for 0.
std::optional<std::int64_t> integer_of(std::string_view written) {
  const std::size_t first = written.find_first_not_of(ascii_blanks);
  if (first == std::string_view::npos) return std::nullopt;
  written = written.substr(first, written.find_last_not_of(ascii_blanks) + 1 - first);
  const bool is_negative = written.starts_with('-');
  if (is_negative || written.starts_with('+')) written.remove_prefix(1);
  if (!std::ranges::all_of(written, is_digit)) return std::nullopt;
  const std::optional<std::int64_t> number = written.empty() ? 0 : parse_long(written);
  return number && is_negative ? -*number : number;
}

Range range_of_part(TimePart part) {
  switch (part) {
    case month:
    case half_day_hour:
      return {1, 12};
    case iso_week:
      return {1, 53};
    case day:
      return {1, 31};
    case day_of_year:
      return {1, 366};
    case iso_weekday:
      return {1, 7};
    case hour:
      return {0, 23};
    case minute:
    case second:
    case offset_minutes:
      return {0, 59};
    case second_of_day:
      return {0, 86'399};
    case fraction:
      return range_of(Kind::integer);
    case offset_hours:
      return {-15, 15};
    default:
      return {0, 9999};
  }
}

class Scanner {
 public:
  Scanner(std::string_view input, const TimeFormat& format) : rest_(input), format_(format) {}

  std::optional<Captures> scan() && {
    for (const FormatElement& element : format_.elements) {
      if (!read(element)) return std::nullopt;
      follows_separator_ = element.part == separator;
    }
    if (format_.is_template && !rest_.empty()) return std::nullopt;
    return std::move(captures_);
  }

 private:
  bool read(const FormatElement& element) {
    switch (element.part) {
      case separator:
        if (!format_.is_exact) return follows_separator_ || read_separators();
        [[fallthrough]];
      case text:
        return take(element.text.size()) == element.text;
      case marker:
        return skip(element.text);
      case month_name:
      case day_name:
        return read_name(element);
      case meridiem:
        return read_meridiem(element);
      default:
        return format_.is_template ? read_template_number(element) : read_pattern_number(element);
    }
  }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// In any letter case.
  bool skip(std::string_view word) {
    return equal_ignoring_case(rest_.substr(0, word.size()), word) && !take(word.size()).empty();
  }

  /// A minus before TZH may go with them, since that number is only checked.
  bool read_separators() { return !take(rest_.find_first_not_of(template_separators)).empty(); }

  bool read_name(const FormatElement& element) {
    const int least = format_.is_strict(element) ? element.width : 1;
    const std::span<const std::string_view> names = names_of(element.part);
    const auto found = std::ranges::find_if(
        names, [&](std::string_view name) { return skip(formatted("{:<{}}", name.substr(0, element.width), least)); });
    if (found == names.end()) return false;
    captures_.erase(element.part == month_name ? month : iso_weekday);
    captures_[element.part] = found->substr(0, short_name_width);
    return true;
  }

  bool read_meridiem(const FormatElement& element) {
    const std::string_view letter = take(1);
    captures_[meridiem] = letter;
    const auto skip_rest = [&](std::string_view word) {
      return (!format_.is_strict(element) || std::ssize(word) + 1 == element.width) && skip(word);
    };
    return (equal_ignoring_case(letter, "a") || equal_ignoring_case(letter, "p")) &&
           (skip_rest(".m.") || skip_rest("m"));
  }

  /// It ends early at a separator.
  bool read_template_number(const FormatElement& element) {
    const bool is_signed = element.part == offset_hours && (rest_.starts_with('+') || rest_.starts_with('-'));
    const std::size_t most =
        std::min<std::size_t>(element.part == offset_hours ? 2 + is_signed : element.width, rest_.size());
    std::size_t length = is_signed;
    while (length < most && !is_separator(rest_[length])) ++length;
    if (format_.is_strict(element) && std::cmp_not_equal(length, element.width)) return false;
    return capture_number(element.part, take(length));
  }

  bool read_pattern_number(const FormatElement& element) {
    std::size_t length = element.width;
    if (rest_.size() < length) return false;
    while (element.width == 1 && length < rest_.size() && is_digit(rest_[length])) ++length;
    const std::string_view written = take(length);
    // Any character will do for the colon of an offset.
    if (element.part == offset_minutes) return capture_number(offset_minutes, written.substr(length - 2));
    if (element.part != offset_hours) return capture_number(element.part, written);
    const std::optional<std::int64_t> hours = integer_of(written.substr(1));
    captures_[offset_hours] = formatted("{}{:02}", written.front(), hours.value_or(0));
    return (written.starts_with('+') || written.starts_with('-')) && hours && range_of_part(hour).contains(*hours);
  }

  bool capture_number(TimePart part, std::string_view written) {
    std::optional<std::int64_t> number = integer_of(written);
    if (!number || !range_of_part(part).contains(*number)) return false;
    std::size_t digits = part <= iso_year ? written.size() : 2;
    for (std::size_t at = written.size(); part == fraction && at < 9; ++at) *number *= 10;
    if (part == fraction) digits = 9;
    captures_[part] = formatted("{:0{}}", *number, digits);
    return true;
  }

  std::string_view rest_;
  const TimeFormat& format_;
  bool follows_separator_ = false;
  Captures captures_;
};

}  // namespace

std::optional<Captures> scan_time(std::string_view text, const TimeFormat& format) {
  return Scanner(text, format).scan();
}

}  // namespace galley::translate
