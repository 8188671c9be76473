#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/type.h"

namespace galley {

/// A format of `to_number` and `to_char`, such as `S$9,999.99`.
///
/// | 9, 0     | a digit. A run that begins with 0 is always written in full |
/// | , or G   | the separator of groups                                     |
/// | . or D   | the point                                                   |
/// | $        | itself, before the digits                                   |
/// | S, MI    | at either end: any sign, or only a minus                    |
/// | PR       | at the end: angle brackets around a negative number         |
class NumberPicture {
 public:
  /// A fault is an `Error`.
  explicit NumberPicture(std::string_view format);

  /// The DECIMAL that holds all that it reads.
  SqlType type() const;

  /// Nothing if the text does not match.
  std::optional<Int128> read(std::string_view text) const;

  /// The digits are `#` if there are too many of them, before the point or after it.
  std::string write(Int128 digits, int scale) const;

 private:
  enum class Sign { none, any, minus, brackets };
  struct Group {
    std::size_t size;
    bool is_full;
  };

  std::size_t whole_digits() const;
  bool matches_groups(std::string_view digits) const;
  std::string write_whole(std::string_view digits) const;

  std::vector<Group> groups_;
  std::size_t scale_ = 0;
  Sign sign_ = Sign::none;
  bool sign_leads_ = false;
  bool has_dollar_ = false;
  bool has_point_ = false;
};

}  // namespace galley
