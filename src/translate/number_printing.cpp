#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "translate/conversions.h"
#include "translate/numbers.h"

// From a number to a text. A DOUBLE has C's `%.15g`, or `%.17g` if that does not read back; a FLOAT has 6 or 8 digits.
namespace galley::translate {
namespace {

std::string printed(double number, const Type& type) {
  if (std::isnan(number)) return "nan";
  const bool is_float = type.is(Kind::float32);
  const int digits = is_float ? 6 : 15;
  const std::string text = formatted("{:.{}g}", number, digits);
  const double read_back = is_float ? std::strtof(text.c_str(), nullptr) : std::strtod(text.c_str(), nullptr);
  return read_back == number ? text : formatted("{:.{}g}", number, digits + 2);
}

/// `d.ddd…`, to 35 digits. Java prints only as many as tell a DOUBLE from its neighbours. So the number is taken as an
/// integer times a power of two, and the integer is multiplied that often by 2, or by 5 in place of a half.
Value exact_mantissa(const Value& number) {
  const Value power = spark(Kind::integer, "greatest(CAST(log2(abs($1)) AS INT) - 54, -1074)", number);
  const Value digits =
      spark(Kind::string,
            "aggregate(array_repeat(if($2 < 0, 5, 2), abs($2)), CAST(CAST($1 / pow(2, $2) AS BIGINT) AS STRING), "
            "(a_, f_) -> left(CAST(CAST(a_ AS DECIMAL(36, 0)) * f_ AS STRING), 36))",
            number, power);
  return spark(Kind::string, "regexp_replace($1, $2, $3)", digits, R"(^-?\d)", "$0.");
}

/// As C's `%e` has it, with all the digits that Impala takes.
Value scientific(const Value& number) {
  const bool is_float = number.type.is(Kind::float32);
  const Value real = spark_cast(number, Kind::float64);
  const Value shorter = spark(Kind::string, "format_string($1, $2)", is_float ? "%.5e" : "%.14e", real);
  const Value longer = spark(Kind::string, "format_string('%.16e', $1)", real);
  const Value mantissa = is_float ? spark(Kind::string, "substring_index($1, 'e', 1)", longer) : exact_mantissa(number);
  return spark(Kind::string,
               "if($1 = $2, $3, concat(bround(CAST($4 AS DECIMAL(37, 36)), $5), 'e', substring_index($6, 'e', -1)))",
               spark_cast(shorter, number.type), number, shorter, mantissa, is_float ? 7 : 16, longer);
}

/// As `%g` does: without the exponent if that is from -4 to the count of digits after the point, and without last
/// zeros.
Value shortened(const Value& text) {
  return spark(
      Kind::string,
      "regexp_replace(if(CAST(substring_index($1, 'e', -1) AS INT) BETWEEN -4 AND instr($1, 'e') - instr($1, '.') - 1, "
      "CAST(CAST($1 AS DECIMAL(38, 21)) AS STRING), $1), $2, $3)",
      text, R"(\.?0*(e.*)?$)", "$1");
}

Value print_real(Context& context, const Value& number) {
  context.remark("the digits of C's %g, as in Impala");
  constexpr double least_normal = std::numeric_limits<double>::min();
  if (number.type.is(Kind::float64) && number.range.low < least_normal && number.range.high > -least_normal)
    context.warn("CAST", "a DOUBLE nearer to zero than 2.3e-308 can get other digits as a text");
  const Value ordinary = evaluating_once(context, values_of(scientific(number)),
                                         [](std::vector<Value>& only) { return shortened(only[0]); });
  return spark(Kind::string,
               "if($1 <> 0 AND abs($1) < $2, $3, regexp_extract(lower(CAST($1 AS STRING)), '-?(0|inf|nan)', 0))",
               number, real_literal(std::numeric_limits<double>::infinity(), Kind::float64), ordinary);
}

/// Outside ANSI mode, Spark gives an exponent to what has more than six zeros in front.
Value print_decimal(const Context& context, const Value& number) {
  constexpr long double least_plain = 2e-6L;
  const bool is_plain = number.type.scale <= 6 || number.range.low > least_plain || number.range.high < -least_plain;
  if (is_plain || context.target.ansi) return spark_cast(number, Kind::string);
  return spark(Kind::string, "format_number($1, $2)", loose(number), "0." + std::string(number.type.scale, '0'));
}

Value print_column(Context& context, const Value& number) {
  if (number.type.is_floating()) return print_real(context, number);
  if (number.type.is(Kind::decimal)) return print_decimal(context, number);
  return spark_cast(number.type.is(Kind::boolean) ? spark_cast(number, Kind::integer) : number, Kind::string);
}

}  // namespace

Value print_number(Context& context, const Value& number) {
  if (const std::optional<std::int64_t> whole = number.whole()) return literal(std::to_string(*whole));
  if (const std::optional<Digits> digits = constant_digits(number)) return literal(digits->text());
  if (const std::optional<double> real = constant_real(number); real && number.type.is_floating())
    return literal(printed(*real, number.type));
  return print_column(context, number).ascii().never_null(!number.may_be_null);
}

}  // namespace galley::translate
