#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace galley {

/// Starts tasks, moves their blocks and runs them again if they are lost: Spark, or this process playing it. It treats
/// all it is given as bytes, and a task is a call of `run_task` (task.h).
///
/// A call that runs stages waits for them, and meanwhile calls `check`, which throws if the run is to stop. If a task
/// has failed for good it throws `TaskFailed`, and for any other failure an `Error`. Either way no task is left running
/// that it could stop.
class Scheduler {
 public:
  /// Names blocks in numbered partitions, which tasks can read.
  using Id = std::uint32_t;
  using Check = std::function<void()>;

  struct Input {
    Id from = 0;
    std::uint32_t partition = 0;
  };

  struct Task {
    std::string assignment;
    /// Several tasks may read the same one. The blocks of each can come in any order.
    std::vector<Input> inputs;
    /// Where it had better run.
    std::vector<std::string> hosts;
  };

  struct Stage {
    /// For people.
    std::string name;
    std::string code;
    /// At least one.
    std::vector<Task> tasks;
  };

  struct TaskFailed {
    /// That of the task's `Failure`.
    std::string fault;
  };

  virtual ~Scheduler() = default;

  /// How many tasks can run at once.
  virtual std::size_t slots() = 0;
  virtual void describe(const std::string& statement) = 0;

  // These two need do nothing before a stage runs that reads from them.

  /// Each block goes to the partition that its task has named.
  virtual Id shuffle(Stage stage, std::size_t partitions, const Check& check) = 0;
  /// Every machine gets all the blocks, as partition 0.
  virtual Id broadcast(Stage stage, const Check& check) = 0;

  /// The same for blocks of the driver's own.
  virtual Id share(std::vector<std::string> blocks) = 0;
  /// Runs the stage, and keeps the blocks of each task as the partition of its number.
  virtual Id store(Stage stage, const std::string& level, const Check& check) = 0;
  /// Runs the stage, and gives the blocks of one attempt at each task, in any order and however many there are.
  virtual void run(Stage stage, const std::function<void(std::string block)>& take, const Check& check) = 0;

  /// The notes of the attempts that have succeeded since the last call, even if their stage has failed.
  virtual std::vector<std::string> take_notes() = 0;
  /// No new stage will read it. Those that do already must still be able to run again.
  virtual void release(Id id) noexcept = 0;
};

}  // namespace galley
