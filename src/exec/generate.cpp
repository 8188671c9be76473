// The operators that make several rows of one.
#include "eval/evaluator.h"
#include "exec/operators.h"
#include "exec/step.h"
#include "exec/turns.h"

namespace galley {
namespace {

std::vector<std::size_t> output_places(const Node& node) {
  std::vector<Column> columns = node.input()->columns;
  columns.append_range(defined_columns(node.op));
  return places_of(node.columns, columns);
}

/// Each chunk comes once for every variant. Batches would do, but for their size showing in the order.
class ExpandInlet final : public ChunkingInlet {
 public:
  ExpandInlet(const Job& job, const Node& node, const op::Expand& expand, std::unique_ptr<Inlet> next)
      : ChunkingInlet(default_batch_rows, ChunkMeter::any_bytes),
        job_(job),
        node_(node),
        expand_(expand),
        next_(std::move(next)) {}

 private:
  void take_chunk(Batch chunk) override {
    if (variants_.empty()) prepare();
    for (std::vector<Evaluator>& variant : variants_) {
      job_.check();
      Batch rows = chunk;
      for (Evaluator& value : variant) rows.columns.push_back(value.run(chunk));
      job_.emit(pick(rows, output_), *next_);
    }
  }

  void finish() override { next_->close(); }

  void prepare() {
    output_ = output_places(node_);
    const Evaluator::Places places = places_by_id(node_.input()->columns);
    variants_.resize(expand_.variants);
    for (std::size_t variant = 0; variant < expand_.variants; ++variant) {
      for (const auto& output : expand_.outputs) variants_[variant].emplace_back(output.values[variant], places);
    }
  }

  const Job& job_;
  const Node& node_;
  const op::Expand& expand_;
  std::unique_ptr<Inlet> next_;
  std::vector<std::size_t> output_;
  std::vector<std::vector<Evaluator>> variants_;
};

class GenerateStep final : public Step {
 public:
  GenerateStep(const Job& job, const Node& node, const op::Generate& generate) : job_(job), generate_(generate) {
    const std::vector<Column>& input = node.input()->columns;
    for (const ColumnId argument : generate.arguments) arguments_.push_back(place_of(argument, input));
    const ColumnSet wanted = ids_of(node.columns);
    std::vector<Column> columns = input;
    std::erase_if(columns, [&](const Column& column) { return !wanted.contains(column.id); });
    passed_ = places_of(columns, input);
    columns.append_range(generate.outputs);
    output_ = places_of(node.columns, columns);
  }

  void process(Batch batch, Inlet& out) override {
    const Batch passed = pick(batch, passed_);
    next_source_ = 0;
    bool is_sending = false;
    try {
      generate_.function->run(pick(batch, arguments_).columns, batch.rows, job_.settings().batch_rows,
                              [&](std::vector<Vector> columns, Rows sources) {
                                is_sending = true;
                                job_.check();
                                if (!sources.empty()) send(passed, {sources.size(), std::move(columns)}, sources, out);
                                is_sending = false;
                              });
    } catch (Error& error) {
      if (is_sending) throw;
      if (error.row()) error.in(batch.place_of(*error.row()));
      error.at(generate_.span);
      throw;
    }
    if (!generate_.is_outer) return;
    std::vector<std::uint32_t> sources;
    while (next_source_ < batch.rows) sources.push_back(next_source_++);
    const std::vector nothing(sources.size(), no_row);
    emit(take(passed, sources), take_or_null(empty_batch(generate_.outputs), nothing), out);
  }

 private:
  void send(const Batch& passed, const Batch& made, Rows sources, Inlet& out) {
    if (!generate_.is_outer) return emit(take(passed, sources), made, out);
    std::vector<std::uint32_t> all_sources;
    std::vector<std::uint32_t> made_rows;
    for (std::uint32_t row = 0; row < sources.size(); ++row) {
      for (; next_source_ < sources[row]; ++next_source_) {
        all_sources.push_back(next_source_);
        made_rows.push_back(no_row);
      }
      all_sources.push_back(sources[row]);
      made_rows.push_back(row);
      next_source_ = sources[row] + 1;
    }
    emit(take(passed, all_sources), take_or_null(made, made_rows), out);
  }

  void emit(Batch rows, const Batch& made, Inlet& out) const {
    rows.columns.append_range(made.columns);
    job_.emit(pick(rows, output_), out);
  }

  const Job& job_;
  const op::Generate& generate_;
  std::vector<std::size_t> arguments_;
  std::vector<std::size_t> passed_;
  std::vector<std::size_t> output_;
  /// The first row of the batch of which nothing has come out.
  std::uint32_t next_source_ = 0;
};

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Expand& expand, const Outlet& out) {
  return job.run(*node.input(),
                 [&](std::size_t morsel) { return std::make_unique<ExpandInlet>(job, node, expand, out(morsel)); });
}

std::size_t run_operator(Job& job, const Node& node, const op::Generate& generate, const Outlet& out) {
  return run_through(job, *node.input(), [&] { return std::make_unique<GenerateStep>(job, node, generate); }, out);
}

}  // namespace galley
