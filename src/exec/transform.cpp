#include <algorithm>
#include <utility>

#include "data/value_text.h"
#include "eval/machine.h"
#include "exec/lanes.h"
#include "exec/operators.h"
#include "exec/step.h"

namespace galley {
namespace {

/// A low guess, which reads nothing. It is zero unless all the rows of a source come through.
std::uint64_t rows_sure_to_come(const Node& node) {
  constexpr std::uint64_t bytes_in_a_row = 200;
  if (const auto* scan = node.as<op::Scan>()) return scan->conditions.empty() ? node.source_bytes / bytes_in_a_row : 0;
  const bool keeps_rows = node.as<op::Project>() || node.as<op::Unpack>() || node.as<op::Cluster>();
  return keeps_rows ? rows_sure_to_come(*node.input()) : 0;
}

/// What all runs of one Transform node share.
struct Setup {
  Setup(Job& job, const Node& node, const op::Transform& transform)
      : job(job),
        transform(transform),
        input(*node.input()),
        program(transform.body, job.settings().jit),
        surroundings{job.console(), [&job] { job.check(); }, job.settings().batch_rows},
        memory(job.budget()) {
    for (const ColumnId id : transform.inputs) inputs.push_back(place_of(id, input.columns));
    const ColumnSet wanted = ids_of(node.columns);
    std::ranges::copy_if(input.columns, std::back_inserter(passed),
                         [&](const Column& column) { return wanted.contains(column.id); });
    passed_places = places_of(passed, input.columns);
    std::vector<Column> all = passed;
    all.append_range(transform.outputs);
    output = places_of(node.columns, all);
    // Each takes an instruction at least.
    program.expect(rows_sure_to_come(input));
  }

  Job& job;
  const op::Transform& transform;
  const Node& input;
  Program program;
  Machine::Surroundings surroundings;
  Reservation memory;
  std::vector<std::size_t> inputs;
  /// The columns of the input that are passed on.
  std::vector<Column> passed;
  std::vector<std::size_t> passed_places;
  std::vector<std::size_t> output;
};

/// The body over one partition or, if it has no state, over any rows.
class Run final : public Step {
 public:
  Run(Setup& setup, std::optional<std::int32_t> partition)
      : setup_(setup), partition_(partition), machine_(setup.program, setup.surroundings, partition.value_or(0)) {
    if (partition) start(static_cast<std::uint64_t>(*partition));
  }

  void start(std::uint64_t label) override {
    machine_.seed(Random(setup_.job.settings().seed + setup_.transform.salt, label));
  }

  void process(Batch batch, Inlet& out) override {
    try {
      machine_.feed(pick(batch, setup_.inputs), emitter(pick(batch, setup_.passed_places), out));
    } catch (Error& error) {
      if (const std::optional<std::size_t> row = machine_.current_row(); row && !is_emitting_)
        describe(error, batch, *row);
      throw;
    }
  }

  void finish(std::uint64_t label, Inlet& out) {
    Batch nothing = empty_batch(setup_.passed);
    nothing.label = label;
    machine_.finish(emitter(std::move(nothing), out));
    for (Batch& batch : held_) {
      batch.label = label;
      out.push(std::move(batch));
    }
  }

 private:
  Machine::Emit emitter(Batch passed, Inlet& out) {
    return [this, passed = std::move(passed), &out](std::vector<Vector> outputs, Rows sources) {
      Batch batch = std::ranges::contains(sources, no_row) ? take_or_null(passed, sources) : take(passed, sources);
      for (std::size_t i = 0; partition_ && i < setup_.passed.size(); ++i) {
        if (setup_.passed[i].id != setup_.transform.partition.id) continue;
        batch.columns[i] = Vector::repeating(Kind::int32, Value(*partition_), batch.rows);
      }
      batch.columns.append_range(std::move(outputs));
      batch = pick(batch, setup_.output);
      if (setup_.transform.body->not_streaming) {
        setup_.memory.grow(bytes_of(batch), "a transform that may change what it has yielded");
        held_.push_back(detached(batch));
        return;
      }
      is_emitting_ = true;
      out.push(std::move(batch));
      is_emitting_ = false;
    };
  }

  void describe(Error& error, const Batch& batch, std::size_t row) const {
    if (error.code() == Code::cancelled) return;
    error.in(batch.place_of(row));
    if (!setup_.transform.key) return;
    const Value key = batch.columns[place_of(*setup_.transform.key, setup_.input.columns)].borrow(row);
    error.note(formatted("the record's key is {}", shown(key)));
  }

  Setup& setup_;
  std::optional<std::int32_t> partition_;
  Machine machine_;
  /// An error that comes from a later step is about another row than the current one.
  bool is_emitting_ = false;
  std::vector<Batch> held_;
};

/// For an input whose morsels are its partitions, each of which one thread can then take from start to end.
class WholePartition final : public Inlet {
 public:
  WholePartition(Setup& setup, std::size_t partition, std::unique_ptr<Inlet> next)
      : partition_(partition), run_(setup, static_cast<std::int32_t>(partition)), next_(std::move(next)) {}

  void push(Batch batch) override { run_.process(std::move(batch), *next_); }

  void close() override {
    run_.finish(partition_, *next_);
    next_->close();
  }

 private:
  std::size_t partition_;
  Run run_;
  std::unique_ptr<Inlet> next_;
};

std::size_t run_whole_partitions(Setup& setup, const Outlet& out) {
  const Outlet whole = [&](std::size_t morsel) -> std::unique_ptr<Inlet> {
    if (std::cmp_less(morsel, setup.transform.first_partition)) return out(morsel);
    return std::make_unique<WholePartition>(setup, morsel, out(morsel));
  };
  const std::size_t with_rows = setup.job.run(setup.input, whole);
  const auto partitions = static_cast<std::size_t>(setup.transform.partitions);
  setup.job.make_morsels(whole, partitions - with_rows, [](std::size_t, Inlet&) {}, with_rows);
  return partitions;
}

/// The input is read in parallel, and each partition is a lane.
std::size_t run_in_lanes(Setup& setup, const Outlet& out) {
  Job& job = setup.job;
  std::vector<std::unique_ptr<Run>> runs(static_cast<std::size_t>(setup.transform.partitions));
  const auto run_of = [&](std::int32_t partition) -> Run& {
    if (!runs[partition]) runs[partition] = std::make_unique<Run>(setup, partition);
    return *runs[partition];
  };
  const std::size_t partition = place_of(setup.transform.partition.id, setup.input.columns);
  Lanes lanes(job);
  const auto hand_in = [&](std::size_t morsel, const Batch& chunk, bool last) {
    std::vector<Lanes::Task> tasks;
    for (PartitionRows& part : split_by_partition(chunk, chunk.columns[partition])) {
      tasks.push_back({part.partition, [&, part = std::move(part)](std::size_t ticket) mutable {
                         const std::unique_ptr<Inlet> inlet = out(ticket);
                         part.rows.label = ticket;
                         for (std::size_t done = 0; done < part.rows.rows; done += job.settings().batch_rows) {
                           const std::size_t count = std::min(job.settings().batch_rows, part.rows.rows - done);
                           run_of(part.partition).process(part.rows.slice(done, count), *inlet);
                         }
                         inlet->close();
                       }});
    }
    lanes.submit(morsel, std::move(tasks), last);
  };
  // The chunks become morsels, on which dealing depends.
  run_in_chunks(job, setup.input, hand_in, ChunkMeter::any_bytes);
  const auto finish = [&](std::size_t number, Inlet& inlet) {
    if (std::cmp_less(number, setup.transform.first_partition)) return;
    run_of(static_cast<std::int32_t>(number)).finish(lanes.tickets() + number, inlet);
    runs[number].reset();
  };
  job.make_morsels(out, runs.size(), finish, lanes.tickets());
  return lanes.tickets() + runs.size();
}

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Transform& transform, const Outlet& out) {
  Setup setup(job, node, transform);
  if (!transform.body->not_parallel) {
    return run_through(job, setup.input, [&] { return std::make_unique<Run>(setup, std::nullopt); }, out);
  }
  return morsels_are_partitions(setup.input, transform.partition.id) ? run_whole_partitions(setup, out)
                                                                     : run_in_lanes(setup, out);
}

}  // namespace galley
