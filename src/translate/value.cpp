#include "translate/value.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/calendar.h"
#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "sql/grammar.h"

namespace galley::translate {
namespace {

using Form = sql::Expr::Form;

/// A number's digits with its point moved by the exponent, and no zeros in front: `-.05`.
std::string without_exponent(std::string_view written) {
  const bool is_negative = written.starts_with('-');
  const std::size_t mark = std::min(written.find('E'), written.size());
  std::string digits(written.substr(is_negative, mark - is_negative));
  auto point = static_cast<std::int64_t>(std::min(digits.find('.'), digits.size()));
  std::erase(digits, '.');
  // Further out there is no DOUBLE.
  constexpr std::int64_t furthest = 400;
  if (mark < written.size())
    point += std::clamp(parse_long(written.substr(mark + 1)).value_or(furthest), -furthest, furthest);
  if (point < 0) digits.insert(0, -point, '0');
  if (point > std::ssize(digits)) digits.resize(point, '0');
  if (point < std::ssize(digits)) digits.insert(std::max<std::int64_t>(point, 0), ".");
  digits.erase(0, digits.find_first_not_of('0'));
  return is_negative && digits.find_first_not_of(".0") != std::string::npos ? "-" + digits : digits;
}

/// The suffix that makes a number a literal of the type.
std::optional<std::string_view> suffix_for(const Type& type) {
  switch (type.kind) {
    case Kind::tinyint:
      return "Y";
    case Kind::smallint:
      return "S";
    case Kind::bigint:
      return "L";
    case Kind::float64:
      return "D";
    default:
      return std::nullopt;
  }
}

}  // namespace

Range range_of(const Type& type) {
  constexpr long double day = seconds_per_day * 1e6L;
  if (type.is_integer()) return {-std::ldexp(1.0L, type.bits() - 1), std::ldexp(1.0L, type.bits() - 1) - 1};
  switch (type.kind) {
    case Kind::boolean:
      return {0, 1};
    case Kind::date:
      return {days_of(1, 1, 1), days_of(9999, 12, 31)};
    case Kind::timestamp:
      return {days_of(1400, 1, 1) * day, days_of(10000, 1, 1) * day - 1};
    case Kind::decimal: {
      const long double greatest = __builtin_powil(10, type.precision - type.scale) - __builtin_powil(10, -type.scale);
      return {-greatest, greatest};
    }
    default:
      return {};
  }
}

Value::Value(sql::Expr expr, const Type& type)
    : expr(std::move(expr)), type(type), held(in_spark(type)), range(range_of(type)), may_be_nan(type.is_floating()) {}

std::optional<std::int64_t> Value::whole() const {
  const bool is_whole = type.is_integer() || type.is_time() || type.is(Kind::boolean);
  return is_whole && !may_be_null && range.low == range.high ? std::optional(static_cast<std::int64_t>(range.low))
                                                             : std::nullopt;
}

Value Value::held_as(const Type& in_spark) && {
  held = in_spark;
  return std::move(*this);
}

Value Value::within(long double low, long double high) && {
  range = {low, high};
  return std::move(*this);
}

Value Value::never_null(bool proved) && {
  may_be_null = may_be_null && !proved;
  return std::move(*this);
}

Value Value::never_nan(bool proved) && {
  may_be_nan = may_be_nan && !proved;
  return std::move(*this);
}

Value Value::ascii(bool proved) && {
  is_ascii = is_ascii || proved;
  return std::move(*this);
}

Value null_of(const Type& type) {
  Value value = Value({}, type).held_as(Kind::null).never_nan().ascii();
  value.is_null = true;
  return value;
}

Value truth(bool value) {
  return Value({Form::boolean, {}, value ? "true" : "false"}, Kind::boolean).within(value, value).never_null();
}

Value literal(std::int64_t number) {
  const auto fits = [&](Kind kind) { return range_of(kind).contains(number); };
  const Kind kind = fits(Kind::tinyint)    ? Kind::tinyint
                    : fits(Kind::smallint) ? Kind::smallint
                    : fits(Kind::integer)  ? Kind::integer
                                           : Kind::bigint;
  return Value({Form::number, {}, std::to_string(number)}, kind)
      .held_as(std::max(kind, Kind::integer))
      .within(number, number)
      .never_null();
}

Value literal(std::string_view text) {
  Value value = Value({Form::string, {}, std::string(text)}, Kind::string).ascii(galley::is_ascii(text)).never_null();
  value.text = text;
  if (value.is_ascii || find_invalid_utf8(text) == std::string_view::npos) return value;
  value.expr.form = Form::binary;
  return exact(std::move(value).held_as(Kind::binary));
}

Value number_literal(std::string_view written) {
  std::string digits = without_exponent(written);
  if (const auto number = digits.empty() ? 0 : parse_long(digits)) return literal(*number);
  const auto precision = static_cast<int>(std::ranges::count_if(digits, is_digit));
  const std::size_t point = digits.find('.');
  const int scale = point == std::string::npos ? 0 : static_cast<int>(digits.size() - point - 1);
  if (scale == precision) digits.insert(point, "0");
  Value value({Form::number, {}, digits}, Type::decimal(precision, scale));
  long double number = std::strtold(digits.c_str(), nullptr);
  if (precision > max_precision) {
    const double rounded = std::strtod(digits.c_str(), nullptr);
    if (std::isinf(rounded) || (rounded == 0 && number != 0))
      throw Error(Code::script, "no DOUBLE has the value {}", shown(written));
    value = Value({Form::number, {}, number_text(rounded) + "D"}, Kind::float64);
    number = rounded;
  }
  value.text = std::move(digits);
  return std::move(value).within(number, number).never_null().never_nan();
}

Value exact(Value value) {
  const Type wanted = in_spark(value.type);
  if (value.held == wanted || wanted.kind <= Kind::null) return value;
  const bool is_plain_number = value.expr.form == Form::number && is_digit(value.expr.text.back());
  if (const auto suffix = suffix_for(wanted); suffix && is_plain_number) {
    value.expr.text += *suffix;
  } else {
    value.expr = sql::around(std::move(value.expr), Form::cast, "CAST");
    value.expr.type = spark_name(wanted);
  }
  return std::move(value).held_as(wanted);
}

Value loose(Value value) {
  if (value.held.is_number()) value.type = value.held;
  return value;
}

Value settled(Value value) {
  const bool are_integers = value.type.is_integer() && value.held.is_integer();
  const bool have_one_scale =
      value.type.is(Kind::decimal) && value.held.is(Kind::decimal) && value.type.scale == value.held.scale;
  return are_integers || have_one_scale ? std::move(value) : exact(std::move(value));
}

bool is_malformed(const Value& text) { return text.text && !text.is_ascii && find_invalid_utf8(*text.text) != npos; }

}  // namespace galley::translate
