// The plug-in's entry, and a function of each sort.
#include <algorithm>
#include <cmath>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "example.h"

using namespace galley::plugin;

namespace {

/// It skips all but digits.
std::int32_t luhn_digit(std::string_view number) noexcept {
  int sum = 0;
  bool is_doubled = true;
  for (const char c : number | std::views::reverse) {
    if (c < '0' || c > '9') continue;
    const int digit = (c - '0') * (std::exchange(is_doubled, !is_doubled) ? 2 : 1);
    sum = (sum + digit / 10 + digit % 10) % 10;
  }
  return (10 - sum) % 10;
}

/// The fiscal year starts in April.
std::int32_t fiscal_year(Date day) noexcept {
  using namespace std::chrono;
  // The calendar of the standard library ends here, and the result must never fall.
  const year_month_day date(std::clamp(day, sys_days(year::min() / 1 / 1), sys_days(year::max() / 12 / 31)));
  return static_cast<int>(date.year()) - (date.month() < April ? 1 : 0);
}

double rounded_to(double number, double step) {
  if (step <= 0) throw std::invalid_argument("the step must be above 0");
  return std::round(number / step) * step;
}

struct GeometricMean {
  struct State {
    double logarithms = 0;
    std::int64_t count = 0;
  };

  void add(double x) {
    if (x <= 0) throw std::domain_error("a value is not above 0");
    merge({std::log(x), 1});
  }
  State state() const { return total; }
  void merge(State later) { total = {total.logarithms + later.logarithms, total.count + later.count}; }
  std::optional<double> finish() const {
    return total.count == 0 ? std::nullopt : std::optional(std::exp(total.logarithms / total.count));
  }

  State total;
};

std::vector<std::optional<double>> ewma(Series<double> values, Series<double> weights) {
  std::vector<std::optional<double>> means;
  std::optional<double> mean;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values[row] && weights[row]) mean = std::lerp(mean.value_or(*values[row]), *values[row], *weights[row]);
    means.push_back(mean);
  }
  return means;
}

void words(Rows& rows, std::string_view text) {
  std::int32_t place = 0;
  for (const auto word : text | std::views::split(' ')) {
    if (!word.empty()) rows.add(++place, std::string_view(word.begin(), word.end()));
  }
}

}  // namespace

GALLEY_PLUGIN(plugin) {
  plugin.add_function({.name = "LUHN_DIGIT",
                       .doc = "The check digit that Luhn's algorithm appends to a number.",
                       .example = "LUHN_DIGIT('7992 7398 71') is 3",
                       .bounds = {.least = 0, .greatest = 9}},
                      luhn_digit);
  plugin.add_function({.name = "FISCAL_YEAR",
                       .doc = "The year of the last first of April up to the day.",
                       .example = "FISCAL_YEAR('2024-03-31') is 2023",
                       .bounds = {.trend = Bounds::Trend::rising}},
                      fiscal_year);
  plugin.add_operator({.name = "ROUNDED_TO",
                       .doc = "The nearest multiple of a step.",
                       .example = "7.3 ROUNDED_TO 0.5 is 7.5",
                       .priority = Priority::multiplication},
                      rounded_to);
  plugin.add_aggregate<GeometricMean>(
      {.name = "geometric_mean", .doc = "The n-th root of the product of n values.", .ignores_order = true});
  plugin.add_window_function({.name = "ewma",
                              .doc = "The moving average in which each new value has the given weight.",
                              .example = "ewma(price, 0.5) OVER (ORDER BY day)"},
                             ewma);
  plugin.add_table_function({.name = "words",
                             .doc = "The pieces of a text between blanks, numbered from 1.",
                             .example = "SELECT * FROM words('sea view')",
                             .columns = {{"place", Type::int32}, {"word", Type::string}}},
                            words);
  add_ltsv(plugin);
  add_steps(plugin);
  add_pareto_front(plugin);
}
