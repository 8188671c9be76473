#include "cluster/task.h"

#include <xxhash.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/failure.h"
#include "base/process_memory.h"
#include "base/random.h"
#include "cluster/messages.h"
#include "cluster/received_rows.h"
#include "exec/write.h"
#include "spi/registry.h"

namespace galley {
namespace {

/// Keeps what a task says, for the driver to show once the task counts.
class TaskConsole final : public Console {
 public:
  void print(std::string_view line) override { add(Message::Sort::print, line); }
  void note(std::string_view line) override { add(Message::Sort::note, line); }
  void warn(std::string_view message) override { add(Message::Sort::warn, message); }
  Ledger* ledger() override { return &ledger_; }

  Tally tally_to_send() {
    Tally tally = ledger_.take_tally();
    for (auto& [site, values] : tally.non_numbers)
      std::erase_if(values.origins, [](const auto& origin) { return !origin.first.recipe.make; });
    return tally;
  }

  std::vector<Message> messages;

 private:
  static constexpr std::size_t most_bytes = std::size_t{16} << 20;

  void add(Message::Sort sort, std::string_view text) {
    const std::scoped_lock lock(mutex_);
    if (sort == Message::Sort::warn && !warned_.emplace(text).second) return;
    bytes_ += sizeof(Message) + text.size();
    if (bytes_ > most_bytes) {
      throw Error(Code::limit, "one task has printed more than {} MiB", most_bytes >> 20)
          .hint("on a cluster, write so many lines with COPY");
    }
    messages.push_back({sort, std::string(text)});
  }

  Ledger ledger_;
  std::mutex mutex_;
  std::set<std::string> warned_;
  std::size_t bytes_ = 0;
};

Settings settings_of_task(Settings settings, std::uint32_t task, const Grant& grant) {
  settings.threads = grant.threads;
  settings.memory_limit = grant.memory;
  // Unlike what a union adds for its members.
  settings.first_label = scrambled(std::uint64_t{task} << 32);
  return settings;
}

class Task {
 public:
  Task(const StageCode& stage, const Assignment& assignment, const Grant& grant, TaskLine& line, const Host& host)
      : stage_(stage),
        assignment_(assignment),
        grant_(grant),
        line_(line),
        host_(host),
        settings_(settings_of_task(stage.settings, assignment.task, grant)),
        budget_(grant.memory, settings_.always_spills),
        job_(settings_, budget_, *host.console, *host.cancellation, std::bind_front(&Task::received, this)),
        notes_{stage.number, assignment.task} {}

  TaskNotes run() {
    const Rel plan = own_plan(stage_.plan);
    Profile profile;
    if (stage_.profiles) job_.record_into(profile);
    std::visit([&](const auto& output) { run_into(plan, output); }, stage_.output);
    for (const auto& [number, node] : own_nodes_) {
      if (const std::optional<Profile::Entry> entry = profile.of(*node)) notes_.profile.emplace_back(number, *entry);
    }
    return std::move(notes_);
  }

 private:
  struct Input {
    std::uint32_t node = 0;
    std::unique_ptr<ReceivedRows> rows;
  };

  Rel own_plan(const Rel& shared) {
    const std::uint32_t number = next_number_++;
    if (std::ranges::contains(assignment_.idle, number)) {
      next_number_ = number + static_cast<std::uint32_t>(nodes_of(*shared).size());
      return make_node(op::Values{shared->columns, empty_batch(shared->columns)}, {}, shared->columns);
    }
    const auto node = std::make_shared<Node>(*shared);
    for (Rel& input : node->inputs) input = own_plan(input);
    if (auto* const scan = std::get_if<op::Scan>(&node->op)) {
      const auto& own = *std::ranges::find(assignment_.parts, number, &Assignment::Part::node);
      scan->source = source_of_part(scan->source->metadata(), own.part);
      scan->first_split = own.part.first_split;
      scan->all_splits = own.all_splits;
    }
    if (const auto own = std::ranges::find(assignment_.partitions, number, &Assignment::Partitions::node);
        own != assignment_.partitions.end()) {
      auto& transform = std::get<op::Transform>(node->op);
      transform.first_partition = own->first;
      transform.partitions = own->end;
    }
    if (const auto* const kept = node->as<op::Kept>()) inputs_[kept->named.get()].node = number;
    own_nodes_[number] = node.get();
    return node;
  }

  /// Blocks are fetched only when an operator asks for their rows.
  const KeptRows& received(const op::Kept& kept) {
    const std::scoped_lock lock(line_mutex_);
    Input& input = inputs_.at(kept.named.get());
    if (input.rows) return *input.rows;
    auto rows = std::make_unique<ReceivedRows>(kept.named->columns, budget_, host_, settings_.first_label);
    for (std::size_t at = 0; at < assignment_.readers.size(); ++at) {
      if (assignment_.readers[at] != input.node) continue;
      while (std::optional<std::string> block = line_.next_block(at)) {
        job_.check();
        rows->add(*std::move(block));
      }
    }
    rows->finish();
    return *(input.rows = std::move(rows));
  }

  void run_into(const Rel& plan, const Route& route) {
    send_rows(job_, *plan, route, assignment_.task, [&](std::uint32_t target, std::string block) {
      notes_.checksum = XXH3_64bits_withSeed(block.data(), block.size(), notes_.checksum + target);
      const std::scoped_lock lock(line_mutex_);
      line_.emit(target, std::move(block));
    });
  }

  void run_into(Rel plan, const StageCode::Writing& writing) {
    if (writing.is_by_task) {
      // No column of the driver's has this number.
      const Column part{0, "part", {Kind::int32, false}};
      std::vector<Column> columns = plan->columns;
      columns.back() = part;
      const op::Project numbering{{{part, constant(Value(static_cast<std::int32_t>(assignment_.task)))}}};
      plan = make_node(numbering, {plan}, std::move(columns));
    }
    const OutputAdapter* const adapter = host_.registry->outputs.find(writing.adapter);
    require(adapter != nullptr, "an executor lacks an output adapter");
    const std::unique_ptr<const Sink> sink = adapter->open(writing.handle);
    const WriteContext context{*host_.console, [this] { host_.cancellation->check(); }, grant_.memory};
    const std::unique_ptr<WriteAttempt> attempt = writing.begin(context, grant_.attempt);
    Receipt receipt{assignment_.task, write_parts_with_rows(job_, *plan, *sink, writing.handle.partitions, *attempt)};
    receipt.of_attempt = attempt->hand_over();
    line_.emit(0, encoded(receipt));
  }

  const StageCode& stage_;
  const Assignment& assignment_;
  const Grant& grant_;
  TaskLine& line_;
  const Host host_;
  const Settings settings_;
  MemoryBudget budget_;
  Job job_;
  TaskNotes notes_;

  std::uint32_t next_number_ = 0;
  std::map<std::uint32_t, const Node*> own_nodes_;
  std::mutex line_mutex_;
  /// By the `named` of their Kept.
  std::unordered_map<const Node*, Input> inputs_;
};

}  // namespace

TaskOutcome run_task(std::string_view code, std::string_view assignment, const Grant& grant, TaskLine& line,
                     const Registry& registry, const Cancellation& cancellation) {
  TaskConsole console;
  const Host host{&registry, &console, &cancellation};
  SharedObjects shared;
  try {
    const StageCode stage = decoded_stage(code, host, shared);
    const auto own = decoded<Assignment>(assignment, host);
    TaskNotes notes = Task(stage, own, grant, line, host).run();
    notes.messages = std::move(console.messages);
    notes.tally = console.tally_to_send();
    return {encoded(notes)};
  } catch (...) {
    const Error error = current_failure();
    // A fault travels in the text of an exception.
    constexpr std::size_t most_last_messages = 100;
    std::vector<Message>& messages = console.messages;
    messages.erase(messages.begin(), messages.end() - std::ssize(messages | std::views::take(most_last_messages)));
    Encoder out(shared);
    out.put(decoded<std::uint32_t>(code), messages, error);
    const bool is_passing = error.code() == Code::io || error.code() == Code::cancelled;
    return {.failure = {{error.report(), out.finish(), is_passing}}};
  }
}

}  // namespace galley
