#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/conversions.h"
#include "translate/numbers.h"

// Arithmetic on DECIMALs. Spark has the formulas of DECIMAL_V2, but counts the digits of integers otherwise.
namespace galley::translate {
namespace {

constexpr int least_scale = 6;

/// Its precision may be above 38.
Type needed_type(std::string_view operation, const Type& a, const Type& b, bool is_v2 = true) {
  const int scale = std::max(a.scale, b.scale);
  const int a_whole = a.precision - a.scale;
  const int b_whole = b.precision - b.scale;
  if (operation == "*") return Type::decimal(a.precision + b.precision + (is_v2 ? 1 : 0), a.scale + b.scale);
  if (operation == "%") return Type::decimal(std::min(a_whole, b_whole) + scale, scale);
  if (operation != "/") return Type::decimal(std::max(a_whole, b_whole) + scale + 1, scale);
  const int quotient_scale = std::max(is_v2 ? least_scale : 4, a.scale + b.precision + 1);
  return Type::decimal(a_whole + b.scale + quotient_scale, quotient_scale);
}

Type decimal_result_type(std::string_view operation, const Type& a, const Type& b, bool is_v2 = true) {
  Type needed = needed_type(operation, a, b, is_v2);
  const int excess = needed.precision - max_precision;
  if (excess <= 0) return needed;
  if (is_v2) return Type::decimal(max_precision, std::max(needed.scale - excess, std::min(needed.scale, least_scale)));
  return Type::decimal(max_precision,
                       operation == "/" ? std::max(a.scale, b.scale) : std::min(needed.scale, max_precision));
}

/// The DECIMAL that Spark takes an operand for.
Type counted_by_spark(const Value& operand) {
  if (operand.held.is_integer() && operand.expr.form == sql::Expr::Form::number && !operand.held.is(Kind::tinyint))
    return Type::decimal(static_cast<int>(std::ranges::count_if(operand.expr.text, is_digit)), 0);
  return as_decimal_in_spark(operand.held);
}

/// Casts operands until Spark gives the scale of `type`, if it can. Returns the type that it gives.
Type align(std::string_view operation, Value& a, Value& b, const Type& type) {
  const auto given = [&] { return decimal_result_type(operation, counted_by_spark(a), counted_by_spark(b)); };
  const auto is_right = [&] {
    return (a.held.is(Kind::decimal) || b.held.is(Kind::decimal)) && given().scale == type.scale;
  };
  for (Value* operand : {&b, &a}) {
    if (!is_right() && (counted_by_spark(*operand) != operand->type || operand == &a))
      *operand = exact(std::move(*operand));
  }
  return given();
}

Value written(std::string_view operation, Value a, Value b, const Type& type) {
  const Type held = align(operation, a, b, type);
  return spark_operation(type, operation, {loose(std::move(a)), loose(std::move(b))}).held_as(held);
}

Digits computed_digits(std::string_view operation, const Digits& a, const Digits& b, int scale) {
  if (operation == "/") return a.divided_by(b, scale + 1);
  if (operation == "%") return a + -(a.divided_by(b, 0) * b);
  return operation == "*" ? a * b : a + (operation == "+" ? b : -b);
}

/// With room for the rounding of the bounds, and for that of the result.
Range range_of_result(std::string_view operation, const Value& a, const Value& b, const Type& type) {
  constexpr long double error = 1e-18L;
  const long double greatest_quotient = magnitude(a.range) * std::pow(10.0L, b.type.scale);
  const Range range = operation == "/" && b.range.contains(0) ? Range{-greatest_quotient, greatest_quotient}
                                                              : range_of(operation, a.range, b.range);
  long double room = operation == "+" || operation == "-" ? (magnitude(a.range) + magnitude(b.range)) * error : 0;
  if (operation == "/" || type.scale < needed_type(operation, a.type, b.type).scale)
    room += std::pow(10.0L, -type.scale);
  return {range.low - std::abs(range.low) * error - room, range.high + std::abs(range.high) * error + room};
}

void warn_of_corners(Context& context, std::string_view operation, const Value& a, const Value& b, const Type& type) {
  const bool share_a_type = share_a_decimal(a, b);
  if (context.target.is_3_1() && (!share_a_type || type.scale < needed_type(operation, a.type, b.type).scale)) {
    context.warn("wide DECIMAL",
                 "where DECIMAL arithmetic needs more than 38 digits, Spark 3.1 can give NULL, or "
                 "another last digit");
  }
  if (operation == "%" && !share_a_type)
    context.warn("wide DECIMAL", "Spark fails on a remainder of DECIMALs whose quotient has more than 38 digits");
  if ((operation == "/" || operation == "%") && b.range.contains(0) && context.options.decimal_v2 &&
      !context.target.ansi) {
    context.warn("DECIMAL division",
                 "where a DECIMAL is divided by zero, Impala stops with an error and Spark gives NULL");
  }
}

/// Spark's own result, if that has at least the scale.
std::optional<Value> with_scale_kept(std::string_view operation, const Value& a, const Value& b, int scale) {
  const Type type = decimal_result_type(operation, a.type, b.type);
  return type.scale >= scale ? std::optional(written(operation, a, b, type)) : std::nullopt;
}

/// The quotient of what is left without the remainder has nothing to round.
std::optional<Value> quotient_without_remainder(const Context& context, const Value& a, const Value& b, int scale) {
  const Value unit = decimal_literal(context, Digits("1", -scale), Type::decimal(std::max(scale, 1), scale));
  const int fine_scale = std::max(a.type.scale, b.type.scale + scale);
  return with_scale_kept("*", b, unit, b.type.scale + scale)
      .and_then([&](const Value& step) { return with_scale_kept("%", a, step, fine_scale); })
      .and_then([&](const Value& remainder) { return with_scale_kept("-", a, remainder, fine_scale); })
      .and_then([&](const Value& multiple) { return with_scale_kept("/", multiple, b, scale); });
}

/// With DECIMAL_V2 off. If there is room, Spark's quotient gets so many further digits that rounding them cannot carry
/// into the others.
std::optional<Value> cut_quotient(Context& context, const Value& a, const Value& b, const Type& type) {
  Value padded = a;
  padded.type = Type::decimal(std::min(a.type.precision - a.type.scale + type.scale, max_precision), type.scale);
  const Type fine = needed_type("/", padded.type, b.type);
  if (fine.precision <= max_precision) return cast(context, written("/", exact(std::move(padded)), b, fine), type);
  return quotient_without_remainder(context, a, b, type.scale).transform([&](const Value& quotient) {
    return spark_cast(quotient, type);
  });
}

Value of_columns(Context& context, std::string_view operation, const Value& a, const Value& b, const Type& type) {
  const bool is_v2 = context.options.decimal_v2;
  const bool divides = operation == "/" || operation == "%";
  const Range range = range_of_result(operation, a, b, type);
  const bool may_overflow =
      needed_type(operation, a.type, b.type, is_v2).precision > max_precision && !range.is_within(range_of(type));
  if (may_overflow) allow_decimal_overflow(context);
  warn_of_corners(context, operation, a, b, type);
  const Value right = divides && !is_v2 ? harmless_divisor(context, b) : b;
  std::optional<Value> result =
      operation == "/" && !is_v2 ? cut_quotient(context, a, right, type) : written(operation, a, right, type);
  if (!result || result->held.scale != type.scale) {
    context.refuse("DECIMAL_V2", "with DECIMAL_V2 off this result has digits that Spark does not compute",
                   "turn DECIMAL_V2 on, or cast the operands to fewer digits");
  }
  result->range = clamped(range, type);
  result->may_be_null = a.may_be_null || b.may_be_null || may_overflow || (divides && b.range.contains(0));
  return *std::move(result);
}

}  // namespace

Value decimal_arithmetic(Context& context, std::string_view operation, Value left, Value right) {
  if (left.type.is(Kind::null) || right.type.is(Kind::null))
    return null_of(left.type.is(Kind::null) ? right.type : left.type);
  const bool is_v2 = context.options.decimal_v2;
  const Type type = decimal_result_type(operation, as_decimal(left.type), as_decimal(right.type), is_v2);
  for (Value* operand : {&left, &right}) {
    if (operand->type.is_floating()) context.remark("beside a DECIMAL, Impala computes in DECIMAL");
    const Type digits = as_decimal(operand->type);
    *operand = convert(context, settled(std::move(*operand)), digits);
  }
  if (left.is_null || right.is_null) return null_of(type);
  const std::optional<Digits> a = constant_digits(left);
  const std::optional<Digits> b = constant_digits(right);
  if (b && b->is_zero() && (operation == "/" || operation == "%"))
    return failed_decimal(context, type, "a DECIMAL is divided by zero");
  if (!a || !b) return of_columns(context, operation, left, right, type);
  Value constant = decimal_literal(context, computed_digits(operation, *a, *b, type.scale), type);
  if (constant.is_null || !is_v2) return constant;
  const bool is_wide =
      type.precision == max_precision || common_type(left.type, right.type)->precision == max_precision;
  return is_wide ? constant : written_as(std::move(constant), written(operation, left, right, type));
}

}  // namespace galley::translate
