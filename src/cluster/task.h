#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/cancellation.h"

// The executor's side of a cluster.
namespace galley {

struct Registry;

/// A task's way to its inputs and its output. Any thread calls it, but one at a time.
class TaskLine {
 public:
  virtual ~TaskLine() = default;

  /// Nothing after the last. An input is read to its end before the next is begun, and some never are.
  virtual std::optional<std::string> next_block(std::size_t input) = 0;
  virtual void emit(std::uint32_t partition, std::string block) = 0;
};

/// What one attempt at a task may use.
struct Grant {
  std::size_t threads = 1;
  std::size_t memory = 0;
  /// Letters, digits and dashes, unlike those of any other attempt at a task of the stage.
  std::string attempt;
};

struct TaskOutcome {
  struct Failure {
    /// For people.
    std::string report;
    /// For the driver. It has no text of the script.
    std::string fault;
    /// Whether another attempt could succeed, which after a fault in the data or the script it cannot.
    bool is_passing = false;
  };

  /// For the driver, if there is no failure.
  std::string notes;
  std::optional<Failure> failure;
};

/// What it emits depends on nothing but the first two arguments and its inputs. It recurses as deeply as the plan
/// nests, and does not throw.
TaskOutcome run_task(std::string_view code, std::string_view assignment, const Grant& grant, TaskLine& line,
                     const Registry& registry, const Cancellation& cancellation);

}  // namespace galley
