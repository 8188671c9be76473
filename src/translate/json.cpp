#include "translate/json.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "base/unicode.h"

namespace galley::translate {
namespace {

constexpr std::string_view escape_letters = "\"\\bfnrt/";
constexpr std::string_view escaped_characters = "\"\\\b\f\n\r\t/";
constexpr int greatest_exponent = 308;

std::string in_quotes(std::string_view content) {
  std::string text = "\"";
  for (const char c : content) {
    if (c != '/' && escaped_characters.contains(c)) {
      text += {'\\', escape_letters[escaped_characters.find(c)]};
    } else if (static_cast<unsigned char>(c) < ' ') {
      text += formatted("\\u{:04X}", static_cast<int>(c));
    } else {
      text += c;
    }
  }
  return text + '"';
}

/// `100.0`, `0.00001`, `1.5e30`. The number has no sign.
std::string double_text(double number) {
  std::array<char, 32> room{};
  std::string digits(room.data(), std::to_chars(room.begin(), room.end(), number, std::chars_format::scientific).ptr);
  const int point = std::stoi(digits.substr(digits.find('e') + 1)) + 1;
  digits.resize(digits.find('e'));
  if (point > 21 || point <= -6) return formatted("{}e{}", digits, point - 1);
  std::erase(digits, '.');
  if (point <= 0) return "0." + std::string(-point, '0') + digits;
  digits.resize(std::max<std::size_t>(digits.size(), point + 1), '0');
  return digits.insert(point, ".");
}

double real_power_of_ten(int exponent) { return std::strtod(formatted("1e{}", exponent).c_str(), nullptr); }

/// RapidJSON gathers about 17 digits and then scales them, which is not always the nearest DOUBLE.
double roughly(std::string_view whole, std::string_view fraction, int exponent) {
  std::uint64_t exact = 0;
  std::size_t used = 0;
  for (; used < whole.size() && exact <= (UINT64_MAX - (whole[used] - '0')) / 10; ++used)
    exact = exact * 10 + (whole[used] - '0');
  int significant = static_cast<int>(used) - 1;
  for (; used == whole.size() && !fraction.empty() && exact < 1ULL << 53; fraction.remove_prefix(1), --exponent) {
    exact = exact * 10 + (fraction[0] - '0');
    significant += exact > 0 ? 1 : 0;
  }
  auto number = static_cast<double>(exact);
  for (const char digit : whole.substr(used)) number = number * 10 + (digit - '0');
  for (; !fraction.empty() && significant < 17; fraction.remove_prefix(1), --exponent, ++significant)
    number = number * 10 + (fraction[0] - '0');
  if (exponent >= 0) return number * real_power_of_ten(exponent);
  return number / real_power_of_ten(std::min(-exponent, greatest_exponent)) /
         real_power_of_ten(std::max(-exponent - greatest_exponent, 0));
}

class Reader {
 public:
  Reader(const Context& context, std::string_view text) : context_(context), rest_(text.substr(0, text.find('\0'))) {}

  std::optional<Json> read() {
    Json root;
    return read_value(root, 0) && rest_.empty() ? std::optional(std::move(root)) : std::nullopt;
  }

 private:
  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  std::string_view take_all(std::string_view characters) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(run.size());
    return run;
  }

  std::string_view take_digits() { return take_all("0123456789"); }

  /// With the blanks around it.
  bool take_sign(std::string_view sign) {
    take_all(" \t\r\n");
    const bool is_there = take(sign);
    take_all(" \t\r\n");
    return is_there;
  }

  bool read_value(Json& value, int depth) {
    constexpr int deepest = 200;
    if (depth > deepest)
      context_.refuse("get_json_object()", formatted("this JSON nests more than {} deep", deepest),
                      "read it from a table");
    if (take_sign("{")) return read_children(value, "{", "}", depth);
    if (take_sign("[")) return read_children(value, "[", "]", depth);
    return read_scalar(value) && take_sign("");
  }

  bool read_children(Json& parent, std::string_view opening, std::string_view closing, int depth) {
    parent.text = opening;
    while (!take_sign(closing)) {
      if (!parent.children.empty()) {
        if (!take_sign(",")) return false;
        parent.text += ',';
      }
      Json& child = parent.children.emplace_back();
      if (parent.is_object()) {
        if (!read_string(child.key) || !take_sign(":")) return false;
        parent.text += in_quotes(child.key) + ':';
      }
      if (!read_value(child, depth + 1)) return false;
      parent.text += child.text;
    }
    parent.text += closing;
    return true;
  }

  bool read_scalar(Json& value) {
    for (const std::string_view word : {"null", "true", "false"}) {
      if (!take(word)) continue;
      value.text = word;
      return true;
    }
    if (!rest_.starts_with('"')) return read_number(value.text);
    if (!read_string(value.string.emplace())) return false;
    value.text = in_quotes(*value.string);
    return true;
  }

  std::optional<char32_t> read_code_unit() {
    constexpr std::size_t digits = 4;
    std::uint32_t unit = 0;
    if (!take("u") || rest_.size() < digits) return std::nullopt;
    if (std::from_chars(rest_.data(), rest_.data() + digits, unit, 16).ptr != rest_.data() + digits)
      return std::nullopt;
    rest_.remove_prefix(digits);
    return unit;
  }

  bool read_escape(std::string& content) {
    if (!rest_.empty() && escape_letters.contains(rest_[0])) {
      content += escaped_characters[escape_letters.find(rest_[0])];
      rest_.remove_prefix(1);
      return true;
    }
    std::optional<char32_t> code = read_code_unit();
    if (code >= U'\xD800' && code < U'\xDC00') {
      const std::optional<char32_t> low = take("\\") ? read_code_unit() : std::nullopt;
      if (low < U'\xDC00' || low > U'\xDFFF') return false;
      code = 0x10000 + ((*code - 0xD800) << 10) + (*low - 0xDC00);
    }
    if (code) append_code_point(content, *code);
    return code.has_value();
  }

  bool read_string(std::string& content) {
    if (!take("\"")) return false;
    while (!take("\"")) {
      if (rest_.empty() || static_cast<unsigned char>(rest_[0]) < ' ') return false;
      if (take("\\")) {
        if (!read_escape(content)) return false;
      } else {
        content += rest_[0];
        rest_.remove_prefix(1);
      }
    }
    return true;
  }

  bool read_number(std::string& text) {
    const bool is_negative = take("-");
    const std::string_view whole = take("0") ? "0" : take_digits();
    const bool has_point = take(".");
    const std::string_view fraction = has_point ? take_digits() : "";
    const bool has_exponent = take("e") || take("E");
    const bool shrinks = has_exponent && !take("+") && take("-");
    const std::string_view power = has_exponent ? take_digits() : "0";
    if (whole.empty() || power.empty() || (has_point && fraction.empty())) return false;
    text = is_negative ? "-" : "";
    std::uint64_t integer = 0;
    if (!has_point && !has_exponent && std::from_chars(whole.begin(), whole.end(), integer).ec == std::errc() &&
        (!is_negative || integer <= 1ULL << 63)) {
      text = integer == 0 ? "0" : text.append(whole);
      return true;
    }
    std::uint16_t exponent = UINT16_MAX;
    std::from_chars(power.begin(), power.end(), exponent);
    const double number = roughly(whole, fraction, shrinks ? -exponent : exponent);
    if (std::isfinite(number)) text += double_text(number);
    return std::isfinite(number);
  }

  const Context& context_;
  std::string_view rest_;
};

}  // namespace

std::optional<Json> read_json(const Context& context, std::string_view text) { return Reader(context, text).read(); }

}  // namespace galley::translate
