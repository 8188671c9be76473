#include "translate/digits.h"

#include <algorithm>
#include <utility>

namespace galley::translate {
namespace {

// These work on whole numbers without a sign, and without zeros in front.

std::string without_zeros(std::string digits) { return std::move(digits.erase(0, digits.find_first_not_of('0'))); }

bool is_less(std::string_view a, std::string_view b) { return a.size() == b.size() ? a < b : a.size() < b.size(); }

/// `a + b * factor`, which is not negative. The factor is from -1 to 9.
std::string plus_multiple(std::string a, std::string_view b, int factor) {
  a.insert(0, b.size() + 1, '0');
  int carry = 0;
  for (std::size_t place = 1; place <= a.size(); ++place) {
    char& digit = a[a.size() - place];
    const int sum = digit - '0' + carry + (place <= b.size() ? (b[b.size() - place] - '0') * factor : 0);
    carry = sum < 0 ? -1 : sum / 10;
    digit = static_cast<char>('0' + sum - carry * 10);
  }
  return without_zeros(std::move(a));
}

}  // namespace

Digits::Digits(bool is_negative, std::string digits, int scale)
    : digits_(without_zeros(std::move(digits))), scale_(scale) {
  is_negative_ = is_negative && !is_zero();
}

Digits::Digits(std::string_view written, int exponent) {
  const bool is_negative = written.starts_with('-');
  std::string digits(written.substr(is_negative));
  const std::size_t after_point = digits.contains('.') ? digits.size() - digits.find('.') - 1 : 0;
  std::erase(digits, '.');
  *this = Digits(is_negative, std::move(digits), static_cast<int>(after_point) - exponent);
  if (scale_ < 0) *this = with_scale(0);
}

std::string Digits::text() const {
  std::string text = std::string(std::max(scale_ + 1 - count(), 0), '0') + digits_;
  if (scale_ > 0) text.insert(text.size() - scale_, ".");
  return is_negative_ ? "-" + text : text;
}

Digits Digits::with_scale(int scale, bool rounds) const {
  if (scale >= scale_) return {is_negative_, digits_ + std::string(scale - scale_, '0'), scale};
  const int kept = count() - (scale_ - scale);
  const bool goes_up = rounds && kept >= 0 && digits_[kept] >= '5';
  return {is_negative_, plus_multiple(digits_.substr(0, std::max(kept, 0)), "1", goes_up), scale};
}

Digits Digits::operator-() const { return {!is_negative_, digits_, scale_}; }

Digits Digits::operator+(const Digits& other) const {
  const int scale = std::max(scale_, other.scale_);
  Digits greater = with_scale(scale);
  Digits lesser = other.with_scale(scale);
  if (is_less(greater.digits_, lesser.digits_)) std::swap(greater, lesser);
  const int sign = is_negative_ == other.is_negative_ ? 1 : -1;
  return {greater.is_negative_, plus_multiple(greater.digits_, lesser.digits_, sign), scale};
}

Digits Digits::operator*(const Digits& other) const {
  std::string product;
  for (const char digit : other.digits_) {
    product += '0';
    product = plus_multiple(std::move(product), digits_, digit - '0');
  }
  return {is_negative_ != other.is_negative_, std::move(product), scale_ + other.scale_};
}

Digits Digits::divided_by(const Digits& divisor, int scale) const {
  std::string quotient = with_scale(scale + divisor.scale_).digits_;
  std::string rest;
  for (char& digit : quotient) {
    rest += std::exchange(digit, '0');
    rest = without_zeros(std::move(rest));
    for (; !is_less(rest, divisor.digits_); ++digit) rest = plus_multiple(std::move(rest), divisor.digits_, -1);
  }
  return {is_negative_ != divisor.is_negative_, std::move(quotient), scale};
}

}  // namespace galley::translate
