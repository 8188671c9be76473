#include "spark/executor.h"

#include <cstdlib>
#include <ranges>

#include "cluster/task.h"
#include "plugins/loader.h"
#include "session/builtins.h"

namespace galley::spark {
namespace {

/// Small blocks cross to Java together, as each crossing wakes a thread.
class JavaLine final : public TaskLine {
 public:
  explicit JavaLine(Call& call) : call_(call) {}

  std::optional<std::string> next_block(std::size_t input) override {
    if (received_.empty() && ended_input_ != input) {
      Incoming reply = call_.ask(Outgoing("read", input));
      if (reply.verb() == "last") ended_input_ = input;
      received_ = reply.rest();
    }
    if (received_.empty()) return std::nullopt;
    std::string block = std::move(received_.back());
    received_.pop_back();
    return block;
  }

  void emit(std::uint32_t partition, std::string block) override {
    emitted_bytes_ += block.size();
    emitted_.add(partition, std::move(block));
    if (emitted_bytes_ < bytes_at_once) return;
    emitted_bytes_ = 0;
    call_.ask(std::exchange(emitted_, Outgoing("emit")));
  }

  /// Adds what `emit` has held back.
  void add_rest_to(Outgoing& message) {
    message.parts.append_range(emitted_.parts | std::views::drop(1) | std::views::as_rvalue);
  }

 private:
  static constexpr std::size_t bytes_at_once = std::size_t{1} << 20;

  Call& call_;
  std::vector<std::string> received_;
  std::optional<std::size_t> ended_input_;
  Outgoing emitted_{"emit"};
  std::size_t emitted_bytes_ = 0;
};

}  // namespace

Outgoing prepare_executor(Incoming& request, bool is_driver) {
  if (request.bytes() != build_of_engine()) {
    return Outgoing(
        "an executor has another build of Galley than the driver\n"
        "hint: make the bundle again, with the Galley that starts the job");
  }
  setenv("TMPDIR", std::string(request.bytes()).c_str(), 1);
  try {
    if (!is_driver) load_plugins(request.rest());
    return Outgoing();
  } catch (const std::exception& error) {
    return Outgoing(formatted("an executor refuses a plug-in: {}", error.what()));
  }
}

Outgoing serve_task(Call& call, Incoming& request) {
  static const Registry registry = whole_registry();
  const std::string code(request.bytes());
  const std::string assignment(request.bytes());
  const auto threads = static_cast<std::size_t>(request.number());
  // The rest is for the pages that the allocator keeps for a while after they are freed.
  const std::size_t memory = std::max(static_cast<std::size_t>(request.number()) / 4 * 3, 1UZ);
  const Grant grant{threads, memory, std::string(request.bytes())};

  JavaLine line(call);
  TaskOutcome outcome = run_task(code, assignment, grant, line, registry, call.cancellation());
  if (const auto& failure = outcome.failure)
    return Outgoing(failure->is_passing ? "passing" : "lasting", failure->report, failure->fault);
  Outgoing last("succeeded", std::move(outcome.notes));
  line.add_rest_to(last);
  return last;
}

}  // namespace galley::spark
