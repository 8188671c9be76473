#include "functions/aggregates.h"

#include <algorithm>

namespace galley::kernels {
namespace {

/// An aggregate whose state is its result, a Long.
class LongAccumulator : public Accumulator {
 public:
  Vector state() final {
    VectorWriter<std::int64_t> out(values_.size());
    std::ranges::copy(values_, out.cells());
    return out.finish();
  }
  Vector finish() final { return state(); }
  std::size_t bytes() const final { return values_.capacity() * sizeof(std::int64_t); }

 protected:
  std::vector<std::int64_t> values_;
};

class Count final : public LongAccumulator {
 public:
  void add(Rows groups, std::size_t count, std::span<const Vector> /*arguments*/) override {
    values_.resize(count);
    for (const std::uint32_t group : groups) ++values_[group];
  }
  void merge(Rows groups, std::size_t count, const Vector& states) override {
    values_.resize(count);
    for (std::size_t row = 0; row < groups.size(); ++row) values_[groups[row]] += states.cells<std::int64_t>()[row];
  }
};

class Least final : public LongAccumulator {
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
};

}  // namespace

const AggregatePtr& count_rows() {
  static const auto function = std::make_shared<const AggregateFunction>("count", Type{Kind::int64, false}, Kind::int64,
                                                                         AggregateFunction::Meaning::count,
                                                                         [] { return std::make_unique<Count>(); });
  return function;
}

const AggregatePtr& least_long() {
  static const auto function = std::make_shared<const AggregateFunction>("min", Type{Kind::int64, false}, Kind::int64,
                                                                         AggregateFunction::Meaning::extreme,
                                                                         [] { return std::make_unique<Least>(); });
  return function;
}

}  // namespace galley::kernels
