#include "cluster/local_cluster.h"

#include <map>

#include "cluster/block_store.h"
#include "cluster/task.h"

namespace galley {
namespace {

class LocalScheduler final : public Scheduler {
 public:
  LocalScheduler(std::size_t workers, const Settings& settings, Registry registry, const Cancellation& cancellation)
      : workers_(workers),
        threads_(settings.threads),
        memory_(settings.memory_limit),
        registry_(std::move(registry)),
        cancellation_(cancellation),
        budget_(settings.memory_limit / 8) {}

  std::size_t slots() override { return workers_; }
  void describe(const std::string& /*statement*/) override {}

  Id shuffle(Stage stage, std::size_t /*partitions*/, const Check& /*check*/) override {
    return held(stage, [](std::uint32_t /*task*/, std::uint32_t partition) { return partition; });
  }

  Id broadcast(Stage stage, const Check& check) override { return shuffle(std::move(stage), 1, check); }

  Id store(Stage stage, const std::string& /*level*/, const Check& /*check*/) override {
    return held(stage, [](std::uint32_t task, std::uint32_t /*partition*/) { return task; });
  }

  Id share(std::vector<std::string> blocks) override {
    auto own = std::make_unique<Blocks>(budget_);
    for (std::string& block : blocks) own->add(0, std::move(block));
    return add(std::move(own));
  }

  void run(Stage stage, const std::function<void(std::string)>& take, const Check& /*check*/) override {
    run_tasks(stage,
              [&](std::uint32_t /*task*/, std::uint32_t /*partition*/, std::string block) { take(std::move(block)); });
  }

  std::vector<std::string> take_notes() override { return std::exchange(notes_, {}); }
  void release(Id id) noexcept override { blocks_.erase(id); }

 private:
  using Take = std::function<void(std::uint32_t task, std::uint32_t partition, std::string block)>;

  struct Blocks {
    explicit Blocks(MemoryBudget& budget) : store(budget) {}
    void add(std::uint32_t partition, std::string block) {
      partitions[partition].push_back(store.add(std::move(block)));
    }

    BlockStore store;
    std::map<std::uint32_t, std::vector<std::size_t>> partitions;
  };

  class Line final : public TaskLine {
   public:
    Line(LocalScheduler& scheduler, const Task& task, std::uint32_t number, const Take& take)
        : scheduler_(scheduler), task_(task), number_(number), take_(take), given_(task.inputs.size()) {}

    // The last comes first, as nothing may depend on their order.
    std::optional<std::string> next_block(std::size_t input) override {
      Blocks& blocks = *scheduler_.blocks_.at(task_.inputs[input].from);
      const std::vector<std::size_t>& own = blocks.partitions[task_.inputs[input].partition];
      if (given_[input] == own.size()) return std::nullopt;
      return *blocks.store.get(own[own.size() - ++given_[input]]);
    }

    void emit(std::uint32_t partition, std::string block) override { take_(number_, partition, std::move(block)); }

   private:
    LocalScheduler& scheduler_;
    const Task& task_;
    std::uint32_t number_;
    const Take& take_;
    std::vector<std::size_t> given_;
  };

  void run_tasks(const Stage& stage, const Take& take) {
    for (std::uint32_t number = 0; const Task& task : stage.tasks) {
      Line line(*this, task, number, take);
      const Grant grant{threads_, memory_, std::to_string(number++)};
      TaskOutcome outcome = run_task(stage.code, task.assignment, grant, line, registry_, cancellation_);
      if (outcome.failure) throw TaskFailed{std::move(outcome.failure->fault)};
      notes_.push_back(std::move(outcome.notes));
    }
  }

  Id held(const Stage& stage, std::uint32_t (*place)(std::uint32_t task, std::uint32_t partition)) {
    auto own = std::make_unique<Blocks>(budget_);
    run_tasks(stage, [&](std::uint32_t task, std::uint32_t partition, std::string block) {
      own->add(place(task, partition), std::move(block));
    });
    return add(std::move(own));
  }

  Id add(std::unique_ptr<Blocks> blocks) {
    blocks_[++last_id_] = std::move(blocks);
    return last_id_;
  }

  std::size_t workers_;
  std::size_t threads_;
  std::size_t memory_;
  Registry registry_;
  const Cancellation& cancellation_;
  MemoryBudget budget_;
  std::map<Id, std::unique_ptr<Blocks>> blocks_;
  Id last_id_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace

std::unique_ptr<Scheduler> make_local_scheduler(std::size_t workers, const Settings& settings, Registry registry,
                                                const Cancellation& cancellation) {
  return std::make_unique<LocalScheduler>(workers, settings, std::move(registry), cancellation);
}

LocalCluster::LocalCluster(std::size_t workers, const Settings& settings, Registry registry,
                           const Cancellation& cancellation)
    : scheduler_(make_local_scheduler(workers, settings, std::move(registry), cancellation)),
      driver_(make_driver(*scheduler_, {.least_bytes = 1})) {}

}  // namespace galley
