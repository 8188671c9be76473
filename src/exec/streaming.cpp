// The operators that need only one batch at a time.
#include <ranges>

#include "eval/evaluator.h"
#include "exec/dealer.h"
#include "exec/operators.h"
#include "exec/step.h"

namespace galley {
namespace {

std::vector<Column> input_and_defined(const Node& node) {
  std::vector<Column> columns = node.input()->columns;
  columns.append_range(defined_columns(node.op));
  return columns;
}

/// A step whose output is a choice among its input's columns and those that it appends.
class PickingStep : public Step {
 protected:
  PickingStep(const Job& job, const Node& node)
      : job_(job), output_(places_of(node.columns, input_and_defined(node))) {}

  const Job& job_;
  std::vector<std::size_t> output_;
};

class FilterStep final : public PickingStep {
 public:
  FilterStep(const Job& job, const Node& node, const op::Filter& filter)
      : PickingStep(job, node),
        condition_(filter.condition, places_by_id(node.input()->columns), job.console().ledger()) {}

  void start(std::uint64_t label) override { condition_.seed(job_.settings().seed, label); }

  void process(Batch batch, Inlet& out) override {
    const std::vector<std::uint32_t> kept = true_rows(condition_.run(batch));
    if (kept.empty()) return;
    batch = pick(batch, output_);
    out.push(kept.size() == batch.rows ? std::move(batch) : take(batch, kept));
  }

 private:
  Evaluator condition_;
};

class ProjectStep final : public PickingStep {
 public:
  ProjectStep(const Job& job, const Node& node, const op::Project& project) : PickingStep(job, node) {
    const Evaluator::Places places = places_by_id(input_and_defined(node));
    for (const op::Definition& definition : project.definitions)
      definitions_.emplace_back(definition.expr, places, job.console().ledger());
  }

  void start(std::uint64_t label) override {
    for (Evaluator& definition : definitions_) definition.seed(job_.settings().seed, label);
  }

  void process(Batch batch, Inlet& out) override {
    for (Evaluator& definition : definitions_) batch.columns.push_back(definition.run(batch));
    batch = pick(batch, output_);
    out.push(std::move(batch));
  }

 private:
  std::vector<Evaluator> definitions_;
};

class UnpackStep final : public PickingStep {
 public:
  UnpackStep(const Job& job, const Node& node, const op::Unpack& unpack)
      : PickingStep(job, node),
        span_(unpack.span),
        text_(place_of(unpack.text, node.input()->columns)),
        reader_(unpack.parser->make_reader(unpack.fields | std::views::transform(&op::Unpack::Field::name) |
                                           std::ranges::to<std::vector>())) {}

  void process(Batch batch, Inlet& out) override {
    try {
      batch.columns.append_range(reader_->read(batch.columns[text_]));
    } catch (Error& error) {
      if (error.row()) error.in(batch.place_of(*error.row()));
      error.at(span_);
      throw;
    }
    out.push(pick(batch, output_));
  }

 private:
  Span span_;
  std::size_t text_;
  std::unique_ptr<FieldReader> reader_;
};

class DealStep final : public PickingStep {
 public:
  DealStep(const Job& job, const Node& node, const op::Deal& deal)
      : PickingStep(job, node), partitions_(deal.partitions), dealer_(partitions_, 0) {}

  void start(std::uint64_t label) override { dealer_ = Dealer(partitions_, label); }

  void process(Batch batch, Inlet& out) override {
    batch.columns.push_back(dealer_.deal(batch.rows));
    out.push(pick(batch, output_));
  }

 private:
  std::int32_t partitions_;
  Dealer dealer_;
};

class RepeatStep final : public PickingStep {
 public:
  RepeatStep(const Job& job, const Node& node, const op::Repeat& repeat)
      : PickingStep(job, node), times_(place_of(repeat.times, node.input()->columns)) {}

  void process(Batch batch, Inlet& out) override {
    const auto* const times = batch.columns[times_].cells<std::int64_t>();
    const Batch output = pick(batch, output_);
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < batch.rows; ++row) {
      for (std::int64_t copy = 0; copy < times[row]; ++copy) {
        rows.push_back(row);
        if (rows.size() == job_.settings().batch_rows) out.push(take(output, std::exchange(rows, {})));
      }
    }
    if (!rows.empty()) out.push(take(output, rows));
  }

 private:
  std::size_t times_;
};

class MemberStep final : public Step {
 public:
  MemberStep(std::vector<std::size_t> places, std::uint64_t member) : places_(std::move(places)), member_(member) {}

  void process(Batch batch, Inlet& out) override {
    // Each member of a union numbers its own morsels from 0. A mere sum would be the same for some members of nested
    // unions, and with a prime factor successive morsels still start to deal at different partitions.
    batch.label = batch.label * 1'000'003 + scrambled(member_ + 1);
    out.push(pick(batch, places_));
  }

 private:
  std::vector<std::size_t> places_;
  std::uint64_t member_;
};

template <class Made>
std::size_t run_steps(Job& job, const Node& node, const auto& op, const Outlet& out) {
  return run_through(job, *node.input(), [&] { return std::make_unique<Made>(job, node, op); }, out);
}

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Filter& filter, const Outlet& out) {
  return run_steps<FilterStep>(job, node, filter, out);
}

std::size_t run_operator(Job& job, const Node& node, const op::Project& project, const Outlet& out) {
  return run_steps<ProjectStep>(job, node, project, out);
}

std::size_t run_operator(Job& job, const Node& node, const op::Unpack& unpack, const Outlet& out) {
  return run_steps<UnpackStep>(job, node, unpack, out);
}

std::size_t run_operator(Job& job, const Node& node, const op::Deal& deal, const Outlet& out) {
  return run_steps<DealStep>(job, node, deal, out);
}

std::size_t run_operator(Job& job, const Node& node, const op::Repeat& repeat, const Outlet& out) {
  return run_steps<RepeatStep>(job, node, repeat, out);
}

std::size_t run_operator(Job& job, const Node& node, const op::Union& both, const Outlet& out) {
  const std::vector<std::size_t> outputs = places_of(node.columns, defined_columns(node.op));
  std::size_t morsels = 0;
  for (const auto& [index, input] : node.inputs | std::views::enumerate) {
    std::vector<std::size_t> places;
    places.reserve(outputs.size());
    for (const std::size_t output : outputs)
      places.push_back(place_of(both.outputs[output].sources[index], input->columns));
    morsels += run_through(
        job, *input, [&] { return std::make_unique<MemberStep>(places, index); },
        [&out, first = morsels](std::size_t morsel) { return out(first + morsel); });
  }
  return morsels;
}

}  // namespace galley
