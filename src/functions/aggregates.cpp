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

const AggregateFunction& count_rows() {
  static const AggregateFunction function{"count", {Kind::int64, false}, [] { return std::make_unique<Count>(); }};
  return function;
}

const AggregateFunction& least_long() {
  static const AggregateFunction function{"min", {Kind::int64, false}, [] { return std::make_unique<Least>(); }};
  return function;
}

}  // namespace galley::kernels
