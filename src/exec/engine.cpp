#include "exec/engine.h"

#include <algorithm>
#include <ranges>

#include "eval/body_function.h"
#include "eval/machine.h"
#include "exec/commit.h"
#include "exec/kept_rows.h"
#include "exec/lanes.h"
#include "exec/step.h"
#include "exec/write.h"
#include "optimizer/optimizer.h"
#include "plan/printer.h"

namespace galley {
namespace {

constexpr std::size_t uses_to_keep = 2;

}  // namespace

Engine::Engine(const Settings& settings, Console& console, const Cancellation& cancellation)
    : settings_(settings),
      console_(console),
      cancellation_(cancellation),
      budget_(settings.memory_limit, settings.always_spills) {}

Engine::~Engine() = default;

Rel Engine::prepare(const Rel& plan, bool results_may_change) {
  std::erase_if(data_sets_, [](const auto& entry) { return entry.second.named.expired(); });
  count_uses(plan);
  return finalize(plan, results_may_change);
}

// What lies under a kept data set is not used again by reading that.
void Engine::count_uses(const Rel& node) {
  if (node->as<op::Named>()) {
    DataSet& data_set = data_sets_[node.get()];
    data_set.named = node;
    if (++data_set.uses >= uses_to_keep) return;
  }
  for (const Rel& input : node->inputs) count_uses(input);
}

Rel Engine::resolve(const Rel& node) {
  if (node->as<op::Named>()) {
    if (data_sets_.at(node.get()).uses < uses_to_keep) return resolve(node->input());
    return make_node(op::Kept{node}, {}, node->columns);
  }
  std::vector<Rel> inputs;
  inputs.reserve(node->inputs.size());
  for (const Rel& input : node->inputs) inputs.push_back(resolve(input));
  return with_inputs(node, std::move(inputs));
}

Rel Engine::finalize(const Rel& plan, bool results_may_change) {
  const Rel resolved = resolve(plan);
  return settings_.optimize ? optimize(resolved, results_may_change) : resolved;
}

void Engine::find_kept(const Node& node, std::vector<Rel>& found) {
  if (const auto* kept = node.as<op::Kept>()) {
    data_sets_.at(kept->named.get()).wanted.merge(ids_of(node.columns));
    found.push_back(kept->named);
  }
  for (const Rel& input : node.inputs) find_kept(*input, found);
}

std::unique_ptr<Job> Engine::start(const Node& plan) {
  std::vector<Rel> kept;
  find_kept(plan, kept);
  for (const Rel& named : kept) keep(named);
  return std::make_unique<Job>(
      settings_, budget_, console_, cancellation_,
      [this](const op::Kept& node) -> const KeptRows& { return *data_sets_.at(node.named.get()).rows; });
}

// Only the columns that have been asked for are kept, so asking for more computes the rows again.
void Engine::keep(const Rel& named) {
  DataSet& data_set = data_sets_.at(named.get());
  if (data_set.rows && data_set.rows->columns().size() == data_set.wanted.size()) return;
  data_set.rows.reset();
  std::vector<Column> columns = named->columns;
  std::erase_if(columns, [&](const Column& column) { return !data_set.wanted.contains(column.id); });
  const Rel plan = finalize(select(named->input(), std::move(columns)), true);
  data_set.rows = std::make_unique<KeptRows>(*start(*plan), *plan);
}

std::vector<Batch> Engine::collect(const Rel& plan) {
  Reservation memory(budget_);
  const auto hold = [&](const Batch& chunk) {
    memory.grow(bytes_of(chunk), "a subquery");
    return detached(chunk);
  };
  return gather(*start(*plan), *plan, hold) | std::views::join | std::ranges::to<std::vector>();
}

void Engine::stream(const Rel& plan, const std::function<std::move_only_function<void()>(const Batch&)>& encode) {
  const std::unique_ptr<Job> job = start(*plan);
  Lanes lanes(*job);
  run_in_chunks(*job, *plan, [&](std::size_t morsel, const Batch& chunk, bool last) {
    std::vector<Lanes::Task> tasks;
    if (chunk.rows > 0) tasks.push_back({0, [deliver = encode(chunk)](std::size_t) mutable { deliver(); }});
    lanes.submit(morsel, std::move(tasks), last);
  });
}

std::string Engine::explain(const Rel& plan, ExplainOptions /*options*/) { return print_plan(*prepare(plan)); }

std::vector<Value> Engine::call(Body body, std::uint64_t seed) {
  Program program(std::make_shared<const Body>(std::move(body)), settings_.jit);
  const Machine::Surroundings surroundings{console_, [this] { cancellation_.check(); }, 1};
  Machine machine(program, surroundings, 0);
  machine.seed(Random(seed));
  std::vector<Value> row;
  machine.finish([&](const std::vector<Vector>& outputs, Rows /*sources*/) {
    for (const Vector& output : outputs) row.push_back(output.cells<Value>()[0]);
  });
  return row;
}

FunctionPtr Engine::function_of(Body body, Type result) {
  return galley::function_of(std::make_shared<const Body>(std::move(body)), result, settings_.jit,
                             {console_, [this] { cancellation_.check(); }, settings_.batch_rows});
}

void Engine::write(const std::vector<Output>& outputs) {
  std::vector<std::unique_ptr<StagedFolder>> folders;
  std::vector<Rel> kept;
  for (const Output& output : outputs) {
    folders.push_back(std::make_unique<StagedFolder>(output.sink->destination(), output.is_one_file));
    find_kept(*output.plan, kept);
  }
  for (const auto& [output, folder] : std::views::zip(outputs, folders)) {
    write_parts(*start(*output.plan), *output.plan, *output.sink, output.partitions, folder->staging());
  }

  cancellation_.check();
  std::erase_if(sources_, [](const auto& source) { return source.expired(); });
  for (const auto& source : sources_) {
    for (const auto& folder : folders) source.lock()->hold_files_in(folder->folder());
  }
  // A folder inside another goes first, since publishing the outer one takes along what is in it.
  std::ranges::stable_sort(folders, std::greater(), [](const auto& folder) { return folder->folder().size(); });
  for (const auto& folder : folders) folder->publish();
}

}  // namespace galley
