#pragma once

#include <exception>
#include <functional>

#include "base/console.h"
#include "data/batch.h"
#include "eval/program.h"

namespace galley {

class NonNumbers;

/// One run of a body, such as a transform over one partition. Its state is on the heap, so it can wait at a FETCH for
/// the next batch, and go on from there on any thread and in either tier.
class Machine : private Frame {
 public:
  struct Surroundings {
    Console& console;
    /// Throws if the run must stop.
    std::function<void()> check;
    /// The most rows in a batch of output.
    std::size_t batch_rows;
  };

  /// Takes a vector for each of the body's outputs, and for each row the input row that was current, or `no_row`.
  using Emit = std::function<void(std::vector<Vector> outputs, Rows sources)>;

  Machine(Program& program, const Surroundings& surroundings, std::int32_t partition);
  Machine(const Machine&) = delete;

  void seed(Random random) { random_ = random; }

  /// Runs until all these rows have been fetched and one more is wanted. There is a column for each of the body's
  /// inputs.
  void feed(const Batch& input, const Emit& emit);

  /// Runs to the end, with no more input.
  void finish(const Emit& emit);

  /// The row of the last batch that was fetched last.
  std::optional<std::size_t> current_row() const { return row < 0 ? std::nullopt : std::optional<std::size_t>(row); }

 private:
  class NumberUse;

  std::unique_ptr<Kernel> kernel_for(const Instruction& instruction);
  void run(const Emit& emit);
  Status interpret();
  Status execute(std::uint32_t at);
  static Status execute_for_native_code(Frame* frame, std::uint32_t at);
  Status fetch(const Instruction& instruction);
  void yield(const Instruction& instruction);
  void flush();

  Program& program_;
  const Body& body_;
  const Surroundings& surroundings_;
  std::vector<Value> values_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
  /// Those of the kernels.
  std::vector<NonNumbers*> non_numbers_;
  Random random_;
  NativeCode native_ = nullptr;
  std::uint32_t at_ = 0;
  bool has_stopped_ = false;
  bool input_has_ended_ = false;
  /// Exceptions cannot pass through native code.
  std::exception_ptr failure_;

  const Batch* input_ = nullptr;
  std::vector<Frame::Column> input_columns_;
  /// Stands in for the validity of the inputs that have no NULLs.
  Vector all_valid_;

  const Emit* emit_ = nullptr;
  std::vector<UntypedVectorWriter> writers_;
  std::vector<Frame::Column> output_columns_;
  std::unique_ptr<std::uint32_t[]> sources_;
};

}  // namespace galley
