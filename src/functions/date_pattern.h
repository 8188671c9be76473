#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "functions/date_fields.h"
#include "functions/instant.h"
#include "functions/zone.h"
#include "functions/zone_names.h"

namespace galley {

inline constexpr std::size_t max_date_pattern_bytes = 10'000;

/// What a date pattern is made of.
namespace date_part {

struct Literal {
  std::string text;
};

struct Digits {
  enum class Sign {
    never,
    if_negative,
    if_negative_or_wide,  ///< `+` marks a number of more than the least width.
  };

  DateField field;
  std::size_t least_width;
  std::size_t greatest_width;
  Sign sign = Sign::never;
  /// The digits to leave for the parts of a fixed width that follow directly.
  std::size_t reserved = 0;
};

struct TwoDigitYear {
  DateField field;
};

struct Fraction {
  std::size_t width;
  /// Whether a text may have fewer digits.
  bool may_be_shorter = false;
};

struct Word {
  DateField field;
  /// For the values from `first` on.
  std::span<const std::string_view> words;
  std::int64_t first;
};

struct Offset {
  std::string_view prefix;
  OffsetStyle style;
};

struct ZoneId {};

struct ZoneName {
  ZoneNameStyle style;
};

struct OptionalBegin {
  /// The index of its `OptionalEnd`.
  std::size_t end = 0;
};

struct OptionalEnd {};

struct Part {
  std::variant<Literal, Digits, TwoDigitYear, Fraction, Word, Offset, ZoneId, ZoneName, OptionalBegin, OptionalEnd>
      form;
  /// The width that spaces in front bring it to, or 0.
  std::size_t padded_width = 0;
};

}  // namespace date_part

/// It is an error if the pattern is not one of Java's `DateTimeFormatter`.
std::vector<date_part::Part> compile_date_pattern(std::string_view pattern);

/// Writes instants by a pattern, in US English.
class DateFormatter : public Prepared {
 public:
  explicit DateFormatter(std::string_view pattern) : parts_(compile_date_pattern(pattern)) {}
  explicit DateFormatter(std::vector<date_part::Part> parts) : parts_(std::move(parts)) {}

  /// The text lasts until the next call.
  std::string_view format(Zone& zone, std::int64_t seconds, std::int32_t nanos);
  std::string_view format(Zone& zone, std::int64_t milliseconds) {
    return format(zone, floor_div(milliseconds, 1000),
                  static_cast<std::int32_t>(floor_mod(milliseconds, 1000)) * 1'000'000);
  }

 private:
  std::vector<date_part::Part> parts_;
  ZoneNamer namer_;
  std::string text_;
};

/// What a text says, before it is made sense of.
struct DateReading {
  DateFields fields;
  std::optional<std::int32_t> offset;
  std::string_view zone_id;
};

/// Nothing if the text does not match.
std::optional<DateReading> read_date_in_any_case(std::span<const date_part::Part> parts, std::string_view text);

/// Reads instants by a pattern, in US English.
class DateParser : public Prepared {
 public:
  explicit DateParser(std::string_view pattern) : pattern_(pattern), parts_(compile_date_pattern(pattern)) {}

  /// Seconds since 1970. `zone` is for a text that gives neither an offset nor a zone of its own.
  std::int64_t parse(Zone& zone, std::string_view text);

 private:
  std::int64_t seconds_of(Zone& zone, std::string_view text);

  std::string pattern_;
  std::vector<date_part::Part> parts_;
  /// Those that texts have named.
  std::map<std::string, Zone, std::less<>> zones_;
};

}  // namespace galley
