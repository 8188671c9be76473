#include "exec/engine.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/ledger.h"
#include "base/progress.h"
#include "base/secrets.h"
#include "base/unicode.h"
#include "eval/body_function.h"
#include "eval/machine.h"
#include "exec/abrupt_end.h"
#include "exec/cluster.h"
#include "exec/commit.h"
#include "exec/explain.h"
#include "exec/kept_rows.h"
#include "exec/lanes.h"
#include "exec/plan_picture.h"
#include "exec/step.h"
#include "exec/write.h"
#include "functions/partitions.h"
#include "optimizer/optimizer.h"

namespace galley {
namespace {

Distribution placement_of(const Output& output) {
  // The driver takes the rows of a table from wherever they are.
  if (output.writes_table || output.has_free_parts) return {};
  return Distribution::by_partition(output.plan->columns.back().id, output.handle.partitions);
}

Ledger::Output entry_for(const Output& output, std::uint64_t rows) {
  const std::string folder = output.writes_table ? "" : output.sink->destination().folder;
  return {output.adapter, folder.empty() ? output.handle.path : folder, output.handle.data_set, rows};
}

std::uint64_t scanned_bytes(const Node& node) {
  const auto* scan = node.as<op::Scan>();
  std::uint64_t bytes = scan ? scan->source->metadata().bytes : 0;
  for (const Rel& input : node.inputs) bytes += scanned_bytes(*input);
  return bytes;
}

bool renumbers_partitions(const ExprPtr& expr) {
  return expr->arguments.size() == 1 &&
         (expr->function->name == kernels::name_of_renumbering || renumbers_partitions(expr->arguments[0]));
}

}  // namespace

Engine::Engine(const Settings& settings, Console& console, const Cancellation& cancellation)
    : settings_(settings),
      console_(console),
      cancellation_(cancellation),
      budget_(settings.memory_limit, settings.always_spills) {}

Engine::~Engine() = default;

Rel Engine::prepare(const Rel& plan, bool results_may_change) {
  forget_expired();
  count_uses(plan);
  return finalize(plan, {.results_may_change = results_may_change}).plan;
}

void Engine::prepare(Output& output) {
  forget_expired();
  count_uses(output.plan);
  output.plan = finalize(output.plan, {.placement = placement_of(output)}).plan;
}

Engine::Explained Engine::explain(const Rel& plan, ExplainOptions options, bool results_may_change) {
  return explain_with(plan, options, {.results_may_change = results_may_change}, nullptr);
}

std::string Engine::explain(const Output& output, ExplainOptions options) {
  return explain_with(output.plan, options, {.placement = placement_of(output)}, &output).text;
}

Engine::Explained Engine::explain_with(const Rel& plan, ExplainOptions options, OptimizerOptions planning,
                                       const Output* output) {
  forget_expired();
  count_uses(plan);
  planning.prints_memo = options.memo;
  const Optimized optimized = finalize(plan, std::move(planning));
  profile_ = options.analyze ? std::make_shared<Profile>() : nullptr;
  if (options.analyze) run_in_chunks(*start(*optimized.plan), *optimized.plan, [](std::size_t, const Batch&, bool) {});
  close_account(console_);
  std::string text = explained(optimized, profile_.get());
  explain_kept(*optimized.plan, text);
  if (options.pictures) {
    const std::size_t columns = output ? output->handle.columns.size() : plan->columns.size();
    PlanPicture& picture = options.pictures->emplace_back(
        picture_of(optimized, columns, profile_.get(), std::bind_front(&Engine::plan_of, this)));
    picture.title = statement_title() + (output ? formatted(" ({})", output->handle.data_set) : "");
  }
  profile_.reset();
  return {optimized.plan, std::move(text)};
}

void Engine::explain_kept(const Node& plan, std::string& text) {
  std::vector<Rel> kept;
  find_kept(plan, kept);
  for (const Rel& named : kept) {
    if (std::exchange(data_sets_.at(named.get()).is_explained, true)) continue;
    const Optimized& own = plan_of(named);
    text += formatted("\nData set {}\n{}", named->as<op::Named>()->name, explained(own, profile_.get()));
    explain_kept(*own.plan, text);
  }
}

void Engine::persist(const Rel& named) {
  count_uses(named);
  DataSet& data_set = data_sets_.at(named.get());
  data_set.is_kept = true;
  data_set.wanted = ids_of(named->columns);
}

bool Engine::is_kept(const Rel& named) const {
  const auto found = data_sets_.find(named.get());
  return found != data_sets_.end() && found->second.is_kept && !found->second.named.expired();
}

void Engine::begin_statement(const Span& statement) {
  statement_ = statement;
  if (settings_.cluster) settings_.cluster->describe(statement_title());
}

std::string Engine::statement_title() const {
  constexpr std::size_t most_bytes = 200;
  const std::string text = without_secrets(statement_.text());
  const std::string start = from_utf8_lossy(std::string_view(text).substr(0, most_bytes));
  return formatted("{}: {}{}", statement_.place(), start, text.size() > most_bytes ? "..." : "");
}

void Engine::keep_on_cluster(std::size_t from_use, std::string level) {
  // What could differ the next time is kept even so.
  uses_to_keep_ = level == "NONE" ? std::numeric_limits<std::size_t>::max() : from_use;
  if (level != "NONE") storage_level_ = std::move(level);
}

void Engine::forget_expired() {
  // Less often in a script of thousands, so that a plan's share of the search stays the same.
  constexpr std::size_t searched_for_plan = 256;
  if (++plans_since_forgetting_ * searched_for_plan < data_sets_.size()) return;
  plans_since_forgetting_ = 0;
  std::erase_if(data_sets_, [](const auto& entry) { return entry.second.named.expired(); });
}

// What lies under a kept data set is not used again by reading that.
Steadiness Engine::count_uses(const Rel& node) {
  DataSet* const data_set = node->as<op::Named>() ? &data_sets_[node.get()] : nullptr;
  if (data_set) {
    data_set->named = node;
    const bool is_known = data_set->is_kept || data_set->uses > 0;
    data_set->is_kept |= ++data_set->uses >= uses_to_keep_;
    if (is_known && data_set->is_kept) return data_set->steadiness;
  }
  if (const auto* filter = node->as<op::Filter>(); filter && renumbers_partitions(filter->condition)) pin_dealing(node);
  Steadiness steadiness = Steadiness::same_order;
  for (const Rel& input : node->inputs) steadiness = std::max(steadiness, count_uses(input));
  steadiness = steadiness_of(node->op, steadiness, settings_.cluster != nullptr);
  if (!data_set) return steadiness;
  // To compute it a second time, by another plan, could give other records. So it is kept at once, and whole.
  if (steadiness == Steadiness::other_rows) {
    data_set->is_kept = true;
    data_set->is_settled = true;
    data_set->wanted = ids_of(node->columns);
    steadiness = Steadiness::same_order;
  }
  return data_set->steadiness = steadiness;
}

// What a source leaves out for its ranges shifts how the rest is dealt. No script can rely on the dealing, until it
// takes some partitions now and the others later. From then on the scans under that choice get no ranges, and what was
// kept of them is computed again. Returns whether there are any that deal.
bool Engine::pin_dealing(const Rel& node) {
  if (const auto* scan = node->as<op::Scan>()) {
    const SourceMetadata& metadata = scan->source->metadata();
    if (scan->partitions <= 1 || metadata.own_partitions) return false;
    if (pinned_dealings_.insert(scan->partition.id).second && !metadata.has_definite_order) {
      const Rel once = extend(make_node(node->op, {}, node->columns), op::Named{scan->description});
      data_sets_[node.get()] = {.named = node, .stand_in = once};
      data_sets_[once.get()] = {.named = once, .is_kept = true, .wanted = ids_of(once->columns)};
    }
    return true;
  }
  DataSet* const data_set = node->as<op::Named>() ? &data_sets_[node.get()] : nullptr;
  if (data_set && (data_set->is_settled || data_set->is_dealt)) return data_set->is_dealt.value_or(false);
  bool is_dealt = false;
  for (const Rel& input : node->inputs) is_dealt |= pin_dealing(input);
  if (!data_set) return is_dealt;
  data_set->named = node;
  data_set->is_dealt = is_dealt;
  if (is_dealt) {
    data_set->plan.reset();
    data_set->rows.reset();
  }
  return is_dealt;
}

Rel Engine::resolve(const Rel& node) {
  if (const auto pinned = data_sets_.find(node.get()); pinned != data_sets_.end() && pinned->second.stand_in) {
    return resolve(pinned->second.stand_in);
  }
  if (node->as<op::Named>()) {
    DataSet& data_set = data_sets_.at(node.get());
    if (data_set.is_kept) return make_node(op::Kept{node}, {}, node->columns);
    data_set.is_explained = true;
    return resolve(node->input());
  }
  std::vector<Rel> inputs;
  inputs.reserve(node->inputs.size());
  for (const Rel& input : node->inputs) inputs.push_back(resolve(input));
  return with_inputs(node, std::move(inputs));
}

Optimized Engine::finalize(const Rel& plan, OptimizerOptions options) {
  const Rel resolved = resolve(plan);
  if (!settings_.optimize) return {resolved};
  options.workers = settings_.cluster ? settings_.cluster->workers() : 1;
  options.shaken_costs = settings_.shaken_costs;
  options.pushes_down = settings_.pushes_down;
  options.pinned_dealings = pinned_dealings_;
  options.rows_expected_before = [this](const Node& named) -> std::optional<double> {
    const auto found = data_sets_.find(&named);
    if (found == data_sets_.end() || !found->second.plan || found->second.named.expired()) return std::nullopt;
    const Optimized& own = *found->second.plan;
    const auto forecast = own.forecasts.find(own.plan.get());
    return forecast == own.forecasts.end() ? std::nullopt : std::optional(forecast->second.rows);
  };
  return optimize(resolved, options, settings_.knowledge ? *settings_.knowledge : Knowledge::standard());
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
  close_account(console_);
  auto job = std::make_unique<Job>(
      settings_, budget_, console_, cancellation_,
      [this](const op::Kept& node) -> const KeptRows& { return *data_sets_.at(node.named.get()).rows; });
  if (profile_) job->record_into(*profile_);
  if (Progress* const progress = console_.progress()) progress->begin_plan(scanned_bytes(plan));
  return job;
}

const Optimized& Engine::plan_of(const Rel& named) {
  DataSet& data_set = data_sets_.at(named.get());
  if (!data_set.plan || data_set.plan->plan->columns.size() != data_set.wanted.size()) {
    std::vector<Column> columns = named->columns;
    std::erase_if(columns, [&](const Column& column) { return !data_set.wanted.contains(column.id); });
    data_set.plan = std::make_shared<const Optimized>(
        finalize(select(named->input(), std::move(columns)),
                 {.results_may_change = true, .wants_origins = true, .placement = {}}));
  }
  return *data_set.plan;
}

// Only the columns that have been asked for are kept, so asking for more computes the rows again.
void Engine::keep(const Rel& named) {
  DataSet& data_set = data_sets_.at(named.get());
  if (data_set.rows && data_set.rows->columns().size() == data_set.wanted.size()) return;
  data_set.rows.reset();
  const Rel plan = plan_of(named).plan;
  const std::unique_ptr<Job> job = start(*plan);
  data_set.rows = settings_.cluster ? settings_.cluster->keep(*job, *plan, storage_level_) : keep_here(*job, *plan);
}

std::vector<Batch> Engine::collect(const Rel& plan) {
  Reservation memory(budget_);
  const auto hold = [&](const Batch& chunk) {
    memory.grow(bytes_of(chunk), "a subquery");
    return detached(chunk);
  };
  auto batches = gather(*start(*plan), *plan, hold) | std::views::join | std::ranges::to<std::vector>();
  close_account(console_);
  return batches;
}

void Engine::stream(const Rel& plan, const std::function<std::move_only_function<void()>(const Batch&)>& encode) {
  const std::unique_ptr<Job> job = start(*plan);
  Lanes lanes(*job);
  run_in_chunks(*job, *plan, [&](std::size_t morsel, const Batch& chunk, bool last) {
    std::vector<Lanes::Task> tasks;
    if (Ledger* const ledger = console_.ledger()) ledger->add_printed(chunk.rows);
    if (chunk.rows > 0) tasks.push_back({0, [deliver = encode(chunk)](std::size_t) mutable { deliver(); }});
    lanes.submit(morsel, std::move(tasks), last);
  });
}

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
  return galley::function_of(std::make_shared<const Body>(std::move(body)), result, settings_.jit, settings_.batch_rows,
                             console_, cancellation_);
}

void Engine::write(const std::vector<Output>& outputs) {
  struct Open {
    std::shared_ptr<Transaction> transaction;
    /// Empty if it writes no files.
    std::string folder;
  };
  close_account(console_);
  EndPutOff end;
  std::vector<Open> open;
  std::vector<const StagedFolder*> staged_folders;
  std::vector<Rel> kept;
  WriteContext context{console_, [this] { cancellation_.check(); }, settings_.memory_limit};
  for (const Output& output : outputs) {
    context.earlier = output.sink->begin(context);
    if (context.earlier) {
      open.push_back({context.earlier, output.sink->destination().folder});
    } else {
      const auto staged = std::make_shared<StagedFolder>(output.sink->destination());
      open.push_back({staged, staged->folder()});
      staged_folders.push_back(staged.get());
    }
    find_kept(*output.plan, kept);
  }
  std::multimap<const Transaction*, Ledger::Output> entries;
  const auto write_all = [&] {
    for (const auto& [output, own] : std::views::zip(outputs, open)) {
      const std::unique_ptr<Job> job = start(*output.plan);
      settings_.cluster ? settings_.cluster->write(*job, output, *own.transaction)
                        : write_parts(*job, *output.plan, *output.sink, output.handle.partitions, *own.transaction);
      entries.emplace(own.transaction.get(), entry_for(output, close_account(console_)));
    }
    open.erase(std::ranges::unique(open, {}, &Open::transaction).begin(), open.end());
    for (const Open& own : open) own.transaction->prepare();
  };
  // Only its own thread can take back what has been sent to a server.
  staged_folders.size() < open.size()
      ? write_all()
      : end.allow_during(write_all, [&] { std::ranges::for_each(staged_folders, &StagedFolder::clear_away); });

  close_account(console_);
  cancellation_.check();
  for (const Open& own : open) {
    if (!own.folder.empty()) sources_.hold_files_in(own.folder);
  }
  // A folder inside another goes first, since publishing the outer one takes along what is in it.
  std::ranges::stable_sort(open, std::greater(), [](const Open& own) { return own.folder.size(); });
  std::string published;
  for (const Open& own : open) {
    try {
      own.transaction->commit();
    } catch (Error& error) {
      if (!published.empty()) error.note("these are published: " + published);
      throw;
    }
    for (auto [entry, last] = entries.equal_range(own.transaction.get()); console_.ledger() && entry != last; ++entry)
      console_.ledger()->add_output(entry->second);
    // An object store says that itself.
    if (std::ranges::contains(staged_folders, own.transaction.get()))
      published += (published.empty() ? "" : ", ") + own.folder;
  }
}

}  // namespace galley
