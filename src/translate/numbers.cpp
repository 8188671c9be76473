#include "translate/numbers.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "base/number_text.h"

namespace galley::translate {
namespace {

using Form = sql::Expr::Form;

Value spelled(double number, const Type& type) {
  const bool is_float = type.is(Kind::float32);
  const std::string text = is_float ? number_text(static_cast<float>(number)) : number_text(number);
  // Spark finds the digits of the greatest FLOAT too great for a literal.
  const bool has_literal = is_float ? std::abs(number) < std::numeric_limits<float>::max() : std::isfinite(number);
  if (!has_literal) return spark_cast(literal(text), type);
  const std::string_view digits = std::string_view(text).substr(0, text.size() - (text.ends_with(".0") ? 2 : 0));
  return {{Form::number, {}, formatted("{}{}", digits, is_float ? 'F' : 'D')}, type};
}

}  // namespace

std::optional<double> constant_real(const Value& number) {
  if (number.may_be_null) return std::nullopt;
  if (number.text) return std::strtod(number.text->c_str(), nullptr);
  // A range does not tell the sign of a zero.
  const bool is_known = number.range.low == number.range.high && !number.may_be_nan &&
                        (number.range.low != 0 || !number.held.is_floating());
  return is_known ? std::optional(static_cast<double>(number.range.low)) : std::nullopt;
}

std::optional<Digits> constant_digits(const Value& number) {
  if (number.may_be_null || number.type.is_floating()) return std::nullopt;
  if (number.text) return Digits(*number.text).with_scale(number.type.scale);
  const bool is_whole = number.type.is_integer() || number.held.is_integer();
  if (!is_whole || number.range.low != number.range.high) return std::nullopt;
  return Digits(std::to_string(static_cast<std::int64_t>(number.range.low))).with_scale(number.type.scale);
}

Value whole_literal(std::int64_t number, const Type& type) {
  if (type.is(Kind::boolean)) return truth(number != 0);
  const int lost_bits = 64 - type.bits();
  Value value = literal(number << lost_bits >> lost_bits);
  value.type = type;
  return exact(std::move(value));
}

Value real_literal(double number, const Type& type) {
  if (type.is(Kind::float32)) number = static_cast<float>(number);
  Value value = spelled(number, type).never_null();
  if (std::isnan(number)) {
    value.text = "nan";
    return value;
  }
  std::array<char, 400> room;
  value.text.emplace(room.data(), std::to_chars(room.begin(), room.end(), number, std::chars_format::fixed).ptr);
  return std::move(value).within(number, number).never_nan();
}

Value decimal_literal(const Context& context, const Digits& number, const Type& type) {
  const Digits fitted = number.with_scale(type.scale, context.options.decimal_v2);
  if (fitted.count() > type.precision)
    return failed_decimal(context, type, formatted("{} overflows {}", shown(number.text()), name_of(type)));
  const std::string text = fitted.text();
  Value value({Form::number, {}, type.scale > 0 ? text : text + "BD"}, type);
  value.text = text;
  const long double rounded = std::strtold(text.c_str(), nullptr);
  const Type held = Type::decimal(std::max({fitted.count(), type.scale, 1}), type.scale);
  return std::move(value).held_as(held).within(rounded, rounded).never_null();
}

Value written_as(Value constant, Value expression) {
  constant.expr = std::move(expression.expr);
  return std::move(constant).held_as(expression.held);
}

Value failed_decimal(const Context& context, const Type& type, std::string_view reason) {
  if (context.options.decimal_v2) context.reject(reason);
  return null_of(type);
}

void allow_decimal_overflow(Context& context) {
  if (context.options.decimal_v2 == context.target.ansi) return;
  if (context.target.ansi) {
    context.refuse("DECIMAL_V2", "with DECIMAL_V2 off an overflow is no error, and in ANSI mode it is",
                   "turn DECIMAL_V2 on, or cast to a DECIMAL that cannot overflow");
  }
  context.warn("DECIMAL overflow", "where a DECIMAL overflows, Impala stops with an error and Spark gives NULL");
}

long double magnitude(const Range& range) { return std::max(std::abs(range.low), std::abs(range.high)); }

bool share_a_decimal(const Value& a, const Value& b) {
  const int whole_digits = max_precision - std::max(a.type.scale, b.type.scale);
  const auto fits = [&](const Value& number) {
    const Type held = as_decimal(number.held);
    // The bounds of a DECIMAL are rounded.
    return held.precision - held.scale <= whole_digits ||
           magnitude(number.range) * (1 + 1e-18L) < std::pow(10.0L, whole_digits);
  };
  return fits(a) && fits(b);
}

bool loses_digits_with_sign(const Context& context, const Value& number) {
  constexpr int kept_digits = 34;
  return context.target.is_4() && number.type.precision > kept_digits &&
         magnitude(number.range) >= std::pow(10.0L, kept_digits - 1 - number.type.scale);
}

Range clamped(const Range& range, const Type& type) {
  const Range all = range_of(type);
  const Range part{std::max(range.low, all.low), std::min(range.high, all.high)};
  // One number alone would pass for a constant, though the others overflow.
  return part.low < part.high || range.is_within(all) ? part : all;
}

Range range_of(std::string_view operation, const Range& a, const Range& b) {
  if (operation == "%") return {std::clamp(a.low, -magnitude(b), 0.0L), std::clamp(a.high, 0.0L, magnitude(b))};
  const auto [low, high] = std::minmax({calculated(operation, a.low, b.low), calculated(operation, a.low, b.high),
                                        calculated(operation, a.high, b.low), calculated(operation, a.high, b.high)});
  return {low, high};
}

Value harmless_divisor(const Context& context, Value divisor) {
  if (!context.target.ansi || !divisor.range.contains(0)) return divisor;
  divisor.expr = spark(divisor.held, "nullif($1, 0)", loose(divisor)).expr;
  divisor.may_be_null = true;
  return divisor;
}

}  // namespace galley::translate
