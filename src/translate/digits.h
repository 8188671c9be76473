#pragma once

#include <string>
#include <string_view>

namespace galley::translate {

/// A decimal number of any length, for computing with constants.
class Digits {
 public:
  /// `written` has a `-` or none, and digits with at most one point. It is multiplied by ten to the `exponent`.
  explicit Digits(std::string_view written, int exponent = 0);

  bool is_zero() const { return digits_.empty(); }
  /// Without the zeros in front.
  int count() const { return static_cast<int>(digits_.size()); }
  int scale() const { return scale_; }
  /// `-0.50`.
  std::string text() const;

  /// Halves are rounded away from zero. Otherwise the digits are cut.
  Digits with_scale(int scale, bool rounds = false) const;

  Digits operator-() const;
  Digits operator+(const Digits& other) const;
  Digits operator*(const Digits& other) const;
  /// Cut to the scale. The divisor is not zero.
  Digits divided_by(const Digits& divisor, int scale) const;

 private:
  Digits(bool is_negative, std::string digits, int scale);

  bool is_negative_;
  std::string digits_;
  int scale_;
};

}  // namespace galley::translate
