#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "base/number.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "translate/conversions.h"
#include "translate/numbers.h"

// From a text to a number. Spark reads more than Impala, so a column is matched against Impala's grammar first.
namespace galley::translate {
namespace {

// Each of these takes something from the front of `text`.

std::string_view take_all(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view take_digits(std::string_view& text) { return take_all(text, "0123456789"); }

bool take_one(std::string_view& text, std::string_view characters) {
  const bool is_there = !text.empty() && characters.contains(text.front());
  text.remove_prefix(is_there);
  return is_there;
}

/// Says whether it is a minus.
bool take_sign(std::string_view& text) { return !take_one(text, "+") && take_one(text, "-"); }

std::string_view without_last_blanks(std::string_view text) {
  return text.substr(0, text.find_last_not_of(ascii_blanks) + 1);
}

/// A sign alone is zero.
std::optional<std::int64_t> read_integer(std::string_view text) {
  return text == "+" || text == "-" ? 0 : parse_long(without_last_blanks(text));
}

/// Without a sign. A point needs a digit after it.
bool is_real(std::string_view text) {
  std::string_view last_digits = take_digits(text);
  if (take_one(text, ".")) last_digits = take_digits(text);
  if (last_digits.empty()) return false;
  if (!take_one(text, "eE")) return text.empty();
  take_one(text, "+-");
  return !take_digits(text).empty() && text.empty();
}

std::optional<double> read_real(std::string_view text) {
  const double sign = take_sign(text) ? -1 : 1;
  // From this length on Impala leaves the text to the C library.
  const bool is_long = text.size() >= 50;
  const std::string rest(without_last_blanks(text));
  if (equal_ignoring_case(rest, "inf") || equal_ignoring_case(rest, "infinity")) return sign * infinity;
  if (equal_ignoring_case(rest, "nan")) return std::numeric_limits<double>::quiet_NaN();
  char* end = nullptr;
  const double number = std::strtod(rest.c_str(), &end);
  const bool is_read = is_long ? !rest.empty() && end == rest.data() + rest.size() : is_real(rest);
  return is_read && std::isfinite(number) ? std::optional(sign * number) : std::nullopt;
}

Value read_decimal(const Context& context, std::string_view written, const Type& type) {
  const auto fail = [&] {
    return failed_decimal(context, type, formatted("'{}' cannot be read as {}", shown(written), name_of(type)));
  };
  std::string_view text = without_last_blanks(written);
  const bool is_negative = take_sign(text);
  const std::string_view number = take_all(text, "0123456789.");
  if (number.empty() || std::ranges::count(number, '.') > 1) return fail();
  const bool has_exponent = take_one(text, "eE");
  const std::optional<std::int64_t> exponent = has_exponent   ? read_integer(text)
                                               : text.empty() ? std::optional(0L)
                                                              : std::nullopt;
  // The exponent is read as a TINYINT.
  if (!exponent || *exponent > range_of(Kind::tinyint).high) return fail();
  if (*exponent < range_of(Kind::tinyint).low) return decimal_literal(context, Digits("0"), type);
  const Digits digits(number, static_cast<int>(*exponent));
  return decimal_literal(context, is_negative ? -digits : digits, type);
}

Value read_constant(const Context& context, std::string_view text, const Type& type) {
  take_all(text, ascii_blanks);
  if (type.is(Kind::decimal)) return exact(read_decimal(context, text, type));
  if (type.is_floating()) {
    const std::optional<double> number = read_real(text);
    return number ? real_literal(*number, type) : null_of(type);
  }
  const std::optional<std::int64_t> number = read_integer(text);
  return number && range_of(type).contains(*number) ? whole_literal(*number, type) : null_of(type);
}

Value parse_integer(const Context& context, const Value& text, const Type& type) {
  return spark(type, "CASE WHEN $1 RLIKE $2 THEN $3 WHEN $1 RLIKE $4 THEN $5 END", text, R"(^\s*[+-]?\d+\s*\z)",
               cast_or_null(context, text, type), R"(^\s*[+-]\z)", whole_literal(0, type));
}

/// What overflows a DOUBLE is NULL.
Value parse_real(const Context& context, const Value& text, const Type& type) {
  return spark(type, "CASE WHEN $1 RLIKE $2 AND abs($3) < $4 OR $1 RLIKE $5 THEN $6 WHEN $1 RLIKE $7 THEN $8 END", text,
               R"(^\s*[+-]?(\d+|\d*\.\d+)([eE][+-]?\d+)?\s*\z)", cast_or_null(context, text, Kind::float64),
               real_literal(infinity, Kind::float64), R"((?i)^\s*[+-]?inf(inity)?\s*\z)",
               cast_or_null(context, text, type), R"((?i)^\s*[+-]?nan\s*\z)",
               real_literal(std::numeric_limits<double>::quiet_NaN(), type));
}

Value parse_decimal(Context& context, const Value& text, const Type& type) {
  context.warn("CAST", "as a DECIMAL Impala reads a lone point as 0, and Spark does not");
  if (!context.options.decimal_v2) {
    context.warn("DECIMAL_V2",
                 "with DECIMAL_V2 off Impala cuts a text with an exponent to a DECIMAL, and Spark rounds it");
    const std::string surplus = formatted(R"((\.\d{{{}}})\d+\s*\z)", type.scale);
    return cast_or_null(context, spark(Kind::string, "regexp_replace($1, $2, $3)", text, surplus, "$1"), type);
  }
  if (!context.target.ansi)
    context.warn("CAST", "where a text is no DECIMAL of the type, Impala stops with an error and Spark gives NULL");
  return spark_cast(text, type);
}

}  // namespace

Value parse_number(Context& context, const Value& text, const Type& type) {
  if (text.text && !text.may_be_null) return read_constant(context, *text.text, type);
  if (type.is(Kind::decimal)) return parse_decimal(context, text, type);
  context.remark("Impala reads fewer texts as numbers than Spark");
  return type.is_integer() ? parse_integer(context, text, type) : parse_real(context, text, type);
}

}  // namespace galley::translate
