#include "eval/body_function.h"

#include <algorithm>

#include "base/error.h"
#include "spi/function_wire.h"

namespace galley {
namespace {

/// What the kernels of one function share.
struct Setup {
  Setup(std::shared_ptr<const Body> body, JitPolicy jit, Machine::Surroundings surroundings)
      : program(std::move(body), jit), surroundings(std::move(surroundings)) {}

  Program program;
  Machine::Surroundings surroundings;
};

class BodyKernel final : public Kernel {
 public:
  explicit BodyKernel(std::shared_ptr<Setup> setup) : setup_(std::move(setup)) {}

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& random) override {
    if (rows == 0) return Vector::repeating(body().outputs[0], {}, 0);
    if (!machine_) machine_.emplace(setup_->program, setup_->surroundings, 0);
    machine_->seed(Random(random.next()));
    std::vector<Vector> pieces;
    try {
      machine_->feed({.rows = rows, .columns = {arguments.begin(), arguments.end()}},
                     [&](std::vector<Vector> outputs, Rows /*sources*/) { pieces.push_back(std::move(outputs[0])); });
    } catch (Error& error) {
      error.on_row(machine_->current_row());
      machine_.reset();
      throw;
    }
    return concatenate(pieces);
  }

  Value apply(Operands arguments, Random& random) override {
    std::vector<Vector> row;
    for (const Kind kind : body().inputs) row.push_back(Vector::repeating(kind, arguments[row.size()], 1));
    return DeepCopier().copy(run(row, 1, random).borrow(0));
  }

 private:
  const Body& body() const { return *setup_->program.body(); }

  std::shared_ptr<Setup> setup_;
  std::optional<Machine> machine_;
};

}  // namespace

FunctionPtr function_of(const std::shared_ptr<const Body>& body, Type result, JitPolicy jit, std::size_t batch_rows,
                        Console& console, const Cancellation& cancellation) {
  const bool draws = std::ranges::any_of(body->code, [](const Instruction& instruction) {
    return instruction.function && instruction.function->effect == Effect::random;
  });
  Function function{.name = body->title, .effect = draws ? Effect::random : Effect::may_fail, .result = result};
  for (const Kind kind : body->inputs) function.parameters.push_back({kind, true});
  Machine::Surroundings surroundings{console, [&cancellation] { cancellation.check(); }, batch_rows};
  function.make_kernel = [setup = std::make_shared<Setup>(body, jit, std::move(surroundings))] {
    return std::make_unique<BodyKernel>(setup);
  };
  const auto made = std::make_shared<const Function>(std::move(function));
  return with_recipe(made, function_of, body, result, jit, batch_rows, console, cancellation);
}

}  // namespace galley
