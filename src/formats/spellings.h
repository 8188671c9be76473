#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Numbers, dates and truth values as files spell them. Unlike a cast, nothing here ignores a part of its text.
namespace galley {

/// Of a sign or none, digits with a point or none, and an exponent or none.
struct NumberSpelling {
  /// Before the point, without leading zeros.
  std::int64_t whole_digits = 0;
  /// After the point, as written.
  std::int64_t decimals = 0;
  /// The least scale that holds the value.
  std::int64_t needed_scale = 0;
  bool is_zero = false;
  bool has_point = false;
  bool has_exponent = false;
  /// Whether it begins as `007` or `+4930123456` does, which a number would not keep.
  bool is_code = false;
};

std::optional<NumberSpelling> spelling_of_number(std::string_view text);

/// `NaN`, `Infinity`, `-inf` and the like.
std::optional<double> non_finite_number(std::string_view text);

/// How well the nearest double stands for a number that has a `NumberSpelling`.
enum class DoubleFit {
  exact,    ///< It is written with the same digits.
  printed,  ///< The text is that double with more digits than it needs, as `%.17g` or `%.18e` gives.
  lossy,
  out_of_range,
};
DoubleFit fit_as_double(std::string_view text);

/// A number whose decimal mark is `mark`, and whose thousands may be set apart, with a point and no groups. Nothing if
/// the groups are irregular. The result may be no number, and may point into `room`.
std::optional<std::string_view> without_groups(std::string_view text, char mark, std::string& room);

/// `true` or `false`, in any letter case.
std::optional<bool> truth_word(std::string_view text);

/// Of `01/02/2024`.
enum class DateOrder { unknown, day_first, month_first };

struct Moment {
  std::int32_t days = 0;
  /// Set if a time follows the date: the microseconds since 1970.
  std::optional<std::int64_t> timestamp;
  bool has_offset = false;
  /// What stands between the day and the month, if only the order tells them apart.
  char separator = 0;
};

/// `2024-12-31`, `2024/12/31`, `31.12.2024`, `12/31/2024`, `31 Dec 2024` or `Dec 31, 2024`, and a time of whole
/// microseconds or none. If the order is unknown, a date that could be two is none.
std::optional<Moment> read_moment(std::string_view text, DateOrder order);

}  // namespace galley
