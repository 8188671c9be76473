#include "functions/statistics.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>

#include "base/error.h"
#include "data/recipes.h"
#include "functions/accumulators.h"
#include "functions/double_order.h"
#include "functions/spilled_counts.h"

namespace galley::kernels {
namespace {

constexpr Type real_type{Kind::float64, false};

/// What a fold that cannot be split does with a state: it goes on from there.
template <class State>
void resume(State& state, const State& earlier) {
  require(!state.has_begun(), "a sequential aggregate was split");
  state = earlier;
}

template <class Operation>
struct Chained {
  /// It takes half the memory of a Double and a flag, as no operation gives a signalling NaN.
  struct State {
    static constexpr auto unbegun = std::bit_cast<std::uint64_t>(std::numeric_limits<double>::signaling_NaN());

    bool has_begun() const { return bits != unbegun; }
    double value_or(double other) const { return has_begun() ? std::bit_cast<double>(bits) : other; }

    std::uint64_t bits = unbegun;
  };

  void add(State& state, double x) const {
    state.bits = std::bit_cast<std::uint64_t>(Operation()(state.value_or(start), x));
  }
  void merge(State& state, const State& earlier) const { resume(state, earlier); }
  std::optional<double> finish(const State& state) const { return state.value_or(0); }

  double start = 0;
};

struct Second {
  double operator()(double /*first*/, double second) const { return std::isnan(second) ? NAN : second; }
};

struct Equality {
  struct State {
    bool has_begun() const { return has_last; }

    double last = 0;
    bool has_last = false;
    bool differs = false;
  };

  void add(State& state, double x) const {
    const bool differs =
        tolerance ? std::abs(x - state.last) >= *tolerance : canonical_bits(x) != canonical_bits(state.last);
    state = {x, true, state.differs || (state.has_last && differs)};
  }
  void merge(State& state, const State& earlier) const { resume(state, earlier); }
  std::optional<double> finish(const State& state) const { return state.differs ? 0 : 1; }

  std::optional<double> tolerance;
};

/// The greatest of the values times `sign`.
template <int sign>
struct ExtremeNumber {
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
using ConclusionOfCounts = std::function<double(std::span<std::int64_t>)>;
/// The same for ordinals that have spilled.
using SpilledConclusion = std::function<double(const SpilledCounts&)>;

/// The values of all groups are in one list, so a group costs no allocation. A state is a text of ordinals.
class AllValues final : public Accumulator, public SpillsValues {
 public:
  AllValues(ConclusionOfCounts conclude, SpilledConclusion conclude_spilled)
      : conclude_(std::move(conclude)), conclude_spilled_(std::move(conclude_spilled)) {}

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
    require(!spilled_, "the state of spilled values was asked for");
    return each_group<std::string_view>([](std::span<std::int64_t> ordinals) {
      return std::string_view(reinterpret_cast<const char*>(ordinals.data()), ordinals.size_bytes());
    });
  }

  Vector finish() override {
    if (spilled_) spill_first_group();
    return each_group<double>([&, is_spilled = spilled_.has_value()](std::span<std::int64_t> ordinals) mutable {
      if (std::exchange(is_spilled, false)) return conclude_spilled_(*spilled_);
      return ordinals.empty() ? 0 : conclude_(ordinals);
    });
  }

  std::size_t bytes() const override { return groups_.capacity() * (sizeof(std::uint32_t) + sizeof(std::int64_t)); }

  void spill(const Check& check) override {
    if (!spilled_) spilled_.emplace(check);
    spill_first_group();
  }

 private:
  void spill_first_group() {
    std::vector<std::int64_t> own = std::exchange(ordinals_, {});
    std::size_t count = 0;
    for (std::size_t at = 0; const std::uint32_t group : std::exchange(groups_, {})) {
      const std::int64_t ordinal = own[at++];
      if (group == 0) {
        own[count++] = ordinal;
      } else {
        groups_.push_back(group);
        ordinals_.push_back(ordinal);
      }
    }
    own.resize(count);
    std::ranges::sort(own);
    for (const auto same : own | std::views::chunk_by(std::equal_to()))
      spilled_->add(Value(same.front()), std::ssize(same));
    spilled_->end_run();
  }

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

  ConclusionOfCounts conclude_;
  SpilledConclusion conclude_spilled_;
  /// Of the first group.
  std::optional<SpilledCounts> spilled_;
  std::size_t count_ = 0;
  std::vector<std::uint32_t> groups_;
  std::vector<std::int64_t> ordinals_;
};

template <class Fold>
AggregatePtr portable_folding(const std::string& name, Type result, const Fold& fold,
                              AggregateFunction::Meaning meaning = AggregateFunction::Meaning::other) {
  return with_recipe(folding(name, result, fold, meaning), folding<Fold>, name, result, fold, meaning);
}

AggregatePtr of_all_values(std::string name, const ConclusionOfCounts& conclude,
                           const SpilledConclusion& conclude_spilled) {
  return std::make_shared<const AggregateFunction>(
      std::move(name), real_type, Kind::string, AggregateFunction::Meaning::other,
      [=] { return std::make_unique<AllValues>(conclude, conclude_spilled); });
}

}  // namespace

AggregatePtr chained(Chain operation, double start) {
  if (operation == Chain::add)
    return portable_folding("sum", real_type, Chained<std::plus<>>{start}, AggregateFunction::Meaning::ordered);
  if (operation == Chain::subtract)
    return portable_folding("difference", real_type, Chained<std::minus<>>{start}, AggregateFunction::Meaning::ordered);
  if (operation == Chain::multiply)
    return portable_folding("product", real_type, Chained<std::multiplies<>>{start},
                            AggregateFunction::Meaning::ordered);
  return portable_folding("quotient", real_type, Chained<std::divides<>>{start}, AggregateFunction::Meaning::ordered);
}

AggregatePtr last_double() {
  return portable_folding("last", real_type, Chained<Second>{}, AggregateFunction::Meaning::ordered);
}

AggregatePtr equality(std::optional<double> tolerance) {
  return portable_folding("equality", real_type, Equality{tolerance}, AggregateFunction::Meaning::ordered);
}

AggregatePtr least_double(std::optional<double> floor) {
  return portable_folding("min", real_type, ExtremeNumber<-1>{floor});
}
AggregatePtr greatest_double(std::optional<double> ceiling) {
  return portable_folding("max", real_type, ExtremeNumber<1>{ceiling});
}

AggregatePtr sum_of_longs() { return portable_folding("sum", {Kind::int64, false}, SumOfLongs{}); }
AggregatePtr running_mean() { return portable_folding("mean", real_type, Moments{}); }
AggregatePtr deviation(std::int64_t least_sample) {
  return portable_folding("deviation", real_type, Moments{least_sample});
}

AggregatePtr quantile(double fraction) {
  const auto rank_among = [fraction](std::int64_t count) {
    return std::min(static_cast<std::int64_t>(static_cast<double>(count) * fraction), count - 1);
  };
  const auto of_held = [=](std::span<std::int64_t> ordinals) {
    const auto chosen = ordinals.begin() + rank_among(std::ssize(ordinals));
    std::ranges::nth_element(ordinals, chosen);
    if (ordinals.size() % 2 == 1 || chosen == ordinals.begin()) return double_at(*chosen);
    return (double_at(*chosen) + double_at(*std::max_element(ordinals.begin(), chosen))) / 2;
  };
  const auto of_spilled = [=](const SpilledCounts& counts) {
    const std::int64_t rank = rank_among(counts.total());
    double chosen = 0;
    double previous = 0;
    std::int64_t before = 0;
    counts.each([&](const Value& ordinal, std::int64_t count) {
      if (before < rank) previous = double_at(ordinal.as_long());
      if (before <= rank) chosen = double_at(ordinal.as_long());
      before += count;
    });
    return counts.total() % 2 == 1 || rank == 0 ? chosen : (chosen + previous) / 2;
  };
  return with_recipe(of_all_values("quantile", of_held, of_spilled), quantile, fraction);
}

AggregatePtr sorted_sum() {
  const auto of_held = [](std::span<std::int64_t> ordinals) {
    std::ranges::sort(ordinals);
    return std::ranges::fold_left(ordinals, 0.0, [](double sum, std::int64_t each) { return sum + double_at(each); });
  };
  const auto of_spilled = [](const SpilledCounts& counts) {
    double sum = 0;
    counts.each([&](const Value& ordinal, std::int64_t count) {
      for (; count > 0; --count) sum += double_at(ordinal.as_long());
    });
    return sum;
  };
  const auto made = of_all_values("sorted_sum", of_held, of_spilled);
  return with_recipe(made, sorted_sum);
}

}  // namespace galley::kernels
