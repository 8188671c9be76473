#include "functions/aggregates.h"

#include <algorithm>

#include "functions/accumulators.h"
#include "functions/sql_aggregates.h"

namespace galley::kernels {
namespace {

/// Its state is its result.
class Least final : public Accumulator {
 public:
  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    merge(groups, count, arguments[0]);
  }
  void merge(Rows groups, std::size_t count, const Vector& states) override {
    values_.resize(count, std::numeric_limits<std::int64_t>::max());
    for (std::size_t row = 0; row < groups.size(); ++row) {
      values_[groups[row]] = std::min(values_[groups[row]], states.cells<std::int64_t>()[row]);
    }
  }

  Vector state() override { return packed_states<std::int64_t>(values_); }
  Vector finish() override { return state(); }
  std::size_t bytes() const override { return values_.capacity() * sizeof(std::int64_t); }

 private:
  std::vector<std::int64_t> values_;
};

}  // namespace

const AggregatePtr& count_rows() {
  static const auto function = std::make_shared<const AggregateFunction>(
      "count", Type{Kind::int64, false}, Kind::int64, AggregateFunction::Meaning::count, sql_count()->make_accumulator);
  return function;
}

const AggregatePtr& least_long() {
  static const auto function = std::make_shared<const AggregateFunction>("min", Type{Kind::int64, false}, Kind::int64,
                                                                         AggregateFunction::Meaning::extreme,
                                                                         [] { return std::make_unique<Least>(); });
  return function;
}

}  // namespace galley::kernels
