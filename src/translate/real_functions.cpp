#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "base/error.h"
#include "translate/math_rewrites.h"
#include "translate/numbers.h"
#include "translate/operators.h"

// The functions that Impala takes from C's library. Java's can have another last digit, so constants are computed here.
namespace galley::translate {
namespace {

constexpr long double unbounded = Range().high;

bool is_finite(const Value& number) {
  return !number.may_be_nan && magnitude(number.range) <= std::numeric_limits<double>::max();
}

bool is_positive(const Value& number) { return number.range.low > 0; }

double computed_by_c(std::string_view name, double number) {
  static const std::map<std::string_view, double (*)(double)> functions{
      {"sin", ::sin},   {"cos", ::cos},   {"tan", ::tan},   {"asin", ::asin}, {"acos", ::acos},  {"atan", ::atan},
      {"sinh", ::sinh}, {"cosh", ::cosh}, {"tanh", ::tanh}, {"ln", ::log},    {"log10", ::log10}};
  return name == "log2" ? std::log(number) / std::numbers::ln2 : functions.at(name)(number);
}

Value folded(const Call& call, double result) {
  call.context.remark(formatted("{}() of constants is computed, for Impala's last digit", call.name));
  return real_literal(result, Kind::float64);
}

/// Spark's function of that name, which makes DOUBLEs of its arguments by itself.
Value on_doubles(const Call& call, std::string_view name) {
  std::vector<Operand> operands;
  operands.reserve(call.size());
  for (const Value& arg : call.args) operands.emplace_back(loose(arg));
  return null_with_arguments(call, spark_call(Kind::float64, name, std::move(operands)));
}

Value guarded_logarithm(const Call& call, std::string_view name, const Value& number) {
  if (const std::optional<double> x = constant_real(number)) return folded(call, computed_by_c(name, *x));
  Value result = spark_call(Kind::float64, name, {loose(number)});
  if (!is_positive(number)) {
    call.context.remark("a logarithm is -Infinity at 0, and NaN below");
    result =
        spark(Kind::float64,
              "CASE WHEN $1 = 0 THEN CAST('-Infinity' AS DOUBLE) WHEN $1 < 0 THEN CAST('NaN' AS DOUBLE) ELSE $2 END",
              loose(number), result);
  }
  // That of the DOUBLEs next to 1 is larger in every base.
  constexpr long double least_magnitude = 1e-18L;
  if (number.range.low > 1) result.range.low = least_magnitude;
  if (number.range.high < 1) result.range.high = -least_magnitude;
  return std::move(result).never_null(!number.may_be_null).never_nan(!number.may_be_nan && number.range.low >= 0);
}

Value power_of_constants(const Call& call, double base, double exponent) {
  const double result = std::pow(base, exponent);
  const auto is_whole = [](double number) { return std::abs(number) < 0x1p53 && number == std::trunc(number); };
  // Java promises these exactly.
  if (is_whole(base) && is_whole(exponent) && is_whole(result))
    return written_as(real_literal(result, Kind::float64), on_doubles(call, "pow"));
  return folded(call, result);
}

}  // namespace

Value elementary(Call& call) {
  const Value& number = call[0];
  if (const std::optional<double> x = constant_real(number)) return folded(call, computed_by_c(call.name, *x));
  const bool is_total = call.name == "atan" || call.name.ends_with('h');
  const bool is_periodic = !is_total && !call.name.starts_with('a');
  return on_doubles(call, call.name).never_nan(is_periodic ? is_finite(number) : is_total && !number.may_be_nan);
}

Value angle_of_point(Call& call) {
  const std::optional<double> y = constant_real(call[0]);
  const std::optional<double> x = constant_real(call[1]);
  if (x && y) return folded(call, std::atan2(*y, *x));
  const auto may_be_minus_zero = [](const Value& number) {
    return number.held.is_floating() && std::signbit(number.range.low) && number.range.high >= 0;
  };
  Value angle = on_doubles(call, "atan2");
  if (may_be_minus_zero(call[0]) || (may_be_minus_zero(call[1]) && call[0].range.contains(0))) {
    call.context.remark("Spark's atan2 drops the sign of a zero");
    angle = call.spark(
        "if(CAST($1 AS STRING) = '-0.0', -1, 1) * atan2($1, if($1 = 0 AND CAST($2 AS STRING) = '-0.0', -1, $2))");
  }
  return null_with_arguments(call, angle).never_nan(!call[0].may_be_nan && !call[1].may_be_nan);
}

Value cotangent(Call& call) {
  if (const std::optional<double> x = constant_real(call[0]))
    return folded(call, std::tan((std::numbers::pi / 2) - *x));
  return null_with_arguments(call, call.spark("tan(pi() / 2 - $1)")).never_nan(is_finite(call[0]));
}

Value converted_angle(Call& call) {
  Value factor = call_function(call.context, "pi", {});
  Value divisor = literal(180);
  if (call.name == "degrees") std::swap(factor, divisor);
  return arithmetic(call.context, "/", arithmetic(call.context, "*", call[0], factor), divisor);
}

Value exponential(Call& call) {
  if (const std::optional<double> x = constant_real(call[0])) return folded(call, std::exp(*x));
  return on_doubles(call, "exp").within(0, unbounded).never_nan(!call[0].may_be_nan);
}

Value logarithm(Call& call) {
  return guarded_logarithm(call, call.name.ends_with("10") ? "log10" : call.name == "log2" ? "log2" : "ln", call[0]);
}

Value logarithm_to_base(Call& call) {
  const bool is_constant = constant_real(call[0]) && constant_real(call[1]);
  if (!is_constant && is_positive(call[0]) && is_positive(call[1])) return on_doubles(call, "log");
  return arithmetic(call.context, "/", guarded_logarithm(call, "ln", call[1]), guarded_logarithm(call, "ln", call[0]));
}

Value power(Call& call) {
  const Value& base = call[0];
  const Value& exponent = call[1];
  const std::optional<double> x = constant_real(base);
  const std::optional<double> y = constant_real(exponent);
  if (x && y) return power_of_constants(call, *x, *y);
  Value result = on_doubles(call, "pow");
  if (!is_finite(exponent) && (base.range.contains(1) || base.range.contains(-1))) {
    call.context.remark("1 to any power is 1");
    result = null_with_arguments(
        call, spark(Kind::float64,
                    "nanvl($1, if($2 = 1 OR $2 = -1 AND NOT isnan($3) AND $3 - $3 <> 0, 1, CAST('NaN' AS DOUBLE)))",
                    result, base, exponent));
  }
  const bool is_real = base.range.low >= 0 || exponent.held.is_integer();
  return std::move(result)
      .within(base.range.low >= 0 ? 0 : -unbounded, unbounded)
      .never_nan(is_real && !base.may_be_nan && !exponent.may_be_nan);
}

Value square_root(Call& call) {
  const Value& number = call[0];
  if (const std::optional<double> x = constant_real(number))
    return written_as(real_literal(std::sqrt(*x), Kind::float64), on_doubles(call, "sqrt"));
  return on_doubles(call, "sqrt")
      .within(is_positive(number) ? std::sqrt(number.range.low) / 2 : 0, std::max(number.range.high, 1.0L))
      .never_nan(!number.may_be_nan && number.range.low >= 0);
}

Value sign(Call& call) {
  const Value& number = call[0];
  const Value known = number.may_be_nan ? spark(Kind::float64, "nanvl($1, 0)", number) : loose(number);
  // Adding 0 takes the sign from a negative zero.
  const Value result = number.held.is_floating() && number.range.contains(0)
                           ? spark(Kind::float64, "sign($1) + 0", known)
                           : spark(Kind::float64, "sign($1)", known);
  return null_with_arguments(call, result).within(-1, 1).never_nan();
}

}  // namespace galley::translate
