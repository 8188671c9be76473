#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/value_text.h"
#include "functions/angles.h"
#include "functions/bounds.h"
#include "functions/double_order.h"
#include "functions/library.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Doubles = std::span<const double>;

std::int64_t rounded(double x) {
  // Adding a half first would round twice.
  const double whole = std::floor(x);
  return saturating_cast<std::int64_t>(x - whole >= 0.5 ? whole + 1 : whole);
}

std::optional<double> least(Doubles values) {
  if (values.empty()) return std::nullopt;
  // Negated, so that NaN wins here too.
  return std::ranges::max(values, {}, [](double x) { return ordinal_of(-x); });
}

std::optional<double> greatest(Doubles values) {
  if (values.empty()) return std::nullopt;
  return std::ranges::max(values, {}, ordinal_of);
}

/// By Kahan's summation. NaN if there are no values.
double mean(Doubles values) {
  double sum = 0;
  double excess = 0;
  double plain_sum = 0;
  for (const double value : values) {
    const double corrected = value - excess;
    const double next = sum + corrected;
    excess = (next - sum) - corrected;
    sum = next;
    plain_sum += value;
  }
  // An infinity turns the compensation into NaN.
  return (std::isinf(plain_sum) ? plain_sum : sum - excess) / static_cast<double>(values.size());
}

/// It reorders the values.
std::optional<double> median(std::span<double> values) {
  if (values.empty()) return std::nullopt;
  const std::size_t middle = values.size() / 2;
  std::ranges::nth_element(values, values.begin() + middle, {}, ordinal_of);
  if (values.size() % 2 == 1) return values[middle];
  return (std::ranges::max(values.first(middle), {}, ordinal_of) + values[middle]) / 2;
}

std::span<double> doubles_of(const Value& array, std::vector<double>& room) {
  room.clear();
  for (const Value& element : elements_of(array)) room.push_back(required_number(element).to_double());
  return room;
}

void add_rounding(Registry& registry) {
  registry.add(scalar({.name = "CEIL",
                       .doc = "The least whole number that is not below x, as a Double.",
                       .example = {"CEIL(2.1)", "3.0"},
                       .bounds = rising()},
                      [](double x) { return std::ceil(x); }));
  registry.add(scalar({.name = "FLOOR",
                       .doc = "The greatest whole number that is not above x, as a Double.",
                       .example = {"FLOOR(-2.1)", "-3.0"},
                       .bounds = rising()},
                      [](double x) { return std::floor(x); }));
  registry.add(scalar({.name = "ROUND",
                       .doc = "The nearest Long. Halves go up, and NaN is 0.",
                       .example = {"ROUND(-2.5)", "-2"},
                       .bounds = rising()},
                      [](double x) { return rounded(x); }));
  registry.add(scalar({.name = "ABS", .doc = "x without its sign, as a Double.", .example = {"ABS(-5)", "5.0"}},
                      [](double x) { return std::abs(x); }));
  registry.add(scalar({.name = "SIGN",
                       .doc = "1.0 above zero and -1.0 below it. Zeros and NaN stay as they are.",
                       .example = {"SIGN(-5)", "-1.0"},
                       .bounds = rising()},
                      [](double x) { return x > 0   ? 1.0
                                            : x < 0 ? -1.0
                                                    : x; }));
}

void add_logarithms(Registry& registry) {
  registry.add(
      scalar({.name = "E", .doc = "The base of the natural logarithm.", .example = {"E()", "2.718281828459045"}},
             [] { return std::numbers::e; }));
  registry.add(scalar({.name = "LN", .doc = "The natural logarithm.", .example = {"LN(1)", "0.0"}},
                      [](double x) { return std::log(x); }));
  registry.add(scalar({.name = "LG", .doc = "The decimal logarithm.", .example = {"LG(1000)", "3.0"}},
                      [](double x) { return std::log10(x); }));
  registry.add(scalar(
      {.name = "LOG",
       .doc =
           "The logarithm of the second argument to the base of the first. The name is a keyword, so it needs quotes.",
       .example = {"\"LOG\"(2, 4)", "2.0"}},
      [](double base, double x) { return std::log(x) / std::log(base); }));
}

void add_trigonometry(Registry& registry) {
  registry.add(scalar({.name = "PI", .doc = "Half a turn, in radians.", .example = {"PI()", "3.141592653589793"}},
                      [] { return std::numbers::pi; }));
  registry.add(scalar(
      {.name = "RAD", .doc = "Degrees as radians.", .example = {"RAD(180)", "3.141592653589793"}, .bounds = rising()},
      [](double x) { return to_radians(x); }));
  registry.add(
      scalar({.name = "DEG", .doc = "Radians as degrees.", .example = {"DEG(PI())", "180.0"}, .bounds = rising()},
             [](double x) { return to_degrees(x); }));
  registry.add(scalar({.name = "SIN", .doc = "The sine of an angle in radians.", .example = {"SIN(0)", "0.0"}},
                      [](double x) { return std::sin(x); }));
  registry.add(scalar({.name = "COS", .doc = "The cosine of an angle in radians.", .example = {"COS(0)", "1.0"}},
                      [](double x) { return std::cos(x); }));
  registry.add(scalar({.name = "TAN", .doc = "The tangent of an angle in radians.", .example = {"TAN(0)", "0.0"}},
                      [](double x) { return std::tan(x); }));
  registry.add(
      scalar({.name = "ASIN", .doc = "The arc sine, in radians.", .example = {"ASIN(1)", "1.5707963267948966"}},
             [](double x) { return std::asin(x); }));
  registry.add(
      scalar({.name = "ACOS", .doc = "The arc cosine, in radians.", .example = {"ACOS(-1)", "3.141592653589793"}},
             [](double x) { return std::acos(x); }));
  registry.add(
      scalar({.name = "ATAN", .doc = "The arc tangent, in radians.", .example = {"ATAN(1)", "0.7853981633974483"}},
             [](double x) { return std::atan(x); }));
  registry.add(scalar({.name = "SINH", .doc = "The hyperbolic sine.", .example = {"SINH(0)", "0.0"}},
                      [](double x) { return std::sinh(x); }));
  registry.add(scalar({.name = "COSH", .doc = "The hyperbolic cosine.", .example = {"COSH(0)", "1.0"}},
                      [](double x) { return std::cosh(x); }));
  registry.add(scalar({.name = "TANH", .doc = "The hyperbolic tangent.", .example = {"TANH(100)", "1.0"}},
                      [](double x) { return std::tanh(x); }));
  registry.add(scalar({.name = "ATAN2",
                       .doc = "The angle of a point in radians, from its y and then its x.",
                       .example = {"ATAN2(1, 0)", "1.5707963267948966"}},
                      [](double y, double x) { return std::atan2(y, x); }));
}

void add_statistics(Registry& registry) {
  registry.add(scalar({.name = "MIN",
                       .doc = "The least argument, as a Double. NaN if any is, and NULL if there are none.",
                       .example = {"MIN(3, 1, 2)", "1.0"}},
                      [](Doubles values) { return least(values); }));
  registry.add(scalar({.name = "MAX",
                       .doc = "The greatest argument, as a Double. NaN if any is, and NULL if there are none.",
                       .example = {"MAX(3, 1, 2)", "3.0"}},
                      [](Doubles values) { return greatest(values); }));
  registry.add(scalar(
      {.name = "MEAN", .doc = "The mean of the arguments. NULL if there are none.", .example = {"MEAN(1, 2)", "1.5"}},
      [](Doubles values) { return values.empty() ? std::nullopt : std::optional(mean(values)); }));
  registry.add(scalar({.name = "MEDIAN",
                       .doc = "The middle argument by size, or the mean of the middle two. NULL if there are none.",
                       .example = {"MEDIAN(9, 1, 5, 2)", "3.5"}},
                      [room = std::vector<double>()](Doubles values) mutable {
                        room.assign_range(values);
                        return median(room);
                      }));
  registry.add(
      scalar({.name = "ARR_MEAN",
              .doc = "The mean of an array's elements. NaN if there are none.",
              .example = {"ARR_MEAN([1, 2, 6])", "3.0"},
              .effect = Effect::may_fail},
             [room = std::vector<double>()](const Value& array) mutable { return mean(doubles_of(array, room)); }));
  registry.add(
      scalar({.name = "ARR_MEDIAN",
              .doc = "The median of an array's elements. NULL if there are none.",
              .example = {"ARR_MEDIAN([1, 2, 6])", "2.0"},
              .effect = Effect::may_fail},
             [room = std::vector<double>()](const Value& array) mutable { return median(doubles_of(array, room)); }));
}

}  // namespace

void add_math_functions(Registry& registry) {
  add_rounding(registry);
  add_logarithms(registry);
  add_trigonometry(registry);
  add_statistics(registry);
}

}  // namespace galley
