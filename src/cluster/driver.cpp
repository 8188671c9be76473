#include "cluster/driver.h"

#include <algorithm>

#include "cluster/received_rows.h"
#include "cluster/stages.h"
#include "exec/output.h"
#include "exec/write.h"

namespace galley {
namespace {

void show(const std::vector<Message>& messages, Console& console) {
  for (const auto& [sort, text] : messages) {
    if (sort == Message::Sort::print) console.print(text);
    if (sort == Message::Sort::note) console.note(text);
    if (sort == Message::Sort::warn) console.warn(text);
  }
}

class Driver final : public Cluster {
 public:
  Driver(Scheduler& scheduler, TaskSizes sizes) : scheduler_(scheduler), sizes_(sizes) {}

  std::size_t workers() override { return std::max(scheduler_.slots(), 2UZ); }
  void describe(const std::string& statement) override { scheduler_.describe(statement); }

  std::size_t run(Job& job, const Node& plan, const Outlet& out) override {
    ReceivedRows rows(plan.columns, job.budget(), {.console = &job.console()});
    with_stages(job, plan, [&](Stages& stages) {
      scheduler_.run(stages.sending(false), std::bind_front(&ReceivedRows::add, &rows), stages.check());
    });
    rows.finish();
    return rows.replay(job, plan.columns, out);
  }

  std::unique_ptr<KeptRows> keep(Job& job, const Node& plan, const std::string& level) override {
    std::unique_ptr<KeptRows> rows;
    with_stages(job, plan, [&](Stages& stages) {
      Scheduler::Stage stage = stages.sending(true);
      const std::size_t tasks = stage.tasks.size();
      const Scheduler::Id id = scheduler_.store(std::move(stage), level, stages.check());
      rows = std::make_unique<StoredRows>(plan.columns, scheduler_, id, tasks, stages.lineage());
    });
    return rows;
  }

  void write(Job& job, const Output& output, Transaction& transaction) override {
    const std::int32_t partitions = output.handle.partitions;
    Transaction::Delegation delegation = output.writes_table ? Transaction::Delegation() : transaction.delegate();
    if (!delegation) return write_parts(job, *output.plan, *output.sink, partitions, transaction);

    std::vector<Receipt> receipts;
    with_stages(job, *output.plan, [&](Stages& stages) {
      scheduler_.run(
          stages.writing({output.adapter, output.handle, output.has_free_parts, std::move(delegation)}),
          [&](const std::string& block) { receipts.push_back(decoded<Receipt>(block)); }, stages.check());
    });
    std::ranges::sort(receipts, {}, &Receipt::task);
    std::vector<std::int32_t> written;
    for (const Receipt& receipt : receipts) {
      transaction.adopt(receipt.of_attempt);
      written.append_range(receipt.partitions);
    }
    require(std::ranges::adjacent_find(written, std::greater_equal()) == written.end(), "two tasks wrote one part");
    // Only here is it known whether the whole data set is empty.
    std::vector<std::int32_t> empty;
    if (!output.has_free_parts || written.empty())
      std::ranges::set_difference(std::views::iota(0, partitions), written, std::back_inserter(empty));
    write_the_rest(job, *output.sink, empty, written.empty(), transaction);
  }

 private:
  void with_stages(Job& job, const Node& plan, const std::function<void(Stages&)>& work) {
    std::erase_if(records_.by_number, [](const auto& entry) { return entry.second.expired(); });
    Stages stages(job, plan, scheduler_, records_, sizes_, workers());
    try {
      work(stages);
    } catch (const Scheduler::TaskFailed& failure) {
      take_notes(job);
      throw error_of(failure, job.console());
    }
    take_notes(job);
  }

  std::shared_ptr<StageRecord> record_of(std::uint32_t stage) const {
    const auto found = records_.by_number.find(stage);
    return found == records_.by_number.end() ? nullptr : found->second.lock();
  }

  Error error_of(const Scheduler::TaskFailed& failure, Console& console) const {
    const std::shared_ptr<StageRecord> record = record_of(decoded<std::uint32_t>(failure.fault));
    require(record != nullptr, "a task of an unknown stage has failed");
    Decoder in(failure.fault, {}, record->shared);
    in.get<std::uint32_t>();
    show(in.get<std::vector<Message>>(), console);
    Error error(Code::internal, "");
    in.fill(error);
    return error;
  }

  /// What a task says counts once, however often it has run.
  void take_notes(Job& job) {
    std::vector<TaskNotes> all;
    for (const std::string& bytes : scheduler_.take_notes())
      all.push_back(decoded<TaskNotes>(bytes, {.console = &job.console()}));
    std::ranges::sort(all, {}, [](const TaskNotes& notes) { return std::pair(notes.stage, notes.task); });
    for (const TaskNotes& notes : all) {
      const std::shared_ptr<StageRecord> record = record_of(notes.stage);
      if (!record) continue;
      const auto [first, is_first] = record->checksums.emplace(notes.task, notes.checksum);
      // Some readers may have the rows of one attempt, and some those of the other.
      if (first->second != notes.checksum) {
        throw Error(Code::io, "a task was run again after a loss, and gave other rows than the first time")
            .hint("has an input changed since the script began?");
      }
      if (!is_first) continue;
      show(notes.messages, job.console());
      if (Ledger* const ledger = job.console().ledger()) ledger->count(notes.tally);
      for (const auto& [node, entry] : notes.profile) {
        if (job.profile() && record->originals[node]) job.profile()->add(*record->originals[node], entry);
      }
    }
  }

  Scheduler& scheduler_;
  const TaskSizes sizes_;
  StageRecords records_;
};

}  // namespace

std::unique_ptr<Cluster> make_driver(Scheduler& scheduler, TaskSizes sizes) {
  return std::make_unique<Driver>(scheduler, sizes);
}

}  // namespace galley
