// The operators that make an order, and that check one.
#include <map>

#include "data/value_text.h"
#include "exec/operators.h"
#include "exec/sorter.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

/// Morsels check their own rows, and no morsel waits: where two meet is checked by whichever gets there last.
class OrderCheck {
 public:
  OrderCheck(const Node& input, const Order& order) : columns_(input.columns), order_(RowOrder::of(order, columns_)) {}

  void check_within(const Batch& rows) const {
    if (const auto row = order_.first_misplaced(rows)) fail(rows, *row - 1, rows, *row);
  }

  void check_between(const Batch& before, const Batch& after) const {
    if (order_.compare(before, before.rows - 1, after, 0) > 0) fail(before, before.rows - 1, after, 0);
  }

  void begin_morsel(std::size_t morsel, const Batch& first_rows) {
    const std::scoped_lock lock(mutex_);
    ends_[morsel].first = copy_of_row(first_rows, 0);
    advance();
  }

  void end_morsel(std::size_t morsel, const Batch& last_rows) {
    const std::scoped_lock lock(mutex_);
    ends_[morsel].last = last_rows.rows == 0 ? Batch() : copy_of_row(last_rows, last_rows.rows - 1);
    advance();
  }

 private:
  struct Ends {
    Batch first;
    std::optional<Batch> last;
  };

  void advance() {
    for (auto due = ends_.find(morsel_); due != ends_.end(); due = ends_.find(++morsel_)) {
      const auto& [first, last] = due->second;
      if (first.rows > 0 && last_.rows > 0) check_between(last_, first);
      if (!last) return;
      if (last->rows > 0) last_ = *last;
      ends_.erase(due);
    }
  }

  std::string keys_of(const Batch& rows, std::size_t row) const {
    std::string text;
    for (const std::size_t place : order_.places()) {
      const Value value = rows.columns[place].borrow(row);
      const auto& [id, name, type] = columns_[place];
      text += formatted("{}{} = {}", text.empty() ? "" : ", ", name,
                        type.sql ? sql_literal(value, type.sql) : shown(value));
    }
    return text;
  }

  [[noreturn]] void fail(const Batch& before, std::size_t before_row, const Batch& after, std::size_t after_row) const {
    Error error(Code::data, "the rows are not in the declared order: {} comes after {}", keys_of(after, after_row),
                keys_of(before, before_row));
    if (const std::string place = before.place_of(before_row); !place.empty())
      error.note("the row before it is at " + place);
    throw error.in(after.place_of(after_row))
        .hint("correct sorted_by or leave it out; NULLs come first in an ascending order, and files are read by name");
  }

  const std::vector<Column>& columns_;
  const RowOrder order_;
  std::mutex mutex_;
  std::map<std::size_t, Ends> ends_;
  /// The first morsel that has not ended, and the last row before it.
  std::size_t morsel_ = 0;
  Batch last_;
};

class CheckingInlet final : public Inlet {
 public:
  CheckingInlet(OrderCheck& check, std::size_t morsel, const std::vector<std::size_t>& output,
                std::unique_ptr<Inlet> next)
      : check_(check), morsel_(morsel), output_(output), next_(std::move(next)) {}

  void push(Batch batch) override {
    if (previous_.rows == 0) {
      check_.begin_morsel(morsel_, batch);
    } else {
      check_.check_between(previous_, batch);
    }
    check_.check_within(batch);
    previous_ = std::move(batch);
    next_->push(pick(previous_, output_));
  }

  void close() override {
    check_.end_morsel(morsel_, previous_);
    next_->close();
  }

 private:
  OrderCheck& check_;
  std::size_t morsel_;
  const std::vector<std::size_t>& output_;
  std::unique_ptr<Inlet> next_;
  Batch previous_;
};

/// One of TDL's groups, such as a track, can hold any share of the sources, so few rows can be work for many threads.
/// This goes by the size of the sources, which is the same in every plan.
std::uint64_t least_morsels(const Node& input) {
  constexpr std::uint64_t source_bytes_in_morsel = 1 << 20;
  if (input.as<op::Project>()) return least_morsels(*input.input());
  const auto* aggregate = input.as<op::Aggregate>();
  return aggregate && aggregate->keeps_order ? input.source_bytes / source_bytes_in_morsel : 1;
}

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Sort& sort, const Outlet& out) {
  if (sort.limit == 0) return 0;
  const Node& input = *node.input();
  Sorter sorter(job, RowOrder::of(sort.order, input.columns), sort.limit.value_or(Sorter::no_limit));
  job.run(input, [&](std::size_t morsel) { return sorter.open(morsel); });
  sorter.finish(node);
  return sorter.emit(job, places_of(node.columns, input.columns), out, least_morsels(input));
}

std::size_t run_operator(Job& job, const Node& node, const op::Sorted& sorted, const Outlet& out) {
  const Node& input = *node.input();
  OrderCheck check(input, sorted.order);
  const std::vector<std::size_t> output = places_of(node.columns, input.columns);
  return job.run(
      input, [&](std::size_t morsel) { return std::make_unique<CheckingInlet>(check, morsel, output, out(morsel)); });
}

}  // namespace galley
