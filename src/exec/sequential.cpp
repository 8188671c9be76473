#include <ranges>

#include "eval/evaluator.h"
#include "exec/lanes.h"
#include "exec/operators.h"
#include "exec/step.h"

namespace galley {
namespace {

/// The step's state in one partition: its constants, as the rows so far have left them.
class PartitionRun {
 public:
  PartitionRun(const Job& job, const op::Sequential& step, const std::vector<Column>& columns, std::int32_t partition)
      : step_(step) {
    const Evaluator::Places places = places_by_id(columns);
    DeepCopier constants;
    if (step.condition) expressions_.emplace_back(step.condition, places, &constants);
    for (const op::Definition& definition : step.definitions)
      expressions_.emplace_back(definition.expr, places, &constants);
    for (Evaluator& expression : expressions_)
      expression.seed(job.settings().seed, static_cast<std::uint64_t>(partition));
  }

  /// The rows that are kept, with the defined columns after their own.
  Batch process(const Batch& batch) {
    std::vector<std::uint32_t> kept;
    std::vector<std::vector<Value>> defined(step_.definitions.size());
    for (std::uint32_t row = 0; row < batch.rows; ++row) {
      try {
        if (process_row(batch, row, defined)) kept.push_back(row);
      } catch (Error& error) {
        error.in(batch.place_of(row));
        throw;
      }
    }
    Batch result = take(batch, kept);
    for (const auto& [definition, values] : std::views::zip(step_.definitions, defined)) {
      result.columns.push_back(vector_of(definition.column.type.kind, values));
    }
    return result;
  }

 private:
  bool process_row(const Batch& batch, std::size_t row, std::vector<std::vector<Value>>& defined) {
    // Copied on the way in, as data sets never change, and on the way out, as the next row may change a constant.
    DeepCopier in;
    DeepCopier out;
    values_.clear();
    for (const Vector& column : batch.columns) values_.push_back(in.copy(column.borrow(row)));
    std::span<Evaluator> definitions = expressions_;
    if (step_.condition) {
      const Value holds = definitions.front().call(values_);
      if (holds.is_null() || !holds.as_bool()) return false;
      definitions = definitions.subspan(1);
    }
    for (Evaluator& definition : definitions) values_.push_back(definition.call(values_));
    for (std::size_t i = 0; i < defined.size(); ++i) defined[i].push_back(out.copy(values_[batch.columns.size() + i]));
    return true;
  }

  const op::Sequential& step_;
  std::vector<Evaluator> expressions_;
  std::vector<Value> values_;
};

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Sequential& step, const Outlet& out) {
  std::vector<Column> columns = node.input()->columns;
  const std::size_t partition = place_of(step.partition, columns);
  columns.append_range(defined_columns(node.op));
  const std::vector<std::size_t> output = places_of(node.columns, columns);

  std::mutex mutex;
  std::map<std::int32_t, PartitionRun> runs;
  const auto process = [&](const PartitionRows& part, std::size_t ticket) {
    std::unique_lock lock(mutex);
    PartitionRun& run = runs.try_emplace(part.partition, job, step, columns, part.partition).first->second;
    lock.unlock();
    const std::unique_ptr<Inlet> inlet = out(ticket);
    job.emit(pick(run.process(part.rows), output), *inlet);
    inlet->close();
  };
  Lanes lanes(job);
  run_in_chunks(job, *node.input(), [&](std::size_t morsel, const Batch& chunk, bool last) {
    std::vector<Lanes::Task> tasks;
    for (const PartitionRows& part : split_by_partition(chunk, chunk.columns[partition])) {
      tasks.push_back({part.partition, [&process, part](std::size_t ticket) { process(part, ticket); }});
    }
    lanes.submit(morsel, std::move(tasks), last);
  });
  return lanes.tickets();
}

}  // namespace galley
