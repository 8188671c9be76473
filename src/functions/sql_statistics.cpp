// Variance, correlation and their kin. States hold sums of distances from a running mean, since sums of plain squares
// lose all their digits when the values are large and close together.
#include <cmath>

#include "functions/accumulators.h"
#include "functions/sql_aggregates.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using Statistic = std::optional<double>;

Statistic quotient(double dividend, double divisor) {
  return divisor == 0 ? std::nullopt : Statistic(dividend / divisor);
}

/// `m2` is the sum of the squared distances from the mean.
struct Spread {
  double n = 0, mean = 0, m2 = 0;

  void add(double x) {
    const double delta = x - mean;
    const double share = delta / ++n;
    mean += share;
    m2 += delta * (delta - share);
  }

  void merge(const Spread& later) {
    const double delta = later.mean - mean;
    const double share = delta / (n + later.n);
    m2 = m2 + later.m2 + delta * share * n * later.n;
    mean += share * later.n;
    n += later.n;
  }
};

/// With the sums of the third and the fourth powers.
struct SqlMoments {
  Spread low;
  double m3 = 0, m4 = 0;
  double n = 0;

  void add(double x) {
    const double delta = x - low.mean;
    low.add(x);
    const double share = delta / ++n;
    m3 = m3 - 3 * share * low.m2 + delta * (delta * delta - share * share);
    m4 = m4 - 4 * share * m3 - 6 * share * share * low.m2 + delta * (delta * delta * delta - share * share * share);
  }

  void merge(const SqlMoments& later) {
    const double k = later.n;
    const double delta = later.low.mean - low.mean;
    const double share = delta / (n + k);
    const double cross = delta * share * share * n * k;
    m4 += later.m4 + cross * share * (n * n - n * k + k * k) +
          6 * share * share * (n * n * later.low.m2 + k * k * low.m2) + 4 * share * (n * later.m3 - k * m3);
    m3 += later.m3 + cross * (n - k) + 3 * share * (n * later.low.m2 - k * low.m2);
    low.merge(later.low);
    n += k;
  }
};

/// Of pairs. `products` is the sum of the products of their distances from the means.
struct Covariation {
  Spread y, x;
  double products = 0;
  double n = 0;

  void add(double new_y, double new_x) {
    const double delta = new_y - y.mean;
    y.add(new_y);
    x.add(new_x);
    products += delta * (new_x - x.mean);
    ++n;
  }

  void merge(const Covariation& later) {
    const double share = (later.x.mean - x.mean) / (n + later.n);
    products = products + later.products + (later.y.mean - y.mean) * share * n * later.n;
    y.merge(later.y);
    x.merge(later.x);
    n += later.n;
  }

  Statistic slope() const { return quotient(products, x.m2); }
};

template <class Sums, class... Cells>
struct Summing {
  using State = Sums;

  void add(State& state, Cells... cells) const { state.add(cells...); }
  void merge(State& state, const State& later) const {
    if (state.n == 0) {
      state = later;
    } else if (later.n > 0) {
      state.merge(later);
    }
  }
  Statistic finish(const State& state) const { return state.n == 0 ? std::nullopt : conclude(state); }

  Statistic (*conclude)(const State&);
};

template <class Sums, class... Cells>
Resolver statistic(Statistic (*conclude)(const Sums&)) {
  const SqlType number = Id::double_precision;
  return one_of({{std::vector(sizeof...(Cells), number),
                  kernels::folding("", Type::of(number), Summing<Sums, Cells...>{conclude})}});
}

/// Gives an aggregate of one argument one of two, from the rows in which neither is NULL.
class OneOfPair final : public Accumulator {
 public:
  OneOfPair(std::unique_ptr<Accumulator> inner, std::size_t place) : inner_(std::move(inner)), place_(place) {}

  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    std::vector<std::uint32_t> rows(groups.size());
    for (std::uint32_t row = 0; row < rows.size(); ++row) rows[row] = arguments[1 - place_].is_null(row) ? no_row : row;
    const Vector values = take_or_null(arguments[place_], rows);
    inner_->add(groups, count, {&values, 1});
  }

  Vector state() override { return inner_->state(); }
  void merge(Rows groups, std::size_t count, const Vector& states) override { inner_->merge(groups, count, states); }
  Vector finish() override { return inner_->finish(); }
  std::size_t bytes() const override { return inner_->bytes(); }

 private:
  std::unique_ptr<Accumulator> inner_;
  std::size_t place_;
};

Resolver mean_of_pairs(const Resolver& mean, std::size_t place) {
  return taking(2, [=](SqlArguments arguments) -> Resolved {
    const Resolved y = mean(arguments.first(1));
    const Resolved x = mean(arguments.last(1));
    if (!y || !x || !y->parameters[0].is_numeric() || !x->parameters[0].is_numeric()) return std::nullopt;
    AggregateFunction function = *std::get<AggregatePtr>((place == 0 ? y : x)->function);
    function.make_accumulator = [make = function.make_accumulator, place] {
      return std::make_unique<OneOfPair>(make(), place);
    };
    return Signature{{y->parameters[0], x->parameters[0]}, std::make_shared<const AggregateFunction>(function)};
  });
}

void add_spreads(Registry& registry) {
  const auto add = [&](std::vector<std::string> names, std::string_view doc, std::string result, Resolver resolver) {
    const std::string call = names[0] + "(x)";
    add_aggregate(registry, std::move(names), formatted("{}: {}", call, doc),
                  {"round(" + call + ", 3) FROM VALUES (1), (1), (3), (3) AS t(x)", std::move(result)},
                  std::move(resolver));
  };
  constexpr auto of_spread = statistic<Spread, double>;
  constexpr auto of_moments = statistic<SqlMoments, double>;
  add({"var_samp", "variance"}, "the variance of a sample. NULL for one value.", "1.333",
      of_spread([](const Spread& s) { return quotient(s.m2, s.n - 1); }));
  add({"var_pop"}, "the variance of a whole population.", "1.0",
      of_spread([](const Spread& s) { return quotient(s.m2, s.n); }));
  add({"stddev_samp", "stddev", "std"}, "the standard deviation of a sample. NULL for one value.", "1.155",
      of_spread([](const Spread& s) { return s.n == 1 ? std::nullopt : Statistic(std::sqrt(s.m2 / (s.n - 1))); }));
  add({"stddev_pop"}, "the standard deviation of a whole population.", "1.0",
      of_spread([](const Spread& s) { return Statistic(std::sqrt(s.m2 / s.n)); }));
  add({"skewness"}, "how far the values lean to one side. NULL if all are equal.", "0.0",
      of_moments([](const SqlMoments& s) {
        return quotient(std::sqrt(s.n) * s.m3, std::sqrt(s.low.m2 * s.low.m2 * s.low.m2));
      }));
  add({"kurtosis"}, "the weight of the tails, less that of a normal distribution. NULL if all values are equal.",
      "-2.0", of_moments([](const SqlMoments& s) {
        return quotient(s.n * s.m4, s.low.m2 * s.low.m2).transform([](double ratio) { return ratio - 3; });
      }));
}

Statistic correlation(const Covariation& s) {
  if (s.n == 1) return std::nullopt;
  if (const Statistic result = quotient(s.products, std::sqrt(s.x.m2 * s.y.m2))) return result;
  throw Error(Code::data, "division by zero in corr: all values of one argument are equal");
}

/// The two special cases are as in Spark 3.5, which has them the other way round from the standard.
Statistic determination(const Covariation& s) {
  if (s.y.m2 == 0) return std::nullopt;
  if (s.x.m2 == 0) return 1.0;
  const double r = s.products / std::sqrt(s.x.m2 * s.y.m2);
  return r * r;
}

void add_regressions(Registry& registry) {
  const auto add = [&](const std::string& name, std::string_view doc, std::string result, Resolver resolver) {
    add_aggregate(registry, {name}, formatted("{}(y, x): {} Rows with a NULL are left out.", name, doc),
                  {name + "(y, x) FROM VALUES (3, 1), (7, 3), (NULL, 5) AS t(y, x)", std::move(result)},
                  std::move(resolver));
  };
  using Pairs = const Covariation&;
  constexpr auto of_pairs = statistic<Covariation, double, double>;
  add("covar_pop", "the covariance of a whole population.", "2.0",
      of_pairs([](Pairs s) { return quotient(s.products, s.n); }));
  add("covar_samp", "the covariance of a sample.", "4.0",
      of_pairs([](Pairs s) { return quotient(s.products, s.n - 1); }));
  add("corr", "Pearson's coefficient of correlation.", "1.0", of_pairs(correlation));
  add("regr_slope", "the slope of the line of least squares.", "2.0", of_pairs([](Pairs s) { return s.slope(); }));
  add("regr_intercept", "y on the line of least squares where x is 0.", "1.0",
      of_pairs([](Pairs s) { return s.slope().transform([&](double slope) { return s.y.mean - slope * s.x.mean; }); }));
  add("regr_r2", "the share of y's variance that the line of least squares explains.", "1.0", of_pairs(determination));
  add("regr_sxx", "the sum of x's squared distances from its mean.", "2.0",
      of_pairs([](Pairs s) { return Statistic(s.x.m2); }));
  add("regr_syy", "the sum of y's squared distances from its mean.", "8.0",
      of_pairs([](Pairs s) { return Statistic(s.y.m2); }));
  add("regr_sxy", "the sum of the products of the distances from the means.", "4.0",
      of_pairs([](Pairs s) { return Statistic(s.products); }));
  add("regr_count", "the number of pairs.", "2",
      one_of({{{Id::double_precision, Id::double_precision}, kernels::sql_count()}}));
  const Resolver mean = resolver_of(registry, "avg");
  add("regr_avgy", "the mean of y.", "5.0", mean_of_pairs(mean, 0));
  add("regr_avgx", "the mean of x.", "2.0", mean_of_pairs(mean, 1));
}

}  // namespace

void add_sql_statistics(Registry& registry) {
  add_spreads(registry);
  add_regressions(registry);
}

}  // namespace galley
