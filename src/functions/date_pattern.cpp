#include "functions/date_pattern.h"

#include <ranges>

#include "base/calendar.h"
#include "base/unicode.h"

namespace galley {
namespace {

using namespace date_part;
using enum DateField;
using PartForm = decltype(Part::form);
using Sign = Digits::Sign;

/// The digits of the greatest Long.
constexpr std::size_t most_digits = 19;

/// Short, full and narrow.
template <std::size_t count>
using Vocabulary = std::array<std::array<std::string_view, count>, 3>;

constexpr Vocabulary<2> eras{{{"BC", "AD"}, {"Before Christ", "Anno Domini"}, {"B", "A"}}};
constexpr Vocabulary<4> quarters{
    {{"Q1", "Q2", "Q3", "Q4"}, {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}, {"1", "2", "3", "4"}}};
constexpr Vocabulary<12> months{{{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"},
                                 english_months,
                                 {"J", "F", "M", "A", "M", "J", "J", "A", "S", "O", "N", "D"}}};
constexpr Vocabulary<7> weekdays{
    {{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}, english_weekdays, {"M", "T", "W", "T", "F", "S", "S"}}};
constexpr Vocabulary<6> day_period_names{
    {{"midnight", "noon", "in the morning", "in the afternoon", "in the evening", "at night"},
     {"midnight", "noon", "in the morning", "in the afternoon", "in the evening", "at night"},
     {"mi", "n", "in the morning", "in the afternoon", "in the evening", "at night"}}};
constexpr std::array<std::string_view, 2> half_days{"AM", "PM"};

// Each of these gives the form for a run of `count` letters, or nothing if there is no such run.

std::optional<PartForm> only_if(bool allowed, PartForm form) {
  return allowed ? std::optional(std::move(form)) : std::nullopt;
}

std::optional<PartForm> word(DateField field, const auto& vocabulary, std::int64_t first, std::size_t count) {
  if (count > 5) return std::nullopt;
  return Word{field, vocabulary[count <= 3 ? 0 : count - 3], first};
}

std::optional<PartForm> long_number(DateField field, Sign sign, std::size_t count) {
  return only_if(count <= most_digits, Digits{field, count, most_digits, sign});
}

std::optional<PartForm> small_number(DateField field, std::size_t count, std::size_t greatest_width = 2) {
  if (count == 1) return long_number(field, Sign::if_negative, count);
  return only_if(count <= greatest_width, Digits{field, count, greatest_width});
}

std::optional<PartForm> year_number(DateField field, std::size_t count) {
  if (count == 2) return TwoDigitYear{field};
  return long_number(field, count < 4 ? Sign::if_negative : Sign::if_negative_or_wide, count);
}

std::optional<PartForm> iso_offset(std::optional<std::string_view> zero, std::size_t count) {
  return only_if(
      count <= 5,
      Offset{.style = {
                 .zero = zero, .colons = count == 3 || count == 5, .always_minutes = count > 1, .seconds = count > 3}});
}

std::optional<PartForm> gmt_offset(std::size_t count) {
  return only_if(count == 1 || count == 4, Offset{"GMT", count == 1 ? brief_gmt_offset : full_gmt_offset});
}

std::optional<PartForm> part_form_of(char letter, std::size_t count) {
  switch (letter) {
    case 'G':
      return word(era, eras, 0, count);
    case 'u':
      return year_number(year, count);
    case 'y':
      return year_number(year_of_era, count);
    case 'Y':
      return year_number(week_based_year, count);
    case 'Q':
    case 'q':
      return count <= 2 ? small_number(quarter, count) : word(quarter, quarters, 1, count);
    case 'M':
    case 'L':
      return count <= 2 ? small_number(month, count) : word(month, months, 1, count);
    case 'w':
      return only_if(count <= 2, Digits{week_of_year, count, 2});
    case 'W':
      return only_if(count == 1, Digits{week_of_month, 1, 1});
    case 'd':
      return small_number(day_of_month, count);
    case 'D':
      return small_number(day_of_year, count, 3);
    case 'g':
      return long_number(modified_julian_day, Sign::if_negative, count);
    case 'F':
      return small_number(weekday_from_first_of_month, count, 1);
    case 'E':
      return word(weekday, weekdays, 1, count);
    case 'e':
    case 'c':
      if (count > 2) return word(weekday, weekdays, 1, count);
      return only_if(letter == 'e' || count == 1, Digits{weekday_from_sunday, count, count});
    case 'a':
      return only_if(count == 1, Word{half_day, half_days, 0});
    case 'B':
      return count == 1 || count > 3 ? word(day_period, day_period_names, 0, count) : std::nullopt;
    case 'H':
      return small_number(hour, count);
    case 'k':
      return small_number(clock_hour, count);
    case 'K':
      return small_number(hour_of_half_day, count);
    case 'h':
      return small_number(clock_hour_of_half_day, count);
    case 'm':
      return small_number(minute, count);
    case 's':
      return small_number(second, count);
    case 'S':
      return only_if(count <= 9, Fraction{count});
    case 'n':
      return long_number(nano_of_second, Sign::never, count);
    case 'A':
      return long_number(milli_of_day, Sign::never, count);
    case 'N':
      return long_number(nano_of_day, Sign::never, count);
    case 'X':
      return iso_offset("Z", count);
    case 'x':
      return iso_offset(std::nullopt, count);
    case 'Z':
      return count < 4 ? iso_offset(std::nullopt, 2) : count == 4 ? gmt_offset(count) : iso_offset("Z", count);
    case 'O':
      return gmt_offset(count);
    case 'V':
      return only_if(count == 2, ZoneId{});
    case 'z':
      return only_if(count <= 4, ZoneName{{.full = count == 4}});
    case 'v':
      return only_if(count == 1 || count == 4, ZoneName{{.full = count == 4, .seasonal = false}});
    default:
      return std::nullopt;
  }
}

/// The digits of a part that always has equally many, else 0.
std::size_t fixed_width(const Part& part) {
  if (part.padded_width > 0) return 0;
  if (std::holds_alternative<TwoDigitYear>(part.form)) return 2;
  if (const auto* const fraction = std::get_if<Fraction>(&part.form)) return fraction->width;
  const auto* const digits = std::get_if<Digits>(&part.form);
  return digits && digits->sign == Sign::never && digits->least_width == digits->greatest_width ? digits->least_width
                                                                                                : 0;
}

class PatternCompiler {
 public:
  explicit PatternCompiler(std::string_view pattern) : pattern_(pattern), scanner_{pattern} {}

  std::vector<Part> compile() && {
    while (!scanner_.rest.empty()) add_next();
    while (!open_sections_.empty()) close_section();
    reserve_digits();
    return std::move(parts_);
  }

 private:
  Error refusal(std::string_view cause) const {
    return Error(Code::script, "{} is not a date pattern: {}", shown(pattern_), cause);
  }

  std::string_view take_front(std::size_t size) {
    const std::string_view front = scanner_.rest.substr(0, size);
    scanner_.rest.remove_prefix(front.size());
    return front;
  }

  std::string_view take_run(char letter) { return take_front(scanner_.rest.find_first_not_of(letter)); }

  void add_next() {
    const char next = scanner_.rest.front();
    if (is_ascii_letter(next)) {
      add_field();
    } else if (scanner_.take("'")) {
      add_quoted();
    } else if (scanner_.take("[")) {
      open_sections_.push_back(parts_.size());
      parts_.push_back({OptionalBegin{}});
    } else if (scanner_.take("]")) {
      close_section();
    } else if (next == '#' || next == '{' || next == '}') {
      throw refusal(formatted("{} is reserved", next)).hint("put it between apostrophes");
    } else {
      add_literal(take_front(1));
    }
  }

  void add_field() {
    const std::size_t padded_width = take_run('p').size();
    if (scanner_.rest.empty() || !is_ascii_letter(scanner_.rest.front())) throw refusal("a field must follow p");
    const std::string_view run = take_run(scanner_.rest.front());
    auto form = part_form_of(run.front(), run.size());
    if (!form)
      throw refusal(formatted("there is no field {}", shown(run))).hint("put literal letters between apostrophes");
    parts_.push_back({*std::move(form), padded_width});
  }

  void add_quoted() {
    std::string text;
    while (true) {
      text += take_front(scanner_.rest.find('\''));
      if (!scanner_.take("'")) throw refusal("an apostrophe is not closed");
      if (!scanner_.take("'")) break;
      text += '\'';
    }
    add_literal(text.empty() ? "'" : text);
  }

  void add_literal(std::string_view text) {
    if (parts_.empty() || !std::holds_alternative<Literal>(parts_.back().form)) parts_.push_back({Literal{}});
    std::get<Literal>(parts_.back().form).text += text;
  }

  void close_section() {
    if (open_sections_.empty()) throw refusal("] has no [ before it");
    std::get<OptionalBegin>(parts_[open_sections_.back()].form).end = parts_.size();
    open_sections_.pop_back();
    parts_.push_back({OptionalEnd{}});
  }

  void reserve_digits() {
    std::size_t following = 0;
    for (Part& part : parts_ | std::views::reverse) {
      const std::size_t width = fixed_width(part);
      auto* const digits = std::get_if<Digits>(&part.form);
      if (digits && width == 0 && part.padded_width == 0) digits->reserved = following;
      following = width > 0 ? following + width : 0;
    }
  }

  std::string_view pattern_;
  DateScanner scanner_;
  std::vector<Part> parts_;
  std::vector<std::size_t> open_sections_;
};

}  // namespace

std::vector<Part> compile_date_pattern(std::string_view pattern) {
  if (pattern.size() > max_date_pattern_bytes) {
    throw Error(Code::limit, "the date pattern {} is longer than {} bytes", shown(pattern), max_date_pattern_bytes);
  }
  return PatternCompiler(pattern).compile();
}

}  // namespace galley
