#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "translate/conversions.h"
#include "translate/numbers.h"
#include "translate/operators.h"

// The types of arithmetic, and the operators of integers and of floating-point numbers.
namespace galley::translate {
namespace {

using Form = sql::Expr::Form;

bool is_bitwise(std::string_view operation) { return operation == "&" || operation == "|" || operation == "^"; }
bool takes_only_integers(std::string_view operation) { return is_bitwise(operation) || operation == "DIV"; }

void check_operand(const Context& context, std::string_view operation, const Type& type, bool must_be_integer) {
  if (type.kind <= Kind::null || (must_be_integer ? type.is_integer() : type.is_number())) return;
  context.reject(formatted("{} takes {}, not {}", operation, must_be_integer ? "integers" : "numbers", name_of(type)));
}

/// Unless it is a DECIMAL.
Type result_type(std::string_view operation, const Type& a, const Type& b) {
  const Kind wider = std::max(a.kind, b.kind);
  if (wider == Kind::null) return takes_only_integers(operation) ? Kind::integer : Kind::float64;
  if (takes_only_integers(operation) || operation == "%") return wider;
  if (operation == "/" || !Type(wider).is_integer()) return Kind::float64;
  return std::min(static_cast<Kind>(std::to_underlying(wider) + 1), Kind::bigint);
}

/// Spark's operator on the two as they are held.
Value joined(std::string_view operation, const Value& a, const Value& b, const Type& type) {
  return spark_operation(type, operation, {loose(a), loose(b)})
      .held_as(type.is_integer() ? std::max(a.held.kind, b.held.kind) : type)
      .never_null(!a.may_be_null && !b.may_be_null);
}

/// Makes Spark compute in the type. A literal takes a suffix, which is shorter than a CAST.
void widen_one(Value& a, Value& b, const Type& type) {
  if (a.held == type || b.held == type) return;
  Value& chosen = b.expr.form == Form::number && a.expr.form != Form::number ? b : a;
  chosen.type = type;
  chosen = exact(std::move(chosen));
}

Value wrapping(Context& context, std::string_view operation, const Value& a, const Value& b) {
  if (a.whole() && b.whole()) {
    const auto bits = calculated<std::uint64_t>(operation, *a.whole(), *b.whole());
    return whole_literal(static_cast<std::int64_t>(bits), Kind::bigint);
  }
  if (!context.target.ansi) return joined(operation, a, b, Kind::bigint);
  context.remark("BIGINT wraps around, as in Impala");
  const Type wide = Type::decimal(max_precision, 0);
  return spark(Kind::bigint,
               "CAST(pmod($1 + 9223372036854775808, 18446744073709551616) - 9223372036854775808 AS BIGINT)",
               joined(operation, spark_cast(a, wide), b, wide))
      .never_null(!a.may_be_null && !b.may_be_null);
}

/// `+`, `-` or `*`.
Value widening(Context& context, std::string_view operation, Value a, Value b, const Type& type) {
  const Range range = range_of(operation, a.range, b.range);
  const bool wraps = !range.is_within(range_of(Kind::bigint));
  if (!range.is_within(range_of(std::max(a.held.kind, b.held.kind))) && !(wraps && context.target.ansi))
    widen_one(a, b, type);
  return wraps ? wrapping(context, operation, a, b) : joined(operation, a, b, type).within(range.low, range.high);
}

Range range_of_bits(std::string_view operation, const Value& a, const Value& b) {
  if (a.whole() && b.whole()) {
    const std::int64_t x = *a.whole();
    const std::int64_t y = *b.whole();
    const long double result = operation == "&" ? x & y : operation == "|" ? x | y : x ^ y;
    return {result, result};
  }
  const auto as_mask = [](const Range& range) { return range.low >= 0 ? range.high : Range().high; };
  const long double mask = std::min(as_mask(a.range), as_mask(b.range));
  if (operation == "&" && std::isfinite(mask)) return {0, mask};
  const long double low = std::min(a.range.low, b.range.low);
  const long double greatest = std::max({-low - 1, a.range.high, b.range.high, 1.0L});
  const long double power = std::ldexp(2.0L, std::ilogb(greatest));
  return {low >= 0 ? 0 : -power, power - 1};
}

Range range_of_division(std::string_view operation, const Range& a, const Range& b) {
  if (operation == "%") {
    if (a.low == a.high && b.low == b.high) return {std::fmod(a.low, b.low), std::fmod(a.low, b.low)};
    return range_of(operation, a, {0, magnitude(b) - 1});
  }
  if (b.contains(0) && b.low < 0) return {-magnitude(a), magnitude(a)};
  const Range range = range_of("/", a, {b.low == 0 ? 1 : b.low, b.high});
  return {std::trunc(range.low), std::trunc(range.high)};
}

/// `DIV` or `%`.
Value integer_division(Context& context, std::string_view operation, const Value& a, const Value& b, const Type& type) {
  if (magnitude(b.range) == 0) return null_of(type);
  Value result = joined(operation, a, harmless_divisor(context, b), type);
  result.may_be_null = result.may_be_null || b.range.contains(0);
  if (operation == "DIV") result.held = Kind::bigint;
  const Range range = range_of_division(operation, a.range, b.range);
  if (range.is_within(range_of(type))) return std::move(result).within(range.low, range.high);
  // The least number of a type, divided by -1, wraps around.
  result.type = Kind::bigint;
  result.range = clamped(range, Kind::bigint);
  return cast(context, std::move(result), type);
}

Value integer_arithmetic(Context& context, std::string_view operation, const Value& a, const Value& b,
                         const Type& type) {
  if (operation == "DIV" || operation == "%") return integer_division(context, operation, a, b, type);
  if (!is_bitwise(operation)) return widening(context, operation, a, b, type);
  const Range range = range_of_bits(operation, a, b);
  return joined(operation, a, b, type).within(range.low, range.high);
}

bool may_be_infinite(const Value& number) { return std::isinf(magnitude(number.range)); }

/// Whether two numbers that are not NaN can give it, in a way that their bounds do not show.
bool hides_nan(std::string_view operation, const Value& a, const Value& b) {
  if (operation == "/") return a.range.contains(0) && b.range.contains(0);
  return operation == "*" &&
         ((a.range.contains(0) && may_be_infinite(b)) || (b.range.contains(0) && may_be_infinite(a)));
}

/// Adds what is proved about the result of `+`, `-`, `*` or `/`.
Value bounded(Value result, std::string_view operation, const Value& a, const Value& b) {
  Range range{Range().high, Range().low};
  for (const double x : {a.range.low, a.range.high}) {
    for (const double y : {b.range.low, b.range.high}) {
      const long double corner = calculated(operation, x, y);
      if (std::isnan(corner) && !(operation == "/" && y == 0)) return result;
      range = {std::min(range.low, corner), std::max(range.high, corner)};
    }
  }
  if (operation != "/" || !b.range.contains(0)) result.range = range;
  return std::move(result).never_nan(!a.may_be_nan && !b.may_be_nan && !hides_nan(operation, a, b));
}

Value divided_by_zero(Context& context, const Value& quotient, const Value& a, const Value& b) {
  context.remark("dividing by zero gives Infinity or NaN, as in Impala");
  // The power has the sign of the zero.
  const Value infinity = b.held.is_floating() ? spark(Kind::float64, "pow($1, -1)", loose(b))
                                              : real_literal(std::numeric_limits<double>::infinity(), Kind::float64);
  Value product = spark(Kind::float64, "$1 * $2", loose(a), infinity);
  if (constant_real(b)) return std::move(product).never_null(!a.may_be_null);
  return spark(Kind::float64, "if($1 = 0, $2, $3)", loose(b), product, quotient).never_null(!quotient.may_be_null);
}

Value real_remainder(const Context& context, const Value& a, const Value& b, const Type& type) {
  if (magnitude(b.range) == 0 && !b.may_be_nan) return null_of(type);
  Value result = joined("%", exact(a), harmless_divisor(context, exact(b)), type);
  result.may_be_null = result.may_be_null || b.range.contains(0);
  result.range = range_of("%", a.range, b.range);
  return std::move(result).never_nan(!a.may_be_nan && !b.may_be_nan && !may_be_infinite(a));
}

Value real_operation(Context& context, std::string_view operation, const Value& left, const Value& right) {
  Value a = left;
  Value b = right;
  if (operation != "/" || !a.held.is_integer() || !b.held.is_integer()) widen_one(a, b, Kind::float64);
  Value result = joined(operation, a, b, Kind::float64);
  if (operation == "/" && b.range.contains(0)) result = divided_by_zero(context, result, left, right);
  return bounded(std::move(result), operation, a, b);
}

Value real_arithmetic(Context& context, std::string_view operation, const Value& a, const Value& b, const Type& type) {
  const bool is_remainder = operation == "%";
  const auto written = [&] {
    return is_remainder ? real_remainder(context, a, b, type) : real_operation(context, operation, a, b);
  };
  const std::optional<double> x = constant_real(a);
  const std::optional<double> y = constant_real(b);
  if (!x || !y || (is_remainder && *y == 0)) return written();
  const double result = is_remainder ? std::fmod(*x, *y) : calculated(operation, *x, *y);
  return std::isfinite(result) ? written_as(real_literal(result, type), written()) : real_literal(result, type);
}

/// These give the same value for integers of any width, and `%` also for any number by an integer.
Value of_unknown_type(Context& context, std::string_view operation, const Value& a, const Value& b) {
  const Type& unknown = a.type.is(Kind::unknown) ? a.type : b.type;
  if (!takes_only_integers(operation) && !(operation == "%" && b.type.is_integer())) context.need(unknown, operation);
  return spark_operation(unknown, operation, {a, is_bitwise(operation) ? b : harmless_divisor(context, b)});
}

}  // namespace

Value arithmetic(Context& context, std::string_view operation, const Value& a, const Value& b) {
  check_operand(context, operation, a.type, takes_only_integers(operation));
  check_operand(context, operation, b.type, takes_only_integers(operation));
  if (a.type.is(Kind::unknown) || b.type.is(Kind::unknown)) return of_unknown_type(context, operation, a, b);
  const bool is_real_product = operation == "*" && (a.type.is_floating() || b.type.is_floating());
  if ((a.type.is(Kind::decimal) || b.type.is(Kind::decimal)) && !is_real_product)
    return decimal_arithmetic(context, operation, a, b);
  const Type type = result_type(operation, a.type, b.type);
  if (a.held.is(Kind::null) || b.held.is(Kind::null) || a.is_null || b.is_null) return null_of(type);
  if (type.is_integer()) return integer_arithmetic(context, operation, settled(a), settled(b), type);
  return real_arithmetic(context, operation, convert(context, a, type), convert(context, b, type), type);
}

Value negated(Context& context, const Value& number) {
  context.need(number.type, "-");
  check_operand(context, "-", number.type, false);
  Value product = arithmetic(context, "*", literal(-1), number);
  const bool is_plain = product.expr.form == Form::operation && product.type.scale == number.type.scale &&
                        product.type.is_floating() == number.type.is_floating();
  if (!is_plain || loses_digits_with_sign(context, number)) return product;
  Value operand = settled(number);
  if (product.type.is_floating() || (product.type.is_integer() && !product.range.is_within(range_of(operand.held)))) {
    operand.type = product.type;
    operand = exact(std::move(operand));
  }
  return written_as(std::move(product), spark(operand.held, "-$1", loose(operand)));
}

Value complement(Context& context, const Value& number) {
  check_operand(context, "~", number.type, true);
  if (number.is_null || number.type.is(Kind::null))
    return null_of(number.type.is_integer() ? number.type : Kind::integer);
  const Value operand = settled(number);
  return spark(number.type, "~$1", operand)
      .held_as(operand.held)
      .within(-number.range.high - 1, -number.range.low - 1)
      .never_null(!number.may_be_null);
}

}  // namespace galley::translate
