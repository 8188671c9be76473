#include "exec/extension.h"

#include <algorithm>

#include "base/error.h"
#include "exec/step.h"
#include "exec/turns.h"
#include "plan/extension.h"
#include "spi/foreign_code.h"

namespace galley {
namespace {

/// A plug-in's run, between the columns of the plan and those that it knows.
class CheckedRun {
 public:
  using Take = std::function<void(Batch)>;

  CheckedRun(const Job& job, const Node& node, const op::Extension& extension)
      : job_(job),
        extension_(extension),
        name_(extension.node->description()),
        output_(places_of(node.columns, extension.outputs)),
        memory_(job.budget()),
        run_(guarded(name_, [&] { return extension.node->start(); })) {
    for (const Rel& input : node.inputs) {
      const ColumnSet own = ids_of(input->columns);
      std::vector<std::size_t>& places = read_.emplace_back();
      for (const ColumnId id : extension.reads) {
        if (own.contains(id)) places.push_back(place_of(id, input->columns));
      }
    }
  }

  void add(std::size_t input, const Batch& rows, const Take& take) {
    try {
      call(take, [&](const ExtensionNode::Emit& emit) { run_->add(input, pick(rows, read_[input]), emit); });
    } catch (Error& error) {
      if (!is_emitting_ && error.row() && *error.row() < rows.rows) error.in(rows.place_of(*error.row()));
      throw;
    }
  }

  void finish(const Take& take) {
    call(take, [&](const ExtensionNode::Emit& emit) { run_->finish(emit); });
  }

 private:
  void call(const Take& take, const auto& step) {
    const ExtensionNode::Emit emit = [&](const Batch& made) {
      const auto fits = [&](const Vector& vector, const Column& column) {
        return vector.kind() == column.type.kind && vector.size() == made.rows;
      };
      if (!std::ranges::equal(made.columns, extension_.outputs, fits))
        throw Error(Code::data, "{} gave rows that do not fit its columns", name_);
      is_emitting_ = true;
      job_.check();
      take(pick({made.rows, made.columns}, output_));
      is_emitting_ = false;
    };
    const std::size_t bytes = guarded(name_, [&] {
      step(emit);
      return run_->bytes();
    });
    if (bytes > memory_.bytes()) memory_.grow(bytes - memory_.bytes(), name_);
  }

  const Job& job_;
  const op::Extension& extension_;
  std::string name_;
  std::vector<std::vector<std::size_t>> read_;
  std::vector<std::size_t> output_;
  Reservation memory_;
  std::unique_ptr<ExtensionNode::Run> run_;
  /// An error that comes meanwhile is about the rows of a later step.
  bool is_emitting_ = false;
};

CheckedRun::Take sending(const Job& job, std::uint64_t label, Inlet& out) {
  return [&job, label, &out](Batch made) {
    made.label = label;
    job.emit(made, out);
  };
}

class ExtensionStep final : public Step {
 public:
  ExtensionStep(const Job& job, const Node& node, const op::Extension& extension, std::size_t input)
      : job_(job), input_(input), run_(job, node, extension) {}

  void process(Batch batch, Inlet& out) override { run_.add(input_, batch, sending(job_, batch.label, out)); }

 private:
  const Job& job_;
  std::size_t input_;
  CheckedRun run_;
};

/// What a run makes of a chunk waits until the turn has gone on, so that the steps above work in parallel.
ChunkWork::Output in_turn(const Job& job, CheckedRun& run, std::size_t input, const Batch& chunk) {
  std::vector<Batch> made;
  auto memory = std::make_unique<Reservation>(job.budget());
  run.add(input, chunk, [&](Batch rows) {
    memory->grow(bytes_of(rows), "the rows of a plug-in's node");
    made.push_back(std::move(rows));
  });
  return [&job, made = std::move(made), memory = std::move(memory)](Inlet& out) {
    for (const Batch& rows : made) job.emit(rows, out);
  };
}

}  // namespace

std::size_t run_extension(Job& job, const Node& node, const op::Extension& extension, const Outlet& out) {
  std::size_t morsels = 0;
  const Outlet after_earlier_inputs = [&](std::size_t morsel) { return out(morsels + morsel); };
  if (!extension.node->needs_all_rows()) {
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
      const auto make_step = [&] { return std::make_unique<ExtensionStep>(job, node, extension, input); };
      morsels += run_through(job, *node.inputs[input], make_step, after_earlier_inputs);
    }
    return morsels;
  }
  CheckedRun run(job, node, extension);
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    const auto prepare = [&](const Batch& chunk) {
      return ChunkWork{bytes_of(chunk), [&job, &run, input, chunk] { return in_turn(job, run, input, chunk); }};
    };
    const Producer rows = [&](const Outlet& chunks) { return job.run(*node.inputs[input], chunks); };
    morsels += run_in_turns(job, rows, prepare, after_earlier_inputs);
  }
  job.make_morsels(out, 1, [&](std::size_t, Inlet& inlet) { run.finish(sending(job, morsels, inlet)); }, morsels);
  return morsels + 1;
}

}  // namespace galley
