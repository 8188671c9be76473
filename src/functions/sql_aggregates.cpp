// count, min and max.
#include "functions/sql_aggregates.h"

#include "data/ordering.h"
#include "functions/accumulators.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"

namespace galley {
namespace kernels {
namespace {

class SqlCount final : public Accumulator {
 public:
  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    counts_.resize(count);
    std::int64_t* const counts = counts_.data();
    if (count == 1) {
      std::int64_t rows = 0;
      for_each_complete_row(arguments, groups.size(), [&](std::size_t) { ++rows; });
      *counts += rows;
    } else {
      for_each_complete_row(arguments, groups.size(), [=](std::size_t row) { ++counts[groups[row]]; });
    }
  }

  void merge(Rows groups, std::size_t count, const Vector& states) override {
    counts_.resize(count);
    for (std::size_t row = 0; row < groups.size(); ++row) counts_[groups[row]] += states.cells<std::int64_t>()[row];
  }

  Vector state() override { return packed_states<std::int64_t>(counts_); }
  Vector finish() override { return state(); }
  std::size_t bytes() const override { return counts_.capacity() * sizeof(std::int64_t); }

 private:
  std::vector<std::int64_t> counts_;
};

/// Its state is its result. Of values that are equal, as 0.0 and -0.0 are, the first stays.
template <class Cell, bool is_max>
class Extreme final : public Accumulator {
 public:
  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    merge(groups, count, arguments[0]);
  }

  void merge(Rows groups, std::size_t count, const Vector& states) override {
    best_.resize(count);
    const Cell* const cells = states.cells<Cell>();
    for_each_complete_row({&states, 1}, groups.size(), [&](std::size_t row) {
      std::optional<Owned>& best = best_[groups[row]];
      if (best && !(is_max ? is_less<Cell>(*best, cells[row]) : is_less<Cell>(cells[row], *best))) return;
      if (best) heap_bytes_ -= heap_bytes_of(*best);
      best = cells[row];
      heap_bytes_ += heap_bytes_of(*best);
    });
  }

  Vector state() override {
    VectorWriter<Cell> out(best_.size());
    for (std::size_t group = 0; group < best_.size(); ++group) {
      if (!best_[group]) {
        out.set_null(group);
      } else if constexpr (is_text) {
        out[group] = out.arena().copy(*best_[group]);
      } else {
        out[group] = *best_[group];
      }
    }
    return out.finish();
  }

  Vector finish() override { return state(); }
  std::size_t bytes() const override { return best_.capacity() * sizeof(std::optional<Owned>) + heap_bytes_; }

 private:
  static constexpr bool is_text = std::is_same_v<Cell, std::string_view>;
  using Owned = std::conditional_t<is_text, std::string, Cell>;

  static std::size_t heap_bytes_of(const Owned& value) {
    if constexpr (is_text) return value.capacity();
    if constexpr (std::is_same_v<Cell, Value>) return heap_bytes(value);
    return 0;
  }

  std::vector<std::optional<Owned>> best_;
  std::size_t heap_bytes_ = 0;
};

template <bool is_max>
AggregatePtr extreme(SqlType type) {
  return visit_sql_kind(type.kind(), [&]<class Cell>() {
    return std::make_shared<const AggregateFunction>(
        is_max ? "max" : "min", Type::of(type), type.kind(), AggregateFunction::Meaning::extreme,
        [] { return std::make_unique<Extreme<Cell, is_max>>(); },
        is_max ? AggregateFunction::Standard::greatest : AggregateFunction::Standard::least);
  });
}

Resolver extreme_resolver(AggregatePtr (*make)(SqlType)) {
  return [make](SqlArguments arguments) -> std::optional<Signature> {
    if (arguments.size() != 1 || !has_order(arguments[0].type)) return std::nullopt;
    return Signature{{arguments[0].type}, make(arguments[0].type)};
  };
}

std::optional<Signature> resolve_count(SqlArguments arguments) { return Signature{types_of(arguments), sql_count()}; }

}  // namespace

const AggregatePtr& sql_count() {
  static const auto function = std::make_shared<const AggregateFunction>("count", Type::of(SqlType::Id::bigint, false),
                                                                         Kind::int64, AggregateFunction::Meaning::count,
                                                                         [] { return std::make_unique<SqlCount>(); });
  return function;
}

AggregatePtr sql_min(SqlType type) { return extreme<false>(type); }
AggregatePtr sql_max(SqlType type) { return extreme<true>(type); }

}  // namespace kernels

void add_sql_aggregates(Registry& registry) {
  using namespace kernels;
  const std::string rows = " FROM VALUES (2), (NULL), (3) AS t(x)";
  add_aggregate(registry, {"count"},
                "count(*), count(x, ...): the number of rows, or of those in which no argument is NULL.",
                {"count(x) FROM VALUES (1), (NULL), (3) AS t(x)", "2"}, resolve_count);
  add_aggregate(registry, {"min"}, "min(x): the least value.", {"min(x)" + rows, "2"}, extreme_resolver(sql_min));
  add_aggregate(registry, {"max"}, "max(x): the greatest value.", {"max(x)" + rows, "3"}, extreme_resolver(sql_max));
}

}  // namespace galley
