// The plain meaning of a correlated subquery: for each left row, the right plan is run with that row's values in it.
#include <algorithm>

#include "exec/operators.h"
#include "exec/range_pairing.h"
#include "exec/row_order.h"
#include "exec/step.h"
#include "plan/builder.h"

namespace galley {
namespace {

/// A plan with constants in place of its outer columns.
class BoundPlan {
 public:
  explicit BoundPlan(Replacements values) : values_(std::move(values)) {}

  Rel of(const Rel& plan) {
    if (const auto found = done_.find(plan.get()); found != done_.end()) return found->second;
    std::vector<Rel> inputs(plan->inputs.size());
    std::ranges::transform(plan->inputs, inputs.begin(), [this](const Rel& input) { return of(input); });
    Operator op = with_expressions(plan->op, [this](const ExprPtr& expr) { return substituted(expr, values_); });
    return done_[plan.get()] = make_node(std::move(op), std::move(inputs), plan->columns);
  }

 private:
  Replacements values_;
  std::unordered_map<const Node*, Rel> done_;
};

class LateralStep final : public Step {
 public:
  LateralStep(const Job& job, const Node& node, const op::Join& join)
      : job_(job), node_(node), settings_(job.settings()), right_(node.inputs[1]), pairing_(job, node, join) {
    // The left morsels are what runs in parallel.
    settings_.threads = 1;
    const ColumnSet outer = outer_columns(*right_);
    for (std::size_t place = 0; const Column& column : node.inputs[0]->columns) {
      if (outer.contains(column.id)) outer_places_.push_back(place);
      ++place;
    }
    if (!join.condition && (!join.gives_right() || join.kind == op::Join::Kind::left_single)) {
      right_ = extend(right_, op::Limit{.count = join.gives_right() ? 2 : 1});
    }
  }

  void start(std::uint64_t label) override { pairing_.start(label); }

  void process(Batch batch, Inlet& out) override {
    for (std::size_t begin = 0, end = 0; begin < batch.rows; begin = end) {
      if (!rows_ || !has_current_values(batch, begin)) run_right(batch, begin);
      end = begin + 1;
      while (end < batch.rows && has_current_values(batch, end)) ++end;
      pairing_.pair(batch.slice(begin, end - begin), std::vector(end - begin, RowRange{0, rows_->rows()}), out);
    }
  }

 private:
  bool has_current_values(const Batch& batch, std::size_t row) const {
    return std::ranges::all_of(outer_places_, [&](std::size_t place) {
      return same_value(batch.columns[place].borrow(row), current_.columns[place].borrow(0));
    });
  }

  void run_right(const Batch& batch, std::size_t row) {
    current_ = copy_of_row(batch, row);
    Replacements values;
    for (const std::size_t place : outer_places_) {
      const Column& column = node_.inputs[0]->columns[place];
      values[column.id] = constant(current_.columns[place].borrow(0), column.type);
    }
    rows_.emplace(job_.budget(), "a correlated subquery");
    Job job = job_.for_subquery(settings_);
    try {
      rows_->append_all(job, *BoundPlan(std::move(values)).of(right_));
    } catch (Error& error) {
      if (error.code() == Code::data) error.in(batch.place_of(row));
      throw;
    }
    rows_->shelf().report(job_, node_);
    pairing_.use(*rows_);
  }

  const Job& job_;
  const Node& node_;
  Settings settings_;
  Rel right_;
  std::vector<std::size_t> outer_places_;
  RangePairing pairing_;
  /// The left row for which the right plan last ran, and what it gave.
  Batch current_;
  std::optional<HeldRows> rows_;
};

}  // namespace

std::size_t run_lateral_join(Job& job, const Node& node, const op::Join& join, const Outlet& out) {
  require(join.keys.empty() && !join.keeps_unmatched_right(), "a lateral join has keys, or keeps right rows");
  return run_through(job, *node.inputs[0], [&] { return std::make_unique<LateralStep>(job, node, join); }, out);
}

}  // namespace galley
