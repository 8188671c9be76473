#include "functions/string_format_fields.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "base/calendar.h"
#include "base/number_text.h"

namespace galley {
namespace {

/// A number that is not negative, as the digits that it prints with. Java rounds those, not the binary value.
class Decimal {
 public:
  explicit Decimal(double magnitude) {
    const std::string text = number_text(magnitude);
    const std::size_t point = text.find('.');
    const std::size_t exponent = std::min(text.find('E'), text.size());
    digits_ = text.substr(0, point) + text.substr(point + 1, exponent - point - 1);
    const std::size_t zeros = std::min(digits_.find_first_not_of('0'), digits_.size());
    digits_.erase(0, zeros);
    if (digits_.empty()) return;
    exponent_ = static_cast<int>(point) - 1 - static_cast<int>(zeros);
    if (exponent < text.size()) exponent_ += static_cast<int>(*parse_long(text.substr(exponent + 1)));
  }

  /// The power of ten of the first digit.
  int exponent() const { return exponent_; }

  /// Keeps that many digits, rounding half up.
  void round_to(int count) {
    if (count >= std::ssize(digits_)) return;
    const bool up = count >= 0 && digits_[count] >= '5';
    digits_.resize(std::max(count, 0));
    if (!up) return;
    digits_.resize(digits_.find_last_not_of('9') + 1);
    if (digits_.empty()) {
      digits_.push_back('0');
      ++exponent_;
    }
    ++digits_.back();
  }

  std::string plain(int decimals, bool always_point) const {
    return with_point_after(exponent_ + 1, decimals, always_point);
  }

  std::string scientific(int decimals, bool always_point) const {
    return formatted("{}e{:+03}", with_point_after(1, decimals, always_point), exponent_);
  }

 private:
  std::string with_point_after(int whole_digits, int decimals, bool always_point) const {
    const auto digit = [&](int place) { return place >= 0 && place < std::ssize(digits_) ? digits_[place] : '0'; };
    std::string text;
    for (int place = std::min(0, whole_digits - 1); place < whole_digits; ++place) text += digit(place);
    if (decimals > 0 || always_point) text += '.';
    for (int i = 0; i < decimals; ++i) text += digit(whole_digits + i);
    return text;
  }

  std::string digits_;
  int exponent_ = 0;
};

std::string decimal_text(const FormatSpecifier& specifier, double magnitude) {
  Decimal decimal(magnitude);
  const int precision = specifier.precision.value_or(6);
  if (specifier.conversion == 'f') {
    decimal.round_to(decimal.exponent() + 1 + precision);
    return decimal.plain(precision, specifier.has('#'));
  }
  const int digits = specifier.conversion == 'e' ? precision + 1 : std::max(precision, 1);
  decimal.round_to(digits);
  if (specifier.conversion == 'g' && decimal.exponent() >= -4 && decimal.exponent() < digits) {
    return decimal.plain(digits - 1 - decimal.exponent(), false);
  }
  return decimal.scientific(digits - 1, specifier.has('#'));
}

/// Without the `0x`.
std::string hexadecimal_text(double magnitude, std::optional<int> precision) {
  constexpr int all_digits = 13;
  const int digits = std::max(precision.value_or(1), 1);
  const bool rounds = precision && digits < all_digits;
  // A subnormal number starts with 0, unless it is to be rounded.
  int exponent = magnitude == 0 ? 0 : rounds ? std::ilogb(magnitude) : std::max(std::ilogb(magnitude), -1022);
  double significand = std::scalbn(magnitude, -exponent);
  if (rounds) significand = std::scalbn(std::nearbyint(std::scalbn(significand, 4 * digits)), -4 * digits);
  if (significand == 2) {
    significand = 1;
    ++exponent;
  }
  std::string text = formatted("{:014x}", static_cast<std::uint64_t>(std::scalbn(significand, 4 * all_digits)));
  text.resize(std::max<std::size_t>(text.find_last_not_of('0') + 1, digits + 1), '0');
  return formatted("{}.{}p{}", text[0], text.substr(1), exponent);
}

std::string grouped(std::string digits) {
  const std::size_t whole_digits = std::min(digits.find_first_not_of("0123456789"), digits.size());
  for (std::size_t place = whole_digits; place > 3; place -= 3) digits.insert(place - 3, 1, ',');
  return digits;
}

/// A sign as the flags want it, `prefix`, zeros up to `width`, and `digits`.
void append_signed(std::string& out, const FormatSpecifier& specifier, bool negative, std::string_view prefix,
                   std::string_view digits, std::size_t width) {
  const std::size_t start = out.size();
  const bool parentheses = negative && specifier.has('(');
  if (negative) {
    out += parentheses ? '(' : '-';
  } else if (specifier.has('+') || specifier.has(' ')) {
    out += specifier.has('+') ? '+' : ' ';
  }
  out += prefix;
  const std::size_t size = out.size() - start + digits.size() + parentheses;
  if (specifier.has('0') && size < width) out.append(width - size, '0');
  out += digits;
  if (parentheses) out += ')';
}

struct ZonedTime {
  std::int64_t epoch_milliseconds;
  int millisecond;
  std::tm fields;
};

/// The letters that stand for several others. Whatever in them is no letter stands for itself.
std::string_view composite_time_field(char letter) {
  switch (letter) {
    case 'R':
      return "H:M";
    case 'T':
      return "H:M:S";
    case 'r':
      return "I:M:S P";
    case 'D':
      return "m/d/y";
    case 'F':
      return "Y-m-d";
    case 'c':
      return "a b d H:M:S Z Y";
    default:
      return {};
  }
}

// Not `strftime`, which follows the locale and pads differently.
std::string simple_time_field(char letter, const ZonedTime& time) {
  const auto padded = [](std::int64_t number, int width) { return formatted("{:0{}}", number, width); };
  const std::tm& fields = time.fields;
  const int clock_hour = (fields.tm_hour + 11) % 12 + 1;
  const int year = fields.tm_year + 1900;
  const int year_of_era = year > 0 ? year : 1 - year;
  const std::int64_t offset_minutes = std::abs(fields.tm_gmtoff) / 60;
  switch (letter) {
    case 'H':
      return padded(fields.tm_hour, 2);
    case 'I':
      return padded(clock_hour, 2);
    case 'k':
      return padded(fields.tm_hour, 1);
    case 'l':
      return padded(clock_hour, 1);
    case 'M':
      return padded(fields.tm_min, 2);
    case 'S':
      return padded(fields.tm_sec, 2);
    case 'L':
      return padded(time.millisecond, 3);
    case 'N':
      return padded(time.millisecond * 1'000'000, 9);
    case 'p':
      return fields.tm_hour < 12 ? "am" : "pm";
    case 'P':
      return fields.tm_hour < 12 ? "AM" : "PM";
    case 'z':
      return (fields.tm_gmtoff < 0 ? '-' : '+') + padded(offset_minutes / 60 * 100 + offset_minutes % 60, 4);
    case 'Z':
      return fields.tm_zone;
    case 's':
      return padded(time.epoch_milliseconds / 1000, 1);
    case 'Q':
      return padded(time.epoch_milliseconds, 1);
    case 'B':
      return std::string(english_months[fields.tm_mon]);
    case 'b':
    case 'h':
      return std::string(english_months[fields.tm_mon].substr(0, 3));
    case 'A':
      return std::string(english_weekdays[(fields.tm_wday + 6) % 7]);
    case 'a':
      return std::string(english_weekdays[(fields.tm_wday + 6) % 7].substr(0, 3));
    case 'C':
      return padded(year_of_era / 100, 2);
    case 'Y':
      return padded(year_of_era, 4);
    case 'y':
      return padded(year_of_era % 100, 2);
    case 'j':
      return padded(fields.tm_yday + 1, 3);
    case 'm':
      return padded(fields.tm_mon + 1, 2);
    case 'd':
      return padded(fields.tm_mday, 2);
    case 'e':
      return padded(fields.tm_mday, 1);
    default:
      return {letter};
  }
}

}  // namespace

void append_whole_field(std::string& out, const FormatSpecifier& specifier, Number value) {
  const bool decimal = specifier.conversion == 'd';
  const bool negative = decimal && value.to_long() < 0;
  auto bits = static_cast<std::uint64_t>(value.to_long());
  if (negative) bits = -bits;
  if (value.width() == Number::Width::int32) bits = static_cast<std::uint32_t>(bits);
  const int base = decimal ? 10 : specifier.conversion == 'x' ? 16 : 8;
  std::array<char, number_text_room> room;
  const std::string digits(room.data(), std::to_chars(room.data(), room.data() + room.size(), bits, base).ptr);
  const std::string_view prefix = !specifier.has('#') ? "" : base == 16 ? "0x" : "0";
  append_signed(out, specifier, negative, prefix, specifier.has(',') ? grouped(digits) : digits, specifier.width);
}

void append_double_field(std::string& out, const FormatSpecifier& specifier, double value) {
  const bool negative = std::signbit(value);
  if (std::isnan(value)) {
    out += "NaN";
  } else if (std::isinf(value)) {
    append_signed(out, specifier, negative, "", "Infinity", 0);
  } else if (specifier.conversion == 'a') {
    append_signed(out, specifier, negative, "0x", hexadecimal_text(std::abs(value), specifier.precision),
                  specifier.width);
  } else {
    const std::string digits = decimal_text(specifier, std::abs(value));
    append_signed(out, specifier, negative, "", specifier.has(',') ? grouped(digits) : digits, specifier.width);
  }
}

void append_time_field(std::string& out, char letter, std::int64_t epoch_milliseconds) {
  const auto [quotient, rest] = std::div(epoch_milliseconds, std::int64_t{1000});
  const std::time_t seconds = quotient - (rest < 0);
  ZonedTime time{epoch_milliseconds, static_cast<int>(rest < 0 ? rest + 1000 : rest), {}};
  require(localtime_r(&seconds, &time.fields) != nullptr, "a time has no local form");
  const std::string_view composite = composite_time_field(letter);
  for (const char part : composite.empty() ? std::string_view(&letter, 1) : composite) {
    out += simple_time_field(part, time);
  }
}

}  // namespace galley
