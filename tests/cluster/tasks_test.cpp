#include <gmock/gmock.h>

#include <set>

#include "cluster/block.h"
#include "cluster/messages.h"
#include "eval/llvm_compiler.h"
#include "eval/llvm_ir.h"
#include "plan/salts.h"
#include "support/ordered_plans.h"
#include "support/scratch_folder.h"
#include "support/script.h"

namespace galley::ordered {
namespace {

using Form = Distribution::Form;
using Blocks = std::vector<std::pair<std::uint32_t, std::string>>;

Blocks blocks_of(const Rel& plan, const Route& route, const Settings& settings) {
  MemoryBudget budget(std::size_t{1} << 30);
  RecordingConsole console;
  const Cancellation cancellation;
  Job job(settings, budget, console, cancellation, nullptr);
  Blocks blocks;
  send_rows(job, *plan, route, 0,
            [&](std::uint32_t target, std::string block) { blocks.emplace_back(target, std::move(block)); });
  return blocks;
}

std::vector<SqlType> every_type() {
  std::vector<SqlType> types = key_types();
  types.emplace_back(Id::bigint);
  return types;
}

TEST(Tasks, BlocksAreTheSameBytesOnAnyNumberOfThreads) {
  Random random(1);
  const Rel plan = scan_table(every_type(), random_table(every_type(), 12'000, random, 500), random);
  for (const Route& route : {Route{}, Route{{Form::hashed, {plan->columns[5].id, plan->columns[7].id}}, 2}}) {
    const Blocks alone = blocks_of(plan, route, {.threads = 1, .batch_rows = 100});
    EXPECT_GT(alone.size(), route.targets);
    EXPECT_TRUE(blocks_of(plan, route, {.threads = 4, .batch_rows = 100}) == alone);
  }
}

TEST(Tasks, EveryKindOfCellComesThroughABlock) {
  Random random(2);
  const Table rows = random_table(every_type(), 3000, random, 501);
  expect_rows(scan_table(every_type(), rows, random), rows, 3);
}

TEST(Tasks, EqualKeysOfEveryTypeMeet) {
  Random random(3);
  for (const SqlType type : key_types()) {
    const Rel plan = scan_table({type, Id::bigint}, random_table({type, Id::bigint}, 400, random, 30), random);
    Table seen;
    std::set<std::uint32_t> targets;
    for (const auto& [target, block] : blocks_of(plan, {{Form::hashed, {plan->columns[0].id}}, 5}, ways_to_run()[0])) {
      const Batch keys = rows_of(block, std::array{0UZ}, {});
      for (std::size_t row = 0; row < keys.rows; ++row) {
        const Value key = keys.columns[0].borrow(row);
        for (const Row& other : seen)
          ASSERT_TRUE(compare_values(other[0], key) != 0 || compare_values(other[1], big(target)) == 0) << shown(key);
        seen.push_back({key, big(target)});
      }
      targets.insert(target);
    }
    EXPECT_EQ(seen.size(), 400);
    EXPECT_TRUE(type.is(Id::boolean) || targets.size() > 2);
  }
}

TEST(Tasks, EachPartitionGoesToTheTaskThatRunsForIt) {
  for (const auto& [tasks, partitions] : {std::pair(3UZ, 3), {3, 16}, {7, 8}, {5, 100}}) {
    Table rows;
    for (std::int32_t partition = 0; partition < partitions; ++partition) rows.push_back({Value(partition)});
    Random random(4);
    const Rel plan = scan_table({Id::integer}, rows, random);
    const Route route{Distribution::by_partition(plan->columns[0].id, partitions), tasks};
    for (const auto& [task, block] : blocks_of(plan, route, ways_to_run()[0])) {
      const Vector numbers = rows_of(block, std::array{0UZ}, {}).columns[0];
      EXPECT_EQ(numbers.cells<std::int32_t>()[0], first_partition_of(task, tasks, partitions));
      EXPECT_EQ(numbers.cells<std::int32_t>()[numbers.size() - 1] + 1, first_partition_of(task + 1, tasks, partitions));
    }
  }
}

/// Runs every stage that has readers twice, as after the loss of an executor.
class Repeating final : public Scheduler {
 public:
  explicit Repeating(const Settings& settings) : inner_(make_local_scheduler(3, settings, whole_registry(), never_)) {}

  std::size_t slots() override { return inner_->slots(); }
  void describe(const std::string& /*statement*/) override {}
  Id shuffle(Stage stage, std::size_t partitions, const Check& check) override {
    inner_->shuffle(stage, partitions, check);
    between(stage);
    ++repeats;
    return inner_->shuffle(stage, partitions, check);
  }
  Id broadcast(Stage stage, const Check& check) override { return shuffle(std::move(stage), 1, check); }
  Id share(std::vector<std::string> blocks) override { return inner_->share(std::move(blocks)); }
  Id store(Stage stage, const std::string& level, const Check& check) override {
    inner_->store(stage, level, check);
    return inner_->store(stage, level, check);
  }
  void run(Stage stage, const std::function<void(std::string)>& take, const Check& check) override {
    inner_->run(std::move(stage), take, check);
  }
  std::vector<std::string> take_notes() override { return inner_->take_notes(); }
  void release(Id id) noexcept override { inner_->release(id); }

  std::function<void(Stage&)> between = [](Stage&) {};
  int repeats = 0;

 private:
  Cancellation never_;
  std::unique_ptr<Scheduler> inner_;
};

class RepeatedTasks : public testing::Test {
 protected:
  RepeatedTasks() {
    std::string lines;
    for (int line = 0; line < 60'000; ++line) lines += formatted("{},user{}\n", line, line % 1000);
    script_ = formatted(R"(
      OPTIONS @loop_iteration_limit=1000;
      CREATE FUNCTION told(@n) AS BEGIN IF $n == '7' THEN RAISE INFO 'seven'; END; RETURN $n; END;
      CREATE t textColumnar(@delimiter=',') VALUE (n, name) FROM '{}' PARTITION 4;
      SELECT told(n) AS n, name, RANDOM 1000 AS chance FROM t INTO u;
      ALTER u KEY chance PARTITION 5;
      CALL keyedMath(@calc_results=[total], @source_attr_total=n, @calc_function_total=SUM) INPUT u OUTPUT v;
      LET $totals = SELECT total FROM v;
      LOOP $total IN $totals BEGIN RAISE INFO $total; END;)",
                        folder_.write("in.csv", lines));
  }

  std::vector<std::string> run_twice() {
    const std::unique_ptr<Cluster> driver = make_driver(scheduler_, {.least_bytes = 1});
    settings_.cluster = driver.get();
    restart_salts();
    return run_script(script_, settings_);
  }

  ScratchFolder folder_;
  std::string script_;
  Settings settings_ = Settings::for_this_machine();
  Repeating scheduler_{settings_};
};

TEST_F(RepeatedTasks, GiveTheRowsOfALocalRunAndSpeakOnce) {
  restart_salts();
  std::vector<std::string> local = run_script(script_);
  std::vector<std::string> repeated = run_twice();
  std::ranges::sort(local);
  std::ranges::sort(repeated);
  EXPECT_EQ(repeated, local);
  EXPECT_EQ(std::ranges::count(repeated, "seven"), 1);
  EXPECT_GT(scheduler_.repeats, 0);
}

TEST_F(RepeatedTasks, ShareTheNativeCodeOfABody) {
  script_ = formatted(R"(
    CREATE TRANSFORM doubled() FROM Columnar INTO Columnar VALUE (n) BEGIN
      FETCH INTO @r;
      IF $NOTFOUND THEN RETURN; END;
      LOOP $i IN RANGE[1, 2] BEGIN YIELD $i, COLUMNAR_MAKE(['n'], ARR_MAKE($i * ATTR($r, 'n'))); END;
    END;
    CREATE t textColumnar(@delimiter=',') VALUE (n, name) FROM '{}';
    ALTER t TRANSFORM doubled() INTO u;
    CREATE v AS SELECT count(DISTINCT n) AS n FROM u;
    LET $count = SELECT n FROM v;)",
                      folder_.path("in.csv"));
  std::vector<NativeCode> compiled;
  scheduler_.between = [&](const Scheduler::Stage& stage) {
    const Registry registry = whole_registry();
    for (std::size_t task = 0; task < stage.tasks.size(); ++task) {
      SharedObjects shared;
      const StageCode code = decoded_stage(stage.code, {.registry = &registry}, shared);
      for (const Node* node : nodes_of(*code.plan)) {
        if (const auto* step = node->as<op::Transform>()) compiled.push_back(compile_llvm_ir(llvm_ir_of(*step->body)));
      }
    }
  };
  run_twice();
  ASSERT_GT(compiled.size(), 1);
  EXPECT_THAT(compiled, testing::Each(compiled.front()));
}

TEST_F(RepeatedTasks, AreAnErrorIfTheyGiveOtherRows) {
  scheduler_.between = [](Scheduler::Stage& stage) {
    // The first task finds the rows of the second, as if its input had changed.
    auto first = decoded<Assignment>(stage.tasks.at(0).assignment);
    first.parts = decoded<Assignment>(stage.tasks.at(1).assignment).parts;
    stage.tasks[0].assignment = encoded(first);
  };
  EXPECT_THAT([&] { run_twice(); }, testing::ThrowsMessage<Error>(testing::HasSubstr("gave other rows")));
}

}  // namespace
}  // namespace galley::ordered
