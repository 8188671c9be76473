#include <cmath>
#include <numbers>

#include "functions/angles.h"
#include "functions/bounds.h"
#include "functions/java_power.h"
#include "functions/random_uuid.h"
#include "functions/sql_library.h"
#include "functions/sql_operation.h"
#include "spi/sql_scalar.h"

namespace galley {
namespace {

using enum SqlType::Id;
using kernels::signature_of;
using Unary = double (*)(double);
using Binary = double (*)(double, double);

Signature of_one_double(const std::string& name, Unary compute) {
  return signature_of({name, {double_precision}, double_precision}, [compute](double x) { return compute(x); });
}

Signature of_two_doubles(const std::string& name, Binary compute) {
  return signature_of({name, {double_precision, double_precision}, double_precision},
                      [compute](double a, double b) { return compute(a, b); });
}

/// NULL up to and at `limit`.
Signature logarithm(const std::string& name, Unary compute, double limit = 0) {
  return signature_of({.name = name, .parameters = {double_precision}, .result = double_precision, .gives_null = true},
                      [=](double x) { return x <= limit ? std::nullopt : std::optional(compute(x)); });
}

// Spark has these two by formulas, whose last digits we keep. Far from zero the formulas overflow or cancel out.
double area_sine(double x) { return std::abs(x) < 1e4 ? std::log(x + std::sqrt(x * x + 1)) : std::asinh(x); }
double area_cosine(double x) { return std::abs(x) < 1e4 ? std::log(x + std::sqrt(x * x - 1)) : std::acosh(x); }

std::optional<std::int64_t> bucket_of(double x, double first, double last, std::int64_t count) {
  if (count <= 0 || count == std::numeric_limits<std::int64_t>::max() || std::isnan(x) || first == last ||
      !std::isfinite(first) || !std::isfinite(last)) {
    return std::nullopt;
  }
  if (first < last ? x < first : x > first) return 0;
  if (first < last ? x >= last : x <= last) return count + 1;
  return std::min(saturating_cast<std::int64_t>(static_cast<double>(count) * (x - first) / (last - first)), count) + 1;
}

template <class Cell>
Signature buckets(SqlType type) {
  return signature_of(
      {.name = "width_bucket", .parameters = {type, type, type, bigint}, .result = bigint, .gives_null = true},
      [](Cell x, Cell first, Cell last, std::int64_t count) {
        return bucket_of(static_cast<double>(x), static_cast<double>(first), static_cast<double>(last), count);
      });
}

template <class Cell>
Signature signum_of(SqlType type) {
  return signature_of({"signum", {type}, double_precision}, [](Cell x) {
    return x > 0 ? 1.0 : x < 0 ? -1.0 : static_cast<double>(x);
  });
}

void add_curves(Registry& registry) {
  const auto add = [&](const std::string& name, const char* doc, const char* argument, const char* result, Unary code,
                       const ResultBounds& bounds = {}) {
    registry.add({{name},
                  formatted("{}(x): {}.", name, doc),
                  {formatted("{}({})", name, argument), result},
                  one_of({with_bounds(of_one_double(name, code), bounds)})});
  };
  // Only what is rounded correctly is sure to keep a trend to the last digit.
  add("sqrt", "the square root, NaN below zero", "9", "3.0", [](double x) { return std::sqrt(x); }, rising());
  // The library's own root for doubles can miss a whole number.
  add("cbrt", "the cube root", "27", "3.0",
      [](double x) { return static_cast<double>(std::cbrt(static_cast<long double>(x))); });
  add("exp", "e to the power of x", "0", "1.0", [](double x) { return std::exp(x); });
  add("expm1", "exp(x) - 1, precise near zero", "0", "0.0", [](double x) { return std::expm1(x); });
  add(
      "rint", "the nearest whole DOUBLE, a half to the even one", "2.5", "2.0", [](double x) { return std::rint(x); },
      rising());
  add("degrees", "an angle in radians as degrees", "pi()", "180.0", to_degrees, rising());
  add("radians", "an angle in degrees as radians", "180", "3.141592653589793", to_radians, rising());
  add("sin", "the sine", "0", "0.0", [](double x) { return std::sin(x); });
  add("cos", "the cosine", "0", "1.0", [](double x) { return std::cos(x); });
  add("tan", "the tangent", "0", "0.0", [](double x) { return std::tan(x); });
  add("cot", "the cotangent", "0", "Infinity", [](double x) { return 1 / std::tan(x); });
  add("sec", "the secant", "0", "1.0", [](double x) { return 1 / std::cos(x); });
  add("csc", "the cosecant", "0", "Infinity", [](double x) { return 1 / std::sin(x); });
  add("asin", "the inverse sine", "0", "0.0", [](double x) { return std::asin(x); });
  add("acos", "the inverse cosine", "1", "0.0", [](double x) { return std::acos(x); });
  add("atan", "the inverse tangent", "0", "0.0", [](double x) { return std::atan(x); });
  add("sinh", "the hyperbolic sine", "0", "0.0", [](double x) { return std::sinh(x); });
  add("cosh", "the hyperbolic cosine", "0", "1.0", [](double x) { return std::cosh(x); });
  add("tanh", "the hyperbolic tangent", "0", "0.0", [](double x) { return std::tanh(x); });
  add("asinh", "the inverse hyperbolic sine", "0", "0.0", area_sine);
  add("acosh", "the inverse hyperbolic cosine", "1", "0.0", area_cosine);
  add("atanh", "the inverse hyperbolic tangent", "0", "0.0",
      [](double x) { return 0.5 * (std::log1p(x) - std::log1p(-x)); });

  registry.add({{"pow", "power"},
                "pow(base, exponent): the power, as a DOUBLE.",
                {"pow(2, 10)", "1024.0"},
                one_of({of_two_doubles("pow", java_power)})});
  registry.add({{"hypot"},
                "hypot(a, b): the square root of the sum of the squares.",
                {"hypot(3, 4)", "5.0"},
                one_of({of_two_doubles("hypot", [](double a, double b) { return std::hypot(a, b); })})});
  registry.add({{"atan2"},
                "atan2(y, x): the angle of a point, in radians.",
                {"atan2(0, -1)", "3.141592653589793"},
                one_of({of_two_doubles("atan2", [](double y, double x) { return std::atan2(y + 0.0, x + 0.0); })})});
}

void add_sql_logarithms(Registry& registry) {
  const Signature natural = logarithm("ln", [](double x) { return std::log(x); });
  const Signature with_base =
      signature_of({.name = "log",
                    .parameters = {double_precision, double_precision},
                    .result = double_precision,
                    .gives_null = true},
                   [](double base, double x) {
                     return base <= 0 || x <= 0 ? std::nullopt : std::optional(std::log(x) / std::log(base));
                   });
  registry.add(
      {{"ln"}, "ln(x): the natural logarithm. NULL unless x is positive.", {"ln(1)", "0.0"}, one_of({natural})});
  registry.add({{"log"},
                "log([base, ]x): the logarithm, by default the natural one. NULL unless both are positive.",
                {"log(2, 8)", "3.0"},
                one_of({natural, with_base})});
  registry.add({{"log2"},
                "log2(x): the logarithm to the base 2. NULL unless x is positive.",
                {"log2(8)", "3.0"},
                one_of({logarithm("log2", [](double x) { return std::log(x) / std::numbers::ln2; })})});
  registry.add({{"log10"},
                "log10(x): the logarithm to the base 10. NULL unless x is positive.",
                {"log10(1000)", "3.0"},
                one_of({logarithm("log10", [](double x) { return std::log10(x); })})});
  registry.add({{"log1p"},
                "log1p(x): ln(1 + x), precise near zero.",
                {"log1p(0)", "0.0"},
                one_of({logarithm("log1p", [](double x) { return std::log1p(x); }, -1)})});
}

/// A seed is taken, but the numbers follow from the run's own seed too.
Resolver drawing(double (*draw)(Random&)) {
  const auto seeded = [draw](std::optional<std::int64_t> seed, Random& random) {
    Random mixed(random.next(), seed.value_or(0));
    return draw(mixed);
  };
  return one_of({signature(
                     {}, double_precision, [draw](Random& random) { return draw(random); }, Effect::random),
                 signature({bigint}, double_precision, seeded, Effect::random)});
}

double normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.fraction()));
  return radius * std::cos(2 * std::numbers::pi * random.fraction());
}

void add_chance(Registry& registry) {
  registry.add({{"rand", "random"},
                "rand([seed]): a random DOUBLE, at least 0 and below 1.",
                {"rand() < 1", "true"},
                drawing([](Random& random) { return random.fraction(); })});
  registry.add({{"randn"},
                "randn([seed]): a random DOUBLE from the standard normal distribution.",
                {"abs(randn()) < 10", "true"},
                drawing(normal)});
  registry.add({{"uuid"},
                "uuid(): a random UUID of version 4.",
                {"length(uuid())", "36"},
                one_of({signature(
                    {}, string, [](Random& random, TextArena& arena) { return arena.copy(random_uuid(random)); },
                    Effect::random)})});
}

}  // namespace

void add_sql_math(Registry& registry) {
  add_curves(registry);
  add_sql_logarithms(registry);
  add_chance(registry);
  const auto constant = [](const char* name, double value) {
    return one_of({signature_of({name, {}, double_precision}, [value] { return value; })});
  };
  registry.add({{"pi"}, "pi(): the number pi.", {"pi()", "3.141592653589793"}, constant("pi", std::numbers::pi)});
  registry.add({{"e"}, "e(): Euler's number.", {"e()", "2.718281828459045"}, constant("e", std::numbers::e)});
  registry.add({{"signum", "sign"},
                "signum(x): -1.0, 0.0 or 1.0, by the sign of a number or an interval.",
                {"signum(-7)", "-1.0"},
                with_bounds(one_of({signum_of<double>(double_precision), signum_of<std::int32_t>(year_month_interval),
                                    signum_of<std::int64_t>(day_time_interval)}),
                            rising())});
  registry.add(
      {{"factorial"},
       "factorial(n): the product of 1 to n. NULL unless n is from 0 to 20.",
       {"factorial(5)", "120"},
       one_of({signature_of({.name = "factorial", .parameters = {integer}, .result = bigint, .gives_null = true},
                            [](std::int32_t n) -> std::optional<std::int64_t> {
                              if (n < 0 || n > 20) return std::nullopt;
                              std::int64_t product = 1;
                              for (; n > 1; --n) product *= n;
                              return product;
                            })})});
  registry.add(
      {{"width_bucket"},
       "width_bucket(x, first, last, count): which of so many equal parts x is in, from 1. Outside, 0 or count + 1.",
       {"width_bucket(5.3, 0, 10, 5)", "3"},
       one_of({buckets<double>(double_precision), buckets<std::int32_t>(year_month_interval),
               buckets<std::int64_t>(day_time_interval)})});
}

}  // namespace galley
