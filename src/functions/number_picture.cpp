#include "functions/number_picture.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "formats/sql_scanner.h"
#include "formats/sql_text.h"

namespace galley {

NumberPicture::NumberPicture(std::string_view format) {
  SqlScanner scanner{format};
  const auto take_sign = [&] { return scanner.take("S") ? Sign::any : scanner.take("MI") ? Sign::minus : Sign::none; };
  const auto take_run = [&] { return scanner.take_while([](char c) { return c == '0' || c == '9'; }); };
  sign_ = take_sign();
  sign_leads_ = sign_ != Sign::none;
  has_dollar_ = scanner.take('$');
  do {
    const std::string_view run = take_run();
    groups_.push_back({run.size(), run.starts_with('0')});
  } while (scanner.take(',') || scanner.take("G"));
  has_point_ = scanner.take('.') || scanner.take("D");
  if (has_point_) scale_ = take_run().size();
  if (!sign_leads_) sign_ = scanner.take("PR") ? Sign::brackets : take_sign();

  const bool has_empty_group = groups_.size() > 1 && std::ranges::contains(groups_, 0UZ, &Group::size);
  const std::size_t precision = whole_digits() + scale_;
  if (!scanner.at_end() || has_empty_group || precision == 0 || precision > SqlType::max_precision) {
    throw Error(Code::script, "{} is no format for a number", shown(format))
        .hint("it has up to 38 digits, in a form such as 'S$9,999.99', '000D00MI' or '999PR'");
  }
}

std::size_t NumberPicture::whole_digits() const {
  return std::ranges::fold_left(groups_ | std::views::transform(&Group::size), 0UZ, std::plus());
}

SqlType NumberPicture::type() const {
  return SqlType::decimal(static_cast<int>(whole_digits() + scale_), static_cast<int>(scale_));
}

bool NumberPicture::matches_groups(std::string_view digits) const {
  for (const Group& group : groups_ | std::views::reverse) {
    const std::size_t comma = digits.rfind(',');
    const std::size_t size = digits.size() - (comma + 1);
    if (group.is_full ? size != group.size : size > group.size) return false;
    digits = digits.substr(0, comma == std::string_view::npos ? 0 : comma);
  }
  return digits.empty();
}

std::optional<Int128> NumberPicture::read(std::string_view text) const {
  std::string packed(text);
  std::erase_if(packed, [](unsigned char c) { return c <= ' '; });
  SqlScanner scanner{packed};
  const auto take_sign = [&] {
    return sign_ == Sign::any ? scanner.take_sign() : sign_ == Sign::minus && scanner.take('-');
  };
  bool negative = sign_leads_ ? take_sign() : sign_ == Sign::brackets && scanner.take('<');
  if (has_dollar_ && !scanner.take('$')) return std::nullopt;
  const std::string_view whole = scanner.take_while([](char c) { return is_digit(c) || c == ','; });
  const std::string_view fraction = has_point_ && scanner.take('.') ? scanner.take_digits() : "";
  if (sign_ == Sign::brackets) {
    if (negative && !scanner.take('>')) return std::nullopt;
  } else if (!sign_leads_) {
    negative = take_sign();
  }
  if (!scanner.at_end() || !matches_groups(whole) || fraction.size() > scale_) return std::nullopt;
  std::string plain = formatted("{}{}.{}", negative ? "-" : "", whole, fraction);
  std::erase(plain, ',');
  return parse_decimal(plain, SqlType::max_precision, static_cast<int>(scale_));
}

/// There is a digit or a space for each place.
std::string NumberPicture::write_whole(std::string_view digits) const {
  std::string text;
  for (const Group& group : groups_) {
    if (!text.empty()) text += is_digit(text.back()) ? ',' : ' ';
    for (const char c : digits.substr(0, group.size)) text += c == ' ' && group.is_full ? '0' : c;
    digits.remove_prefix(group.size);
  }
  return text;
}

std::string NumberPicture::write(Int128 digits, int scale) const {
  const bool negative = digits < 0;
  std::array<char, sql_text_room> room;
  SqlScanner scanner{{room.data(), write_decimal(room.data(), negative ? -digits : digits, scale)}};
  scanner.take('0');
  std::string whole(scanner.take_digits());
  scanner.take('.');
  std::string fraction(scanner.rest.substr(0, scanner.rest.find_last_not_of('0') + 1));
  if (whole.size() > whole_digits() || fraction.size() > scale_) {
    whole.assign(whole_digits(), '#');
    fraction.assign(scale_, '#');
  }
  whole.insert(0, whole_digits() - whole.size(), ' ');
  fraction.resize(scale_, '0');

  std::string text = (has_dollar_ ? "$" : "") + write_whole(whole);
  // A sign that has moved up to the point takes the place of the zero.
  const bool has_front_sign = sign_leads_ ? negative || sign_ == Sign::any : negative && sign_ == Sign::brackets;
  if (has_point_ && text.ends_with(' ') && (has_dollar_ || !has_front_sign)) text.back() = '0';
  if (has_point_) text += '.' + fraction;
  if (sign_ == Sign::none) return text;
  const std::size_t first = std::min(text.find_first_not_of(' '), text.size());
  if (sign_ == Sign::brackets) return negative ? text.insert(first, "<") + ">" : text + "  ";
  return text.insert(sign_leads_ ? first : text.size(), negative ? "-" : sign_ == Sign::any ? "+" : " ");
}

}  // namespace galley
