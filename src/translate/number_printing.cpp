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

/// Java's `%g` keeps the last zeros, and takes the shortest digits that tell a DOUBLE from its neighbours for exact.
Value formatted_by_java(std::string_view format, const Value& number) {
  return spark(Kind::string, "format_string($1, $2)", format, spark_cast(number, Kind::float64));
}

/// `d.ddd…`, to 35 digits. The number is taken as an integer times a power of two, and the integer is multiplied that
/// often by 2, or by 5 in place of a half. The power has an upper bound, as Spark may compute it for an infinity too.
Value exact_mantissa(const Value& number) {
  return spark(Kind::string,
               "regexp_replace(transform(array(CAST(least(greatest(log2(abs($1)), -1020), 1024) AS INT) - 54), p_ -> "
               "aggregate(array_repeat(if(p_ < 0, 5, 2), abs(p_)), CAST(CAST($1 / pow(2, p_) AS BIGINT) AS STRING), "
               "(a_, f_) -> left(CAST(a_ AS DECIMAL(36, 0)) * f_, 36)))[0], $2, $3)",
               number, R"(^-?\d)", "$0.");
}

/// The exact digits, with the point and the exponent where Java has them.
Value seventeen_digits(const Value& number) {
  return spark(Kind::string,
               "concat(CAST(concat(bround(CAST($1 AS DECIMAL(37, 36)), 16), if($2 LIKE '%e%', '', right($3, 4))) AS "
               "DECIMAL(38, 21)), regexp_extract($2, 'e.*', 0))",
               exact_mantissa(number), formatted_by_java("%.17g", number), formatted_by_java("%.16e", number));
}

/// Java rounds a half up, and C to the even digit.
Value eight_digits(const Value& number) {
  return formatted_by_java("%.8g", spark(Kind::float64, "$1 * if($2 RLIKE $3, 1 - 1E-12, 1)", number,
                                         formatted_by_java("%.16e", number), R"(\.\d{6}[02468]50*e)"));
}

Value print_real(Context& context, const Value& number) {
  context.remark("the digits of C's %g, as in Impala");
  const bool is_float = number.type.is(Kind::float32);
  constexpr double least_normal = std::numeric_limits<double>::min();
  if (!is_float && number.range.low < least_normal && number.range.high > -least_normal)
    context.warn("CAST", "a DOUBLE nearer to zero than 2.3e-308 can get other digits as a text");
  const Value shorter = formatted_by_java(is_float ? "%.6g" : "%.15g", number);
  // Java prints NULL as a word.
  const Value read_back = cast_or_null(context, shorter, number.type);
  return spark(Kind::string, "regexp_replace(CASE WHEN $1 = $2 THEN lower($3) WHEN $1 IS NOT NULL THEN $4 END, $5, $6)",
               number, read_back, shorter, is_float ? eight_digits(number) : seventeen_digits(number),
               R"(inity|(?:\.|(\.\d*[1-9]))0*(?=e|$))", "$1");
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
