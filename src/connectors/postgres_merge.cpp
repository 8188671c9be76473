#include "connectors/postgres_merge.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "data/ordering.h"

namespace galley {
namespace {

class MergedReader final : public BatchReader {
 public:
  MergedReader(std::vector<std::unique_ptr<BatchReader>> readers, std::vector<SortedField> order)
      : order_(std::move(order)) {
    for (auto& reader : readers) inputs_.push_back({std::move(reader)});
  }

  std::optional<Batch> next() override {
    for (Input& input : inputs_) {
      if (input.rest.rows == 0) input.rest = input.reader->next().value_or(Batch());
    }
    std::erase_if(inputs_, [](const Input& input) { return input.rest.rows == 0; });
    if (inputs_.empty()) return std::nullopt;

    // No row that is yet to come can be before the least of the last rows in hand.
    const auto ends_earlier = [&](const Batch& a, const Batch& b) { return is_before(a, a.rows - 1, b, b.rows - 1); };
    const Batch bound = std::ranges::min_element(inputs_, ends_earlier, &Input::rest)->rest;
    std::vector<Batch> runs;
    for (Input& input : inputs_) {
      const Batch& rest = input.rest;
      const auto rows = std::views::iota(std::size_t{0}, rest.rows);
      const auto is_due = [&](std::size_t row) { return !is_before(bound, bound.rows - 1, rest, row); };
      const auto due = static_cast<std::size_t>(std::ranges::partition_point(rows, is_due) - rows.begin());
      if (due == 0) continue;
      runs.push_back(rest.slice(0, due));
      input.rest = rest.slice(due, rest.rows - due);
    }
    return runs.size() == 1 ? runs[0] : merged(runs);
  }

 private:
  struct Input {
    std::unique_ptr<BatchReader> reader;
    Batch rest;
  };

  bool is_before(const Batch& a, std::size_t a_row, const Batch& b, std::size_t b_row) const {
    for (const auto& [field, descending, nulls_first] : order_) {
      const Value one = a.columns[field].borrow(a_row), other = b.columns[field].borrow(b_row);
      if (one.is_null() != other.is_null()) return one.is_null() == nulls_first;
      const std::weak_ordering order = compare_values(one, other);
      if (std::is_neq(order)) return std::is_lt(order) != descending;
    }
    return false;
  }

  Batch merged(const std::vector<Batch>& runs) const {
    const Batch all = concatenate(runs);
    std::vector<std::uint32_t> rows(all.rows);
    std::ranges::iota(rows, 0);
    std::vector<std::uint32_t*> starts{rows.data()};
    for (const Batch& run : runs) starts.push_back(starts.back() + run.rows);
    for (std::size_t width = 1; width < runs.size(); width *= 2) {
      for (std::size_t first = 0; first + width < runs.size(); first += 2 * width) {
        std::inplace_merge(starts[first], starts[first + width], starts[std::min(first + 2 * width, runs.size())],
                           [&](std::uint32_t a, std::uint32_t b) { return is_before(all, a, all, b); });
      }
    }
    return take(all, rows);
  }

  std::vector<Input> inputs_;
  std::vector<SortedField> order_;
};

}  // namespace

std::unique_ptr<BatchReader> merged_in_order(std::vector<std::unique_ptr<BatchReader>> readers,
                                             std::vector<SortedField> order) {
  return std::make_unique<MergedReader>(std::move(readers), std::move(order));
}

}  // namespace galley
