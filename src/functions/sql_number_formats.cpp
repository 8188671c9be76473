#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/sql_scanner.h"
#include "formats/sql_text.h"
#include "functions/decimal.h"
#include "functions/number_picture.h"
#include "functions/sql_library.h"
#include "functions/sql_operation.h"
#include "functions/sql_signatures.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

using enum SqlType::Id;
using namespace kernels;

/// As in Java. A double has no digits beyond.
constexpr int most_places = 340;

/// The part of Java's DecimalFormat that `format_number` has: `#,##0.00`, with a text before and after.
struct NumberLayout {
  std::string prefix;
  std::string suffix;
  std::size_t fewest_whole = 1;
  /// Zero for no separators.
  std::size_t group = 3;
  int fewest_places = 0;
  int places = 0;
  bool is_percent = false;

  /// `digits` has no sign, and at most as many places as it should.
  std::string lay_out(bool negative, std::string_view digits) const {
    SqlScanner scanner{digits};
    scanner.take_while([](char c) { return c == '0'; });
    std::string whole(scanner.take_digits());
    scanner.take('.');
    std::string fraction(scanner.rest.substr(0, scanner.rest.find_last_not_of('0') + 1));
    if (std::ssize(fraction) < fewest_places) fraction.resize(fewest_places, '0');
    const std::size_t fewest = std::max<std::size_t>(fewest_whole, fraction.empty());
    if (whole.size() < fewest) whole.insert(0, fewest - whole.size(), '0');
    for (std::size_t end = whole.size(); group > 0 && end > group;) whole.insert(end -= group, ",");
    return around(negative, fraction.empty() ? whole : whole + "." + fraction);
  }

  std::string around(bool negative, std::string_view number) const {
    return formatted("{}{}{}{}", negative ? "-" : "", prefix, number, suffix);
  }

  std::string write(double x) const {
    if (std::isnan(x)) return "NaN";
    if (is_percent) x *= 100;
    if (std::isinf(x)) return around(x < 0, "∞");
    const auto [digits, exponent] = shortest_digits(std::abs(x));
    if (exponent < -places) return lay_out(std::signbit(x), formatted("{:.{}f}", std::abs(x), places));
    return lay_out(std::signbit(x), plain_digits(digits, -exponent));
  }

  std::string write(Int128 digits, int scale) const {
    const bool negative = digits < 0;
    if (is_percent) scale -= 2;
    if (scale > places) digits = rounded_quotient(digits, power_of_ten(scale - places), Rounding::half_even);
    return lay_out(negative, plain_digits(negative ? -digits : digits, std::min(scale, places)));
  }

  /// For any scale.
  static std::string plain_digits(Int128 digits, int scale) {
    std::array<char, sql_text_room> room;
    std::string text(room.data(), write_decimal(room.data(), digits, 0));
    if (scale <= 0) return text.append(-scale, '0');
    text.insert(0, scale, '0');
    return text.insert(text.size() - scale, ".");
  }
};

struct NumberPattern : Prepared, NumberLayout {
  explicit NumberPattern(std::string_view pattern) {
    if (pattern.empty()) return;
    SqlScanner scanner{pattern};
    const auto take_any_of = [&](std::string_view set) {
      return scanner.take_while([set](char c) { return set.contains(c); });
    };
    const auto take_affix = [&] {
      return scanner.take_while([](char c) { return !std::string_view("#0,.;'").contains(c); });
    };
    prefix = take_affix();
    const std::string_view optional_whole = take_any_of("#,");
    const std::string whole = std::string(optional_whole).append(take_any_of("0,"));
    const bool has_point = scanner.take('.');
    const std::size_t zeros = take_any_of("0").size();
    const std::size_t all_places = zeros + take_any_of("#").size();
    suffix = take_affix();
    if (!scanner.at_end() || whole.ends_with(',') || (all_places == 0 && (has_point || whole.empty())) ||
        all_places > most_places) {
      throw Error(Code::data, "format_number does not support the pattern {}", shown(pattern))
          .hint("a pattern has the form '#,##0.0#', with any text before and after it, but no exponent, quotes or ';'");
    }
    fewest_whole = std::ranges::count(whole, '0');
    // Java reads `#.##` as `0.##`, and `.##` as `.0#`.
    if (fewest_whole == 0 && zeros == 0 && !whole.empty()) fewest_whole = 1;
    fewest_places = static_cast<int>(whole.empty() ? std::max(zeros, 1UZ) : zeros);
    places = static_cast<int>(all_places);
    group = whole.contains(',') ? whole.size() - whole.rfind(',') - 1 : 0;
    is_percent = prefix.contains('%') || suffix.contains('%');
  }
};

/// `write` takes a layout and a cell.
template <class Cell>
Signature formatting(SqlType type, bool has_pattern, auto write) {
  if (has_pattern) {
    return signature(
        {type, string}, string,
        [write](Cell x, NumberPattern& pattern, TextArena& arena) { return arena.copy(write(pattern, x)); },
        Effect::may_fail);
  }
  return signature_of({.name = "format_number", .parameters = {type, integer}, .result = string, .gives_null = true},
                      [write](Cell x, std::int32_t places, TextArena& arena) -> std::optional<std::string_view> {
                        if (places < 0) return std::nullopt;
                        places = std::min(places, most_places);
                        return arena.copy(write(NumberLayout{.fewest_places = places, .places = places}, x));
                      });
}

std::optional<Signature> format_number(SqlArguments arguments) {
  if (arguments.size() != 2) return std::nullopt;
  const SqlType type = arguments[0].type;
  const SqlType format = arguments[1].type;
  if (!format.is(string) && !format.is_integral() && !format.is(null)) return std::nullopt;
  if (type.is_floating() || type.is(null)) {
    return formatting<double>(double_precision, format.is(string),
                              [](const NumberLayout& layout, double x) { return layout.write(x); });
  }
  if (!type.is_numeric()) return std::nullopt;
  const int scale = as_decimal(type).scale();
  return formatting<Int128>(SqlType::decimal(SqlType::max_precision, scale), format.is(string),
                            [scale](const NumberLayout& layout, Int128 x) { return layout.write(x, scale); });
}

/// Nothing if the arguments are not a value and a text.
std::optional<std::string_view> picture_text(const char* name, SqlArguments arguments, SqlType value) {
  if (arguments.size() != 2 || !converts_implicitly(arguments[0].type, value)) return std::nullopt;
  if (!arguments[1].type.is(string) && !arguments[1].type.is(null)) return std::nullopt;
  if (!arguments[1].constant) throw Error(Code::script, "the format of {} must be a constant", name);
  // With NULL for a format the result is NULL, whatever stands in for it.
  return constant_text(arguments[1]).value_or("9");
}

Resolver to_number(const char* name, bool gives_null) {
  return [=](SqlArguments arguments) {
    return picture_text(name, arguments, string).transform([&](std::string_view format) {
      const NumberPicture picture(format);
      const Refusal refuse = [](std::span<const Value> values) {
        throw Error(Code::data, "{} does not match the number format {}", shown(values[0].as_string()),
                    shown(values[1].as_string()))
            .hint("try_to_number gives NULL for such a text");
      };
      const Operation operation{name, {string, string}, picture.type(), gives_null ? nullptr : refuse, gives_null};
      return visit_decimal(operation.result, [&]<class Cell>() {
        return signature_of(operation, [picture](std::string_view text, std::string_view /*format*/) {
          return picture.read(text).transform([](Int128 digits) { return static_cast<Cell>(digits); });
        });
      });
    });
  };
}

std::optional<Signature> to_char(SqlArguments arguments) {
  return picture_text("to_char", arguments, decimal).transform([&](std::string_view format) {
    const NumberPicture picture(format);
    const int scale = as_any_decimal(arguments[0].type).scale();
    return signature_of({"to_char", {SqlType::decimal(SqlType::max_precision, scale), string}, string},
                        [picture, scale](Int128 x, std::string_view /*format*/, TextArena& arena) {
                          return arena.copy(picture.write(x, scale));
                        });
  });
}

}  // namespace

void add_sql_number_formats(Registry& registry) {
  registry.add({{"format_number"},
                "format_number(x, places or pattern): the number with separators of thousands, a half rounded to even.",
                {"format_number(12345.678, 2)", "12,345.68"},
                format_number});
  registry.add({{"to_number"},
                "to_number(text, format): the DECIMAL that a text in such a format stands for.",
                {"to_number('$1,234.5', '$9,999.99')", "1234.50"},
                to_number("to_number", false)});
  registry.add({{"try_to_number"},
                "try_to_number(text, format): the same as to_number, but NULL for a text that does not match.",
                {"try_to_number('12-', '99MI')", "-12"},
                to_number("try_to_number", true)});
  registry.add({{"to_char", "to_varchar"},
                "to_char(x, format): the number in a format of to_number, with # for digits if it does not fit.",
                {"to_char(1234.5, '$9,999.99')", "$1,234.50"},
                to_char});
}

}  // namespace galley
