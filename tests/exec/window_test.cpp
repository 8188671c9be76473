#include "functions/sql_library.h"
#include "support/ordered_plans.h"
#include "support/seeds.h"

namespace galley::ordered {
namespace {

using Bound = op::Window::Bound;

/// The columns of the input.
enum Place : std::uint8_t { partition, key, low, high, argument, passes, number };

WindowPtr window_function(std::string_view name, const std::vector<SqlArgument>& arguments = {},
                          bool ignores_nulls = false) {
  Registry registry;
  add_sql_windows(registry);
  const SqlFunction& function = **registry.sql_functions.find(name);
  const auto signature = (ignores_nulls ? function.resolve_ignoring_nulls : function.resolve)(arguments);
  return std::get<WindowPtr>(signature.value_or(Signature()).function);
}

/// A window, and plain code for what it should give.
class WindowCase {
 public:
  WindowCase(std::uint64_t seed, std::size_t count, std::uint32_t partitions) : random_(seed) {
    order_ = {{partition}, {key, random_.below(2) == 0, random_.below(2) == 0}};
    const std::uint32_t variety = 1 + random_.below(2) * random_.below(count + 1) + random_.below(8);
    const std::uint32_t null_share = 1 + random_.below(9);
    const std::int64_t low_offset = offset();
    const std::int64_t high_offset = offset();
    for (std::size_t row = 0; row < count; ++row) {
      const Value value = random_.below(20) == 0 ? Value() : big(random_.below(variety));
      // Adding months can make a bound go back now and then.
      const auto bound = [&](std::int64_t by) {
        return value.is_null() ? value : Value(value.as_long() + by - (random_.below(30) == 0));
      };
      rows_.push_back({big(random_.below(partitions)), value, bound(low_offset), bound(high_offset),
                       random_.below(10) < null_share ? Value() : Value(formatted("text {}", row)),
                       Value(random_.below(4) > 0), big(row)});
    }
    window_.is_sorted = seed % 2 == 0;
    const std::vector<SqlType> types{Id::bigint, Id::bigint,  Id::bigint, Id::bigint,
                                     Id::string, Id::boolean, Id::bigint};
    input_ = scan_table(types, window_.is_sorted ? sorted(rows_, order_) : rows_, random_);
    rows_ = sorted(rows_, order_);
    partitions_ = ties({order_[0]});
    peers_ = ties(order_);
    window_.partition = {id(partition)};
    window_.order = by_ids({order_[1]}, input_);
  }

  void add_rankings() {
    const auto add_ranking = [&](std::string_view name, auto of) {
      add({.function = window_function(name)}, [=, this](std::int64_t row) {
        return of(row - partitions_[row].first, peers_[row].first - partitions_[row].first,
                  peers_[row].second - partitions_[row].first,
                  static_cast<double>(partitions_[row].second - partitions_[row].first));
      });
    };
    add_ranking("row_number",
                [](auto before, auto, auto, double) { return Value(static_cast<std::int32_t>(before + 1)); });
    add_ranking("rank", [](auto, auto less, auto, double) { return Value(static_cast<std::int32_t>(less + 1)); });
    add_ranking("percent_rank",
                [](auto, auto less, auto, double all) { return Value(all > 1 ? less / (all - 1) : 0); });
    add_ranking("cume_dist", [](auto, auto, auto up_to, double all) { return Value(up_to / all); });
    add({.function = window_function("dense_rank")}, [this, rank = 0](std::int64_t row) mutable {
      return Value(rank = row == partitions_[row].first ? 1 : rank + (row == peers_[row].first));
    });
  }

  void add_shift() {
    const auto by = static_cast<std::int32_t>(offset());
    const bool ignores_nulls = random_.below(2) == 0;
    const WindowPtr lead = window_function("lead", {{Id::string}, {Id::integer, Value(by)}}, ignores_nulls);
    add({.function = lead, .arguments = {id(argument)}}, [=, this](std::int64_t row) {
      const auto [begin, end] = partitions_[row];
      for (std::int64_t left = std::abs(by); left > 0; left -= !ignores_nulls || !rows_[row][argument].is_null()) {
        row += by > 0 ? 1 : -1;
        if (row < begin || row >= end) return Value();
      }
      return rows_[row][argument];
    });
  }

  void add_framed(Bound::Form begin_form, Bound::Form end_form) {
    const Bound begin{begin_form, offset(), id(low)};
    const Bound end{end_form, offset(), id(high)};
    const bool filters = random_.below(2) == 0;
    add({{}, Fingerprint::function(), {id(number)}, begin, end, filters ? std::optional(id(passes)) : std::nullopt},
        [=, this](std::int64_t row) {
          std::int64_t print = Fingerprint::of_nothing;
          for (const Row& other : frame_of(row, begin, end)) {
            if (!filters || other[passes].as_bool())
              print = Fingerprint::joined(print, Fingerprint::of(other[number].as_long()));
          }
          return Value(print);
        });
    const auto nth = static_cast<std::int32_t>(1 + std::abs(offset()));
    add({{},
         window_function("nth_value", {{Id::string}, {Id::integer, Value(nth)}}, filters),
         {id(argument)},
         begin,
         end},
        [=, this](std::int64_t row) {
          std::int32_t seen = 0;
          for (const Row& other : frame_of(row, begin, end)) {
            if ((!filters || !other[argument].is_null()) && ++seen == nth) return other[argument];
          }
          return Value();
        });
  }

  void check() const { expect_rows(extend(input_, window_), rows_); }

 private:
  using Range = std::pair<std::int64_t, std::int64_t>;

  ColumnId id(Place place) const { return input_->columns[place].id; }

  std::int64_t offset() {
    const std::uint32_t most = std::array{2U, 20U, 300U}[random_.below(3)];
    return std::int64_t{random_.below(2 * most + 1)} - most;
  }

  void add(op::Window::Call call, auto expected) {
    call.column =
        new_column("result", std::visit([](const auto& function) { return function->result; }, call.function));
    window_.calls.push_back(std::move(call));
    for (std::int64_t row = 0; row < std::ssize(rows_); ++row) rows_[row].push_back(expected(row));
  }

  Range equal_range(const Order& order, const Row& row) const {
    const auto found =
        std::ranges::equal_range(rows_, row, [&](const Row& a, const Row& b) { return compare_rows(order, a, b) < 0; });
    return {found.begin() - rows_.begin(), found.end() - rows_.begin()};
  }
  std::vector<Range> ties(const Order& order) const {
    std::vector<Range> ranges;
    while (ranges.size() < rows_.size()) {
      const Range range = equal_range(order, rows_[ranges.size()]);
      ranges.resize(range.second, range);
    }
    return ranges;
  }

  Range at_bound(std::int64_t row, const Bound& bound, Place value) const {
    if (bound.form == Bound::Form::unbounded) return partitions_[row];
    if (bound.form == Bound::Form::rows) return {row + bound.offset, row + bound.offset + 1};
    return bound.form == Bound::Form::peers ? peers_[row]
                                            : equal_range(order_, {rows_[row][partition], rows_[row][value]});
  }

  std::span<const Row> frame_of(std::int64_t row, const Bound& begin, const Bound& end) const {
    const std::int64_t first = std::max(partitions_[row].first, at_bound(row, begin, low).first);
    const std::int64_t last = std::min(partitions_[row].second, at_bound(row, end, high).second);
    return first < last ? std::span(rows_).subspan(first, last - first) : std::span<const Row>();
  }

  Random random_;
  Order order_;
  Table rows_;
  std::vector<Range> partitions_;
  std::vector<Range> peers_;
  Rel input_;
  op::Window window_;
};

TEST(Window, AgreesWithPlainLoopsForEveryFrame) {
  for (std::uint64_t seed = 0; seed < 96; seed += seed_step) {
    SCOPED_TRACE(seed);
    WindowCase test(seed, seed % 19 == 0 ? seed / 19 : 450, std::array{1U, 3U, 90U}[seed % 3]);
    test.add_rankings();
    test.add_shift();
    test.add_framed(static_cast<Bound::Form>(seed / 6 % 4), static_cast<Bound::Form>(seed / 24));
    test.check();
  }
}

TEST(Window, RunsOverTilesOfTiles) {
  WindowCase test(4, 5000, 1);
  test.add_framed(Bound::Form::unbounded, Bound::Form::rows);
  test.add_framed(Bound::Form::rows, Bound::Form::unbounded);
  test.check();
}

TEST(Window, TakesAPartitionThatIsLargerThanTheBudget) {
  WindowCase test(6, 40'000, 1);
  test.add_rankings();
  test.add_shift();
  test.add_framed(Bound::Form::rows, Bound::Form::rows);
  test.check();
}

}  // namespace
}  // namespace galley::ordered
