#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "translate/conversions.h"
#include "translate/math_rewrites.h"
#include "translate/numbers.h"
#include "translate/operators.h"
#include "translate/times.h"

namespace galley::translate {
namespace {

constexpr std::int64_t least_bigint = std::numeric_limits<std::int64_t>::min();

/// `abs` or `negative`, of a number as it is held. `as_text` does the same to its text.
Value with_other_sign(const Call& call, const Value& number, Template form, Template as_text) {
  if (!loses_digits_with_sign(call.context, number))
    return spark(call.result, form, loose(number)).held_as(number.held);
  call.context.remark("Spark 4 keeps only 34 digits when it changes a sign");
  return spark_cast(spark(Kind::string, as_text, spark_cast(number, Kind::string)), call.result);
}

Value magnitude(Call& call) {
  Value number = settled(call[0]);
  if (number.type.is_integer() && number.range.contains(range_of(number.held).low)) {
    number = number.type.is(Kind::bigint) && number.held.is(Kind::bigint)
                 ? spark(Kind::bigint, "nullif($1, $2)", number, least_bigint)
                 : spark_cast(number, std::max(call.result.kind, number.held.kind));
  }
  const Range& range = call[0].range;
  const long double greatest = std::min(magnitude(call[0].range), range_of(call.result).high);
  return with_other_sign(call, number, "abs($1)", "regexp_replace($1, '^-', '')")
      .within(std::min(std::max({range.low, -range.high, 0.0L}), greatest), greatest)
      .never_null(!call[0].may_be_null && !(call[0].type.is(Kind::bigint) && range.contains(least_bigint)))
      .never_nan(!call[0].may_be_nan);
}

Value negative(Call& call) {
  Value number = settled(call[0]);
  const Range range = number.range;
  if (number.type.is_integer() && range.contains(range_of(number.type).low)) {
    const auto least = static_cast<std::int64_t>(range_of(number.type).low);
    return null_with_arguments(call, call.context.target.ansi
                                         ? spark(number.type, "if($1 = $2, $1, negative($1))", exact(number), least)
                                         : spark(number.type, "negative($1)", exact(number)));
  }
  if (number.held.is_integer() && range.contains(range_of(number.held).low)) number = exact(std::move(number));
  return null_with_arguments(call, with_other_sign(call, number, "negative($1)", "replace(concat('-', $1), '--', '')"))
      .within(-range.high, -range.low)
      .never_nan(!number.may_be_nan);
}

Value random_number(Call& call) {
  call.warn("Spark draws another sequence of numbers");
  if (call.size() == 0) call.context.remark("Impala's seed is 0 by default");
  return spark(Kind::float64, "rand($1)", call.size() == 0 ? 0 : call.whole(0)).within(0, 1).never_null().never_nan();
}

Value factorial(Call& call) {
  constexpr int greatest_argument = 20;
  constexpr long double greatest_result = 2'432'902'008'176'640'000.0L;
  const Value number = bounded_argument(call, 0, least_bigint, greatest_argument, "the argument");
  const Value result = number.range.low >= 0 ? spark(Kind::bigint, "factorial($1)", number)
                                             : call.spark("factorial(if($1 < 0, 0, $2))", number);
  return null_with_arguments(call, result).within(1, greatest_result);
}

Value remainder(Call& call) { return arithmetic(call.context, "%", call[0], call[1]); }

Value positive_remainder(Call& call) {
  Context& context = call.context;
  const Value& divisor = call[1];
  // With a larger divisor, Impala's sum wraps.
  if (call.result.is_integer() && divisor.range.is_within({1, 0x1p62L})) {
    return null_with_arguments(call, call.spark("pmod($1, $2)"))
        .held_as(std::max(settled(call[0]).held.kind, settled(divisor).held.kind))
        .within(0, divisor.range.high - 1);
  }
  return arithmetic(context, "%", arithmetic(context, "+", remainder(call), divisor), divisor);
}

/// As the processor does it: what does not fit becomes the least BIGINT.
Value cut_to_bigint(const Value& number) {
  if (number.type.is_integer()) return number;
  Value whole = spark_cast(exact(number), Kind::bigint);
  if (number.may_be_nan || magnitude(number.range) >= 0x1p63L) {
    whole = spark(Kind::bigint, "if(abs($1) >= 9.223372036854775808E18, $2, $3)", number, least_bigint, whole);
  } else {
    whole.range = {std::trunc(number.range.low), std::trunc(number.range.high)};
  }
  return std::move(whole).never_null(!number.may_be_null);
}

Value quotient(Call& call) { return arithmetic(call.context, "DIV", cut_to_bigint(call[0]), cut_to_bigint(call[1])); }

/// A NaN is the result only if it comes first. To Spark it is the greatest of all.
Value extreme(Call& call) {
  if (call.size() == 1) return call[0];
  const bool is_least = call.name == "least";
  if (call.result.is(Kind::timestamp) &&
      std::ranges::all_of(call.args, [](const Value& arg) { return constant_time(arg).has_value(); })) {
    const auto text = [](const Value& time) { return timestamp_text(*constant_time(time)); };
    const auto [least, greatest] = std::ranges::minmax_element(call.args, {}, text);
    return timestamp_literal(*constant_time(is_least ? *least : *greatest));
  }
  std::vector<Value> values = call.args;
  Value any = unify(call.context, values, call.result).never_null().never_nan(!call[0].may_be_nan);
  for (Value& value : std::span(values).subspan(1)) {
    if (!is_least && value.may_be_nan) value = spark(value.type, "nanvl($1, NULL)", value);
  }
  Value result = call_on_unified(call.name, std::move(values), std::move(any));
  if (is_least && call[0].may_be_nan) result.expr = spark(result.type, "if(isnan($1), $1, $2)", call[0], result).expr;
  for (const Value& arg : call.args) {
    if (arg.may_be_nan) continue;
    if (is_least) result.range.high = std::min(result.range.high, arg.range.high);
    if (!is_least) result.range.low = std::max(result.range.low, arg.range.low);
  }
  return null_if_any_argument_is(call, std::move(result));
}

Value declared_digits(Call& call) {
  const Type& type = call[0].type;
  call.context.need(type, formatted("{}()", call.name));
  if (!type.is_integer() && !type.is(Kind::decimal))
    call.context.reject(formatted("there is no function {}({})", call.name, name_of(type)));
  const Type digits = as_decimal(type);
  return convert(call.context, literal(call.name == "scale" ? digits.scale : digits.precision), Kind::integer);
}

Value limit_of_type(Call& call) {
  const Range range = range_of(call.result);
  return literal(static_cast<std::int64_t>(call.name.starts_with("min") ? range.low : range.high));
}

Value digits_in_base(Call& call) {
  return null_with_arguments(call, spark_call(Kind::string, call.name, {call[0]})).ascii();
}

constexpr std::string_view rounding_overloads = "(DECIMAL) -> DECIMAL; (DECIMAL, I) -> DECIMAL";

constexpr Function math_family[] = {
    {"pi udf_pi", "() -> DOUBLE",
     [](Call& call) { return written_as(real_literal(std::numbers::pi, call.result), call.spark("pi()")); }, "`pi`."},
    {"e", "() -> DOUBLE",
     [](Call& call) { return written_as(real_literal(std::numbers::e, call.result), call.spark("e()")); }, "The same."},
    {"abs",
     "(TINYINT) -> SMALLINT; (SMALLINT) -> INT; (INT) -> BIGINT; (BIGINT) -> BIGINT; (FLOAT) -> FLOAT; "
     "(DOUBLE) -> DOUBLE; (DECIMAL) -> DECIMAL",
     magnitude, "An integer is widened first, and the least BIGINT gives NULL."},
    {"udf_abs", "(DOUBLE) -> DOUBLE", magnitude, "`abs`."},
    {"sign", "(DOUBLE) -> DOUBLE", sign, "The same, but 0 for NaN."},
    {"sin cos tan asin acos atan sinh cosh tanh", "(DOUBLE) -> DOUBLE", elementary, "The same."},
    {"atan2", "(DOUBLE, DOUBLE) -> DOUBLE", angle_of_point, "The same, with a guard for a negative zero."},
    {"cot", "(DOUBLE) -> DOUBLE", cotangent, "`tan(pi() / 2 - x)`, which is finite at 0."},
    {"radians", "(DOUBLE) -> DOUBLE", converted_angle, "`x * pi() / 180`, which has Impala's last digit."},
    {"degrees", "(DOUBLE) -> DOUBLE", converted_angle, "`x * 180 / pi()`, which has Impala's last digit."},
    {"ceil ceiling dceil", "(DOUBLE) -> DOUBLE", ceil_double, "`ceil`, as a DOUBLE of any size."},
    {"floor dfloor", "(DOUBLE) -> DOUBLE", floor_double, "`floor`, as a DOUBLE of any size."},
    {"ceil ceiling floor dfloor", "(DECIMAL) -> DECIMAL", ceil_or_floor_decimal, "`ceil` or `floor`.",
     Function::Use::scalar},
    {"truncate dtrunc trunc", "(DOUBLE) -> DOUBLE", truncate_double, "`floor` of the magnitude, with the sign."},
    {"truncate dtrunc trunc", rounding_overloads, truncate_decimal, "`x - x % unit`. The places must be a constant.",
     Function::Use::scalar},
    {"round dround", "(DOUBLE) -> DOUBLE; (DOUBLE, BIGINT) -> DOUBLE", round_double,
     "Scales, adds a half and cuts, all in DOUBLE."},
    {"round dround", rounding_overloads, round_decimal, "`round`. The places must be a constant.",
     Function::Use::scalar},
    {"exp dexp", "(DOUBLE) -> DOUBLE", exponential, "`exp`."},
    {"ln dlog1", "(DOUBLE) -> DOUBLE", logarithm, "`ln`, with -Infinity at 0 and NaN below."},
    {"log10 dlog10", "(DOUBLE) -> DOUBLE", logarithm, "`log10`, with -Infinity at 0 and NaN below."},
    {"log2", "(DOUBLE) -> DOUBLE", logarithm, "`log2`, with -Infinity at 0 and NaN below."},
    {"log", "(DOUBLE, DOUBLE) -> DOUBLE", logarithm_to_base, "The same for positive numbers; else `ln(x) / ln(base)`."},
    {"pow power dpow fpow", "(DOUBLE, DOUBLE) -> DOUBLE", power,
     "`pow`, with 1 for 1 to the power of NaN or infinity."},
    {"sqrt dsqrt", "(DOUBLE) -> DOUBLE", square_root, "`sqrt`."},
    {"rand random", "() -> DOUBLE; (BIGINT) -> DOUBLE", random_number,
     "`rand` with a seed, and a warning that the numbers differ."},
    {"factorial", "(I) -> BIGINT", factorial, "The same, but 1 below 0 and an error above 20."},
    {"bin", "(BIGINT) -> STRING", digits_in_base, "The same."},
    {"hex", "(BIGINT) -> STRING; (STRING) -> STRING", digits_in_base, "The same."},
    {"unhex", "(STRING) -> STRING", bytes_of_hex, "`unhex` as a STRING, which is empty for bad digits."},
    {"conv", "(BIGINT, TINYINT, TINYINT) -> STRING; (STRING, TINYINT, TINYINT) -> STRING", convert_base,
     "`conv` of the signed BIGINT that Impala reads."},
    {"pmod", "(BIGINT, BIGINT) -> BIGINT; (DOUBLE, DOUBLE) -> DOUBLE", positive_remainder,
     "The same for a positive integer divisor; else `(a % b + b) % b`."},
    {"fmod", "(FLOAT, FLOAT) -> FLOAT; (DOUBLE, DOUBLE) -> DOUBLE", remainder, "`a % b`."},
    {"mod", "(ANY, ANY) -> ANY", remainder, "`a % b`, with the types of that operator.", Function::Use::scalar},
    {"positive", "(N) -> N", [](Call& call) { return call[0]; }, "The argument."},
    {"negative", "(N) -> N", negative, "The same."},
    {"quotient", "(BIGINT, BIGINT) -> BIGINT; (DOUBLE, DOUBLE) -> BIGINT", quotient, "`DIV` of the whole parts."},
    {"least greatest", "(N...) -> N; (TIMESTAMP...) -> TIMESTAMP; (STRING...) -> STRING; (DATE...) -> DATE", extreme,
     "The same, but NULL if an argument is, and NaN only if the first is."},
    {"width_bucket", "(DECIMAL, DECIMAL, DECIMAL, INT) -> BIGINT", width_bucket,
     "Exact arithmetic; with a warning where that needs more than 38 digits."},
    {"precision scale", "(ANY) -> INT", declared_digits, "A constant.", Function::Use::scalar},
    {"is_nan", "(DOUBLE) -> BOOLEAN", [](Call& call) { return call.spark("isnan($1)").never_null(); }, "`isnan`.",
     Function::Use::scalar},
    {"is_inf", "(DOUBLE) -> BOOLEAN",
     [](Call& call) { return call.spark("abs($1) <=> CAST('Infinity' AS DOUBLE)").never_null(); },
     "A comparison with infinity.", Function::Use::scalar},
    {"min_tinyint max_tinyint", "() -> TINYINT", limit_of_type, "A constant."},
    {"min_smallint max_smallint", "() -> SMALLINT", limit_of_type, "A constant."},
    {"min_int max_int", "() -> INT", limit_of_type, "A constant."},
    {"min_bigint max_bigint", "() -> BIGINT", limit_of_type, "A constant."},
    {"udf_lower", "(STRING) -> STRING",
     [](Call& call) { return call_function(call.context, "lower_ascii", call.args); }, "As `lower_ascii`."},
    {"madlib_vector madlib_vector_get madlib_print_vector madlib_encode_vector madlib_decode_vector",
     {},
     {},
     "Spark cannot pack DOUBLEs into the bytes of a text; keep the vector as an ARRAY<DOUBLE>"},
};

}  // namespace

std::span<const Function> math_functions() { return math_family; }

}  // namespace galley::translate
