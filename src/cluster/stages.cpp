#include "cluster/stages.h"

#include <algorithm>
#include <cmath>

#include "cluster/ranges.h"
#include "optimizer/optimizer.h"
#include "plan/body.h"
#include "plan/extension.h"

namespace galley {

/// One task, while it is put together.
struct Stages::Placed {
  const std::unordered_map<const Node*, std::uint32_t>& numbers;
  Assignment assignment;
  Scheduler::Task task;

  void read(const Node* kept, Scheduler::Id from, std::size_t partition) {
    assignment.readers.push_back(numbers.at(kept));
    task.inputs.push_back({from, static_cast<std::uint32_t>(partition)});
  }
};

struct Stages::Piece {
  /// In place of a number of tasks: each of any number has all the rows.
  static constexpr std::size_t everywhere = 0;

  Rel node;
  std::size_t tasks = 1;
  /// Adds what the n-th of its tasks is to do.
  std::function<void(std::size_t, Placed&)> assign = [](std::size_t, Placed&) {};
};

namespace {

using Form = Distribution::Form;
using Piece = Stages::Piece;

/// Spark's own bookkeeping grows with the product of senders and receivers.
constexpr std::size_t most_partitions = 20'000;
/// A sort of less than so many of the smallest tasks is not worth the two more stages of sharing it.
constexpr std::size_t least_ranges = 32;
/// A share is a few blocks, so that neither process need hold all that the driver reads.
constexpr std::size_t share_bytes = std::size_t{16} << 20;

std::size_t partitions_for(const Node& plan, const TaskSizes& sizes, std::size_t workers) {
  if (sizes.partitions > 0) return sizes.partitions;
  // An estimate of a filter can be far too low, and one of a join far too high.
  const auto sources = static_cast<double>(plan.source_bytes);
  double bytes = sources / 16;
  for (const Node* node : nodes_of(plan)) {
    if (const auto* exchange = node->as<op::Exchange>())
      bytes = std::max(bytes, std::min(exchange->bytes, 16 * sources));
  }
  const PartSizes parts{workers, 1, sizes.most_bytes};
  return std::clamp(parts.parts_for(static_cast<std::uint64_t>(bytes)), workers, std::max(workers, most_partitions));
}

/// A leaf for rows that come from elsewhere, in blocks with the columns `sent`.
Rel receiving(const std::vector<Column>& sent, std::vector<Column> columns, std::uint64_t source_bytes) {
  const Rel named = std::make_shared<const Node>(Node{op::Named{}, {}, sent, source_bytes});
  return make_node(op::Kept{named}, {}, std::move(columns));
}

ScanRequest request_of(const op::Scan& scan, const Job& job) {
  return {.fields = {std::from_range, scan.fields | std::views::transform(&op::Scan::Field::place)},
          .ranges = scan.ranges,
          .boxes = scan.boxes,
          .order = scan.order,
          .limit = scan.limit,
          .wants_origins = scan.wants_origins,
          .check = [&job] { job.check(); }};
}

const Node* under_projects(const Node& node) { return node.as<op::Project>() ? under_projects(*node.input()) : &node; }

std::string name_of(const Node& plan) {
  for (const Node* node : nodes_of(plan)) {
    if (const auto* scan = node->as<op::Scan>()) return "Scan " + scan->description;
  }
  return "Galley";
}

/// Each input has tasks of its own, in which the others are idle.
void take_turns(Piece& piece, std::vector<Piece> inputs) {
  piece.tasks = 0;
  for (const Piece& input : inputs) piece.tasks += input.tasks;
  piece.assign = [inputs = std::move(inputs)](std::size_t task, auto& placed) {
    for (std::size_t first = 0; const Piece& input : inputs) {
      task - first < input.tasks ? input.assign(task - first, placed)
                                 : placed.assignment.idle.push_back(placed.numbers.at(input.node.get()));
      first += input.tasks;
    }
  };
}

/// Each task has its share of every input.
void go_together(Piece& piece, std::vector<Piece> inputs) {
  piece.tasks = std::ranges::max(inputs | std::views::transform(&Piece::tasks));
  for (const Piece& input : inputs) {
    require(input.tasks == piece.tasks || input.tasks == Piece::everywhere, "the inputs of a step do not meet");
  }
  piece.assign = [inputs = std::move(inputs)](std::size_t task, auto& placed) {
    for (const Piece& input : inputs) input.assign(task, placed);
  };
}

}  // namespace

std::size_t StoredRows::replay(Job& /*job*/, const std::vector<Column>& /*wanted*/, const Outlet& /*out*/) const {
  throw Error(Code::internal, "internal error: the driver reads rows that are with the workers");
}

Stages::Stages(Job& job, const Node& plan, Scheduler& scheduler, StageRecords& records, TaskSizes sizes,
               std::size_t workers)
    : job_(job),
      plan_(plan),
      scheduler_(scheduler),
      records_(records),
      sizes_(sizes),
      workers_(workers),
      partitions_(partitions_for(plan, sizes, workers)),
      check_([&job] { job.check(); }) {}

Stages::~Stages() {
  for (const Scheduler::Id id : ids_) scheduler_.release(id);
}

Scheduler::Stage Stages::sending(bool keeps_origins) {
  return stage_of(cut_root(keeps_origins, true), Route{.keeps_origins = keeps_origins});
}

Scheduler::Stage Stages::writing(StageCode::Writing writing) {
  const Piece root = cut_root(false, writing.is_by_task);
  if (writing.is_by_task) writing.handle.partitions = static_cast<std::int32_t>(root.tasks);
  return stage_of(root, std::move(writing));
}

Piece Stages::cut_root(bool keeps_origins, bool may_be_spread) {
  if (!job_.settings().optimize) return cut_unplaced(plan_, Form::single, keeps_origins);
  if (may_be_spread) last_merge_ = under_projects(plan_);
  // Whoever takes the rows of all tasks in turn has gathered them.
  const auto* const exchange = plan_.as<op::Exchange>();
  if (!may_be_spread || !exchange || exchange->distribution.form != Form::single || !exchange->order.empty()) {
    return cut(plan_, keeps_origins);
  }
  return in_place_of(plan_, op::Project{}, cut(*plan_.input(), keeps_origins));
}

Piece Stages::cut(const Node& node, bool keeps_origins) {
  if (&node == spared_sort_) return in_place_of(node, op::Project{}, cut(*node.input(), keeps_origins));
  if (const auto* scan = node.as<op::Scan>()) return cut_scan(node, *scan);
  if (const auto* kept = node.as<op::Kept>()) return cut_kept(node, *kept);
  if (const auto* exchange = node.as<op::Exchange>()) return cut_exchange(node, *exchange, keeps_origins);
  const auto* const extension = node.as<op::Extension>();
  if (extension && !extension->node->recipe()) return run_here(node, false, keeps_origins);

  const auto* const join = node.as<op::Join>();
  keeps_origins = keeps_origins || needs_origins(node);
  std::vector<Piece> inputs;
  for (const Rel& input : node.inputs) {
    const bool runs_for_each_row = join && join->is_lateral && !inputs.empty();
    inputs.push_back(runs_for_each_row ? cut_unplaced(*input, Form::broadcast, keeps_origins)
                                       : cut(*input, keeps_origins));
  }
  return over(node, std::move(inputs));
}

Piece Stages::cut_unplaced(const Node& node, Form form, bool keeps_origins) {
  const auto* const extension = node.as<op::Extension>();
  if (node.as<op::Scan>() || node.as<op::Kept>() || (extension && !extension->node->recipe())) {
    const op::Exchange exchange{.distribution = {form}, .bytes = static_cast<double>(node.source_bytes)};
    return moved(cut(node, keeps_origins), exchange, node.columns, keeps_origins);
  }
  const auto* const join = node.as<op::Join>();
  std::vector<Piece> inputs;
  inputs.reserve(node.inputs.size());
  for (const Rel& input : node.inputs) {
    const bool runs_for_each_row = join && join->is_lateral && !inputs.empty();
    inputs.push_back(
        cut_unplaced(*input, runs_for_each_row ? Form::broadcast : form, keeps_origins || needs_origins(node)));
  }
  Piece piece = over(node, std::move(inputs));
  piece.tasks = form == Form::broadcast ? Piece::everywhere : 1;
  return piece;
}

Piece Stages::over(const Node& node, std::vector<Piece> inputs) {
  const auto copy = std::make_shared<Node>(node);
  copy->inputs.assign_range(inputs | std::views::transform(&Piece::node));
  originals_[copy.get()] = &node;
  Piece piece{copies_.emplace_back(copy)};
  if (inputs.empty()) return piece;
  const bool appends = inputs.size() > 1 && !node.as<op::Join>();
  const bool is_spread = std::ranges::any_of(inputs, [](const Piece& input) { return input.tasks > 1; });
  if (appends && is_spread) {
    take_turns(piece, std::move(inputs));
  } else {
    go_together(piece, std::move(inputs));
  }

  const auto* const transform = copy->as<op::Transform>();
  if (!transform || !transform->body->not_parallel || piece.tasks <= 1) return piece;
  piece.assign = [below = piece, partitions = transform->partitions](std::size_t task, Placed& placed) {
    placed.assignment.partitions.push_back({placed.numbers.at(below.node.get()),
                                            first_partition_of(task, below.tasks, partitions),
                                            first_partition_of(task + 1, below.tasks, partitions)});
    below.assign(task, placed);
  };
  return piece;
}

Piece Stages::cut_scan(const Node& node, const op::Scan& scan) {
  std::optional<DividedScan> divided =
      scan.source->divide(request_of(scan, job_), {workers_, sizes_.least_bytes, sizes_.most_bytes});
  if (!divided) return run_here(node, true, scan.wants_origins);
  lineage_->push_back(std::move(divided->held));
  Piece piece = over(node, {});
  piece.tasks = std::max(divided->parts.size(), 1UZ);
  piece.assign = [leaf = piece.node.get(), whole = std::make_shared<DividedScan>(*std::move(divided))](std::size_t task,
                                                                                                       Placed& placed) {
    if (whole->parts.empty()) return placed.assignment.idle.push_back(placed.numbers.at(leaf));
    placed.assignment.parts.push_back({placed.numbers.at(leaf), whole->parts[task], whole->splits});
    placed.task.hosts.append_range(whole->parts[task].hosts);
  };
  return piece;
}

Piece Stages::cut_kept(const Node& node, const op::Kept& kept) {
  const auto& stored = static_cast<const StoredRows&>(job_.rows_of(kept));
  lineage_->push_back(stored.lineage);
  Piece piece = reading(stored.id, stored.tasks, stored.columns(), node.columns, node.source_bytes);
  originals_[piece.node.get()] = &node;
  return piece;
}

Piece Stages::cut_exchange(const Node& node, const op::Exchange& exchange, bool keeps_origins) {
  // The receiver sorts rather than merges, so the senders need not.
  const Node* const below = under_projects(*node.input());
  const auto* const sort = below->as<op::Sort>();
  const bool spares_sort = !exchange.order.empty() && sort && !sort->limit && sort->order == exchange.order;
  if (spares_sort) spared_sort_ = below;
  Piece input = cut(*node.input(), keeps_origins);
  const bool is_large = exchange.bytes > static_cast<double>(least_ranges * sizes_.least_bytes);
  if (&node == last_merge_ && !exchange.order.empty() && is_large) {
    return in_place_of(node, op::Sort{exchange.order}, in_ranges(input, exchange.order, keeps_origins));
  }
  const bool is_sorted = exchange.order.empty() || (input.tasks == 1 && !spares_sort);
  const std::vector<Column> sent = input.node->columns;
  return in_place_of(node, is_sorted ? Operator(op::Project{}) : op::Sort{exchange.order},
                     moved(std::move(input), exchange, sent, keeps_origins));
}

Piece Stages::in_place_of(const Node& node, Operator op, Piece input) {
  input.node = copies_.emplace_back(make_node(std::move(op), {input.node}, node.columns));
  originals_[input.node.get()] = &node;
  return input;
}

Piece Stages::moved(Piece input, const op::Exchange& exchange, const std::vector<Column>& columns, bool keeps_origins) {
  const Form form = exchange.distribution.form;
  if (form == Form::single && input.tasks == 1) return input;
  const std::size_t targets = form == Form::hashed ? partitions_
                              : form == Form::partitioned
                                  ? std::min<std::size_t>(partitions_, exchange.distribution.partitions)
                                  : 1;
  Scheduler::Stage stage = stage_of(input, Route{exchange.distribution, targets, keeps_origins});
  const bool is_small = exchange.bytes <= static_cast<double>(sizes_.most_broadcast_bytes);
  const Scheduler::Id id =
      own(form == Form::broadcast && is_small ? scheduler_.broadcast(std::move(stage), check_)
                                              : scheduler_.shuffle(std::move(stage), targets, check_));
  Piece piece = reading(id, targets, columns, columns, input.node->source_bytes / targets);
  if (form == Form::broadcast) piece.tasks = Piece::everywhere;
  return piece;
}

Piece Stages::in_ranges(const Piece& input, const Order& order, bool keeps_origins) {
  const std::vector<Column>& columns = input.node->columns;
  const std::uint64_t bytes = input.node->source_bytes;
  const Scheduler::Id stored =
      own(scheduler_.store(stage_of(input, Route{.keeps_origins = keeps_origins}), "DISK_ONLY", check_));
  std::vector<Column> keys = columns;
  std::erase_if(keys, [&](const Column& column) { return !std::ranges::contains(order, column.id, &SortKey::column); });
  Piece sample = reading(stored, input.tasks, columns, std::move(keys), bytes);
  sample.node = sampled_for_bounds(sample.node, input.tasks, partitions_);

  Route route{.targets = partitions_, .keeps_origins = keeps_origins, .order = order};
  const Rel samples = fetched(sample, false);
  work_here([&](Job& job) { route.bounds = bounds_from(job, samples, order, partitions_); });
  Scheduler::Stage stage = stage_of(reading(stored, input.tasks, columns, columns, bytes), std::move(route));
  return reading(own(scheduler_.shuffle(std::move(stage), partitions_, check_)), partitions_, columns, columns,
                 bytes / partitions_);
}

Piece Stages::reading(Scheduler::Id id, std::size_t partitions, const std::vector<Column>& sent,
                      std::vector<Column> columns, std::uint64_t source_bytes) {
  const Rel leaf = copies_.emplace_back(receiving(sent, std::move(columns), source_bytes));
  return {leaf, partitions,
          [leaf, id, partitions](std::size_t task, Placed& placed) { placed.read(leaf.get(), id, task % partitions); }};
}

Rel Stages::fetched(const Piece& piece, bool keeps_origins) {
  const std::vector<Column>& columns = piece.node->columns;
  const Rel leaf = copies_.emplace_back(receiving(columns, columns, piece.node->source_bytes));
  const Host host{.console = &job_.console()};
  ReceivedRows& rows =
      fetched_.try_emplace(leaf->as<op::Kept>()->named.get(), columns, job_.budget(), host).first->second;
  scheduler_.run(stage_of(piece, Route{.keeps_origins = keeps_origins}), std::bind_front(&ReceivedRows::add, &rows),
                 check_);
  rows.finish();
  return leaf;
}

void Stages::work_here(const std::function<void(Job&)>& work) {
  Settings settings = job_.settings();
  settings.cluster = nullptr;
  Job job(settings, job_.budget(), job_.console(), job_.cancellation(),
          [&](const op::Kept& kept) -> const KeptRows& { return fetched_.at(kept.named.get()); });
  work(job);
}

Piece Stages::run_here(const Node& node, bool may_be_spread, bool keeps_origins) {
  const auto here = std::make_shared<Node>(node);
  for (Rel& input : here->inputs) {
    input = fetched(job_.settings().optimize ? cut(*input, true) : cut_unplaced(*input, Form::single, true), true);
  }

  // A task has whole morsels, since chance starts anew in each.
  std::vector<std::vector<Scheduler::Id>> tasks(1);
  std::vector<std::string> blocks;
  std::size_t bytes = 0;
  std::optional<std::uint64_t> last_morsel;
  const auto share = [&] {
    if (!blocks.empty()) tasks.back().push_back(own(scheduler_.share(std::exchange(blocks, {}))));
    bytes = 0;
  };
  const auto add = [&](std::uint32_t /*target*/, std::string block) {
    const BlockHeader header = header_of(block);
    const bool starts_morsel = std::exchange(last_morsel, header.pieces.back().morsel) != header.pieces.front().morsel;
    if (bytes >= share_bytes) share();
    if (may_be_spread && starts_morsel && !tasks.back().empty()) {
      share();
      tasks.emplace_back();
    }
    bytes += block.size();
    blocks.push_back(std::move(block));
  };
  work_here([&](Job& job) {
    if (job_.profile() && node.inputs.empty()) job.record_into(*job_.profile());
    send_rows(job, node.inputs.empty() ? node : *here, {.keeps_origins = keeps_origins}, 0, add);
  });
  share();
  const Rel leaf = copies_.emplace_back(receiving(node.columns, node.columns, node.source_bytes));
  return {leaf, tasks.size(), [leaf, tasks](std::size_t task, Placed& placed) {
            for (const Scheduler::Id id : tasks[task]) placed.read(leaf.get(), id, 0);
          }};
}

Scheduler::Stage Stages::stage_of(const Piece& piece, decltype(StageCode::output) output) {
  const StageCode code{.number = ++records_.last_number,
                       .plan = piece.node,
                       .output = std::move(output),
                       .settings = job_.settings(),
                       .profiles = job_.profile() != nullptr};
  const auto record = std::make_shared<StageRecord>();
  lineage_->push_back(record);
  records_.by_number[code.number] = record;

  Scheduler::Stage stage{name_of(*piece.node), encoded_stage(code, record->shared)};
  std::unordered_map<const Node*, std::uint32_t> numbers;
  for (const Node* node : nodes_of(*piece.node)) {
    numbers[node] = static_cast<std::uint32_t>(record->originals.size());
    record->originals.push_back(originals_[node]);
  }
  for (std::uint32_t task = 0; task < piece.tasks; ++task) {
    Placed placed{numbers, {task}};
    piece.assign(task, placed);
    placed.task.assignment = encoded(placed.assignment);
    stage.tasks.push_back(std::move(placed.task));
  }
  return stage;
}

}  // namespace galley
