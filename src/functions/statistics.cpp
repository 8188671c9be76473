#include "functions/statistics.h"

#include <numeric>

#include "base/error.h"
#include "data/recipes.h"
#include "functions/accumulators.h"
#include "functions/double_order.h"

namespace galley::kernels {
namespace {

using enum AggregateFunction::Meaning;

constexpr Type real{Kind::float64, false};

/// What a fold that cannot be split does with a state: it goes on from there.
template <class State>
void resume(State& state, const State& earlier) {
  require(!state.has_begun, "a sequential aggregate was split");
  state = earlier;
}

template <class Operation>
struct Chained {
  struct State {
    double value = 0;
    bool has_begun = false;
  };

  void add(State& state, double x) const { state = {Operation()(state.has_begun ? state.value : start, x), true}; }
  void merge(State& state, const State& earlier) const { resume(state, earlier); }
  std::optional<double> finish(const State& state) const { return state.value; }

  double start = 0;
};

struct Second {
  double operator()(double /*first*/, double second) const { return second; }
};

struct Equality {
  struct State {
    double last = 0;
    bool has_begun = false;
    bool differs = false;
  };

  void add(State& state, double x) const {
    const bool differs =
        tolerance ? std::abs(x - state.last) >= *tolerance : canonical_bits(x) != canonical_bits(state.last);
    state = {x, true, state.differs || (state.has_begun && differs)};
  }
  void merge(State& state, const State& earlier) const { resume(state, earlier); }
  std::optional<double> finish(const State& state) const { return state.differs ? 0 : 1; }

  std::optional<double> tolerance;
};

/// The greatest of the values times `sign`.
template <int sign>
struct Extreme {
  struct State {
    std::int64_t ordinal = INT64_MIN;
  };

  void add(State& state, double x) const { merge(state, {ordinal_of(sign * x)}); }
  void merge(State& state, const State& later) const { state.ordinal = std::max(state.ordinal, later.ordinal); }
  std::optional<double> finish(const State& state) const {
    const double greatest = double_at(state.ordinal);
    return bound && greatest > sign * *bound ? *bound : sign * greatest;
  }

  std::optional<double> bound;
};

struct SumOfLongs {
  using State = std::int64_t;

  void add(State& state, std::int64_t x) const { state += x; }
  void merge(State& state, const State& later) const { state += later; }
  std::optional<std::int64_t> finish(const State& state) const { return state; }
};

/// Welford's method, in which equal values have exactly their own mean and no deviation.
struct Moments {
  struct State {
    double count = 0;
    double mean = 0;
    double squares = 0;
  };

  void add(State& state, double x) const {
    const double step = x - state.mean;
    state.mean += step / ++state.count;
    state.squares += step * (x - state.mean);
  }
  void merge(State& state, const State& later) const {
    if (state.count == 0 || later.count == 0) {
      if (later.count > 0) state = later;
      return;
    }
    const double step = later.mean - state.mean;
    const double share = later.count / (state.count + later.count);
    state = {state.count + later.count, state.mean + step * share,
             state.squares + later.squares + step * step * state.count * share};
  }
  std::optional<double> finish(const State& state) const {
    if (!least_sample) return state.mean;
    return std::sqrt(state.squares /
                     (state.count < static_cast<double>(*least_sample) ? state.count : state.count - 1));
  }

  /// Without one the result is the mean.
  std::optional<std::int64_t> least_sample;
};

/// Makes a result of the ordinals of a group's values, which it may reorder. There is at least one.
using Conclusion = std::function<double(std::span<std::int64_t>)>;

/// The values of all groups are in one list, so a group costs no allocation. A state is a text of ordinals.
class AllValues final : public Accumulator {
 public:
  explicit AllValues(Conclusion conclude) : conclude_(std::move(conclude)) {}

  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    count_ = count;
    groups_.insert(groups_.end(), groups.begin(), groups.end());
    for (const double x : std::span(arguments[0].cells<double>(), groups.size())) ordinals_.push_back(ordinal_of(x));
  }

  void merge(Rows groups, std::size_t count, const Vector& states) override {
    count_ = count;
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const std::string_view bytes = states.cells<std::string_view>()[row];
      const std::size_t known = ordinals_.size();
      ordinals_.resize(known + bytes.size() / sizeof(std::int64_t));
      groups_.resize(ordinals_.size(), groups[row]);
      bytes.copy(reinterpret_cast<char*>(ordinals_.data() + known), bytes.size());
    }
  }

  Vector state() override {
    return each_group<std::string_view>([](std::span<std::int64_t> ordinals) {
      return std::string_view(reinterpret_cast<const char*>(ordinals.data()), ordinals.size_bytes());
    });
  }

  Vector finish() override {
    return each_group<double>(
        [&](std::span<std::int64_t> ordinals) { return ordinals.empty() ? 0 : conclude_(ordinals); });
  }

  std::size_t bytes() const override { return groups_.capacity() * (sizeof(std::uint32_t) + sizeof(std::int64_t)); }

 private:
  template <class Cell>
  Vector each_group(auto make_cell) const {
    std::vector<std::size_t> places(count_);
    for (const std::uint32_t group : groups_) ++places[group];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0UZ);
    const auto by_group = std::make_shared_for_overwrite<std::int64_t[]>(ordinals_.size());
    std::int64_t* const all = by_group.get();
    for (std::size_t at = 0; at < groups_.size(); ++at) all[places[groups_[at]]++] = ordinals_[at];
    VectorWriter<Cell> out(count_);
    for (std::size_t group = 0; group < count_; ++group)
      out[group] = make_cell(std::span(all + (group == 0 ? 0 : places[group - 1]), all + places[group]));
    if (std::is_same_v<Cell, std::string_view>) out.keep(by_group);
    return out.finish();
  }

  Conclusion conclude_;
  std::size_t count_ = 0;
  std::vector<std::uint32_t> groups_;
  std::vector<std::int64_t> ordinals_;
};

template <class Fold>
AggregatePtr portable_folding(const std::string& name, Type result, const Fold& fold,
                              AggregateFunction::Meaning meaning = other) {
  return with_recipe(folding(name, result, fold, meaning), folding<Fold>, name, result, fold, meaning);
}

AggregatePtr of_all_values(std::string name, Conclusion conclude) {
  return std::make_shared<const AggregateFunction>(
      std::move(name), real, Kind::string, other,
      [conclude = std::move(conclude)] { return std::make_unique<AllValues>(conclude); });
}

}  // namespace

AggregatePtr chained(Chain operation, double start) {
  if (operation == Chain::add) return portable_folding("sum", real, Chained<std::plus<>>{start}, ordered);
  if (operation == Chain::subtract) return portable_folding("difference", real, Chained<std::minus<>>{start}, ordered);
  if (operation == Chain::multiply)
    return portable_folding("product", real, Chained<std::multiplies<>>{start}, ordered);
  return portable_folding("quotient", real, Chained<std::divides<>>{start}, ordered);
}

AggregatePtr last_double() { return portable_folding("last", real, Chained<Second>{}, ordered); }

AggregatePtr equality(std::optional<double> tolerance) {
  return portable_folding("equality", real, Equality{tolerance}, ordered);
}

AggregatePtr least_double(std::optional<double> floor) { return portable_folding("min", real, Extreme<-1>{floor}); }
AggregatePtr greatest_double(std::optional<double> ceiling) {
  return portable_folding("max", real, Extreme<1>{ceiling});
}

AggregatePtr sum_of_longs() { return portable_folding("sum", {Kind::int64, false}, SumOfLongs{}); }
AggregatePtr running_mean() { return portable_folding("mean", real, Moments{}); }
AggregatePtr deviation(std::int64_t least_sample) { return portable_folding("deviation", real, Moments{least_sample}); }

AggregatePtr quantile(double fraction) {
  const auto made = of_all_values("quantile", [fraction](std::span<std::int64_t> ordinals) {
    const auto place = static_cast<std::ptrdiff_t>(static_cast<double>(ordinals.size()) * fraction);
    const auto chosen = ordinals.begin() + std::min(place, std::ssize(ordinals) - 1);
    std::ranges::nth_element(ordinals, chosen);
    if (ordinals.size() % 2 == 1 || chosen == ordinals.begin()) return double_at(*chosen);
    return (double_at(*chosen) + double_at(*std::max_element(ordinals.begin(), chosen))) / 2;
  });
  return with_recipe(made, quantile, fraction);
}

AggregatePtr sorted_sum() {
  const auto made = of_all_values("sorted_sum", [](std::span<std::int64_t> ordinals) {
    std::ranges::sort(ordinals);
    return std::ranges::fold_left(ordinals, 0.0, [](double sum, std::int64_t each) { return sum + double_at(each); });
  });
  return with_recipe(made, sorted_sum);
}

}  // namespace galley::kernels
