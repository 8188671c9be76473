#include "eval/machine.h"

#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "eval/non_numbers.h"
#include "functions/number_uses.h"

namespace galley {
namespace {

using Op = Instruction::Code;

/// A String that borrows its bytes goes on doing so, as registers are made to own theirs before a batch is let go.
Value moved_between_registers(const Value& value) { return value.is_borrowing() ? value.borrowed() : value; }

}  // namespace

/// Stands in for a kernel of functions/number_uses.h. Operands beyond its parameters are the tests that guard it.
class Machine::NumberUse final : public Kernel {
 public:
  NumberUse(const Machine& machine, const Instruction& instruction, Ledger& ledger)
      : count(ledger, instruction.span), machine_(machine), parameters_(instruction.function->parameters.size()) {}

  Vector run(std::span<const Vector> /*arguments*/, std::size_t /*rows*/, Random& /*random*/) override {
    throw Error(Code::internal, "internal error: an instruction is run on vectors");
  }

  Value apply(Operands operands, Random& /*random*/) override {
    if (const std::optional<Number> number = number_of(operands[0])) [[likely]]
      return Value(*number);
    for (std::size_t guard = parameters_; guard < operands.places.size(); ++guard) {
      if (operands[guard].is_null() || !operands[guard].as_bool()) return {};
    }
    const std::optional<std::size_t> current = machine_.current_row();
    count.add(operands[parameters_ - 1], current ? machine_.input_ : nullptr, current.value_or(0));
    return {};
  }

  NonNumbers count;

 private:
  const Machine& machine_;
  std::size_t parameters_;
};

Machine::Machine(Program& program, const Surroundings& surroundings, std::int32_t partition)
    : program_(program),
      body_(*program.body()),
      surroundings_(surroundings),
      input_columns_(body_.inputs.size()),
      output_columns_(body_.outputs.size()) {
  DeepCopier copier;
  values_.reserve(body_.registers.size());
  for (const auto& [kind, initial, is_constant] : body_.registers) {
    // Borrowing spares the threads from counting references to the same constant.
    values_.push_back(body_.mutates && body_.per_record && initial.is_object() ? copier.copy(initial)
                                                                               : initial.borrowed());
  }
  values_[body_.partition] = Value(partition);
  kernels_.reserve(body_.code.size());
  for (const Instruction& instruction : body_.code) kernels_.push_back(kernel_for(instruction));
  registers = values_.data();
  inputs = input_columns_.data();
  outputs = output_columns_.data();
  step = execute_for_native_code;
}

std::unique_ptr<Kernel> Machine::kernel_for(const Instruction& instruction) {
  if (!instruction.function) return nullptr;
  Ledger* const ledger = surroundings_.console.ledger();
  if (!ledger || !kernels::is_number_use(*instruction.function)) return instruction.function->make_kernel();
  auto use = std::make_unique<NumberUse>(*this, instruction, *ledger);
  non_numbers_.push_back(&use->count);
  return use;
}

void Machine::feed(const Batch& input, const Emit& emit) {
  if (has_stopped_) return;
  if (all_valid_.size() < input.rows) all_valid_ = Vector::repeating(Kind::boolean, Value(true), input.rows);
  for (const auto& [column, vector] : std::views::zip(input_columns_, input.columns)) {
    column = {const_cast<void*>(vector.cells<void>()),
              const_cast<bool*>(vector.validity() ? vector.validity() : all_valid_.cells<bool>())};
  }
  input_ = &input;
  row = -1;
  rows = static_cast<std::int64_t>(input.rows);
  run(emit);
  for (Register reg = 0; reg < values_.size(); ++reg) {
    if (values_[reg].is_borrowing() && !body_.registers[reg].is_constant) values_[reg] = Value(values_[reg]);
  }
  input_ = nullptr;
}

void Machine::finish(const Emit& emit) {
  input_has_ended_ = true;
  row = -1;
  rows = 0;
  if (!has_stopped_) run(emit);
}

void Machine::run(const Emit& emit) {
  emit_ = &emit;
  if (!native_) native_ = program_.after(0);
  Status status = native_ ? Status::running : interpret();
  if (status == Status::running) status = native_(this, at_);
  if (status == Status::failed) std::rethrow_exception(failure_);
  has_stopped_ = status == Status::stopped;
  for (NonNumbers* count : non_numbers_) count->enter();
  flush();
}

[[gnu::always_inline]] inline Status Machine::execute(std::uint32_t at) {
  const Instruction& instruction = body_.code[at];
  const auto message = [&] { return well_formed(values_[instruction.operands[0]].as_string()); };
  try {
    switch (instruction.code) {
      case Op::call:
        values_[instruction.results[0]] = kernels_[at]->apply({registers, instruction.operands}, random_);
        break;
      case Op::move:
        values_[instruction.results[0]] = moved_between_registers(values_[instruction.operands[0]]);
        break;
      case Op::fetch:
        at_ = at;
        return fetch(instruction);
      case Op::yield:
        yield(instruction);
        break;
      case Op::print:
        surroundings_.console.print(message());
        break;
      case Op::warn:
        surroundings_.console.note(message());
        break;
      case Op::fail:
        throw Error(body_.per_record ? Code::data : Code::raised, "{}", message());
      case Op::stop:
        return Status::stopped;
      default:
        surroundings_.check();
    }
  } catch (Error& error) {
    error.at(instruction.span);
    throw;
  }
  return Status::running;
}

// Gives `running` when native code is to take over, at `at_`.
Status Machine::interpret() {
  std::uint64_t unreported = 0;
  for (std::uint32_t at = at_;; ++unreported) {
    const Instruction& instruction = body_.code[at];
    if (!instruction.jumps()) {
      const Status status = execute(at++);
      if (status == Status::running) continue;
      if (status == Status::needs_input) program_.after(unreported);
      return status;
    }
    if (instruction.code == Op::jump_unless || instruction.code == Op::jump_unless_null) {
      const Value& tested = values_[instruction.operands[0]];
      const bool stays = instruction.code == Op::jump_unless ? !tested.is_null() && tested.as_bool() : tested.is_null();
      at = stays ? at + 1 : instruction.target;
      continue;
    }
    if (instruction.code == Op::repeat && unreported >= program_.report_after()) {
      execute(at);
      native_ = program_.after(std::exchange(unreported, 0));
    }
    at = instruction.target;
    if (native_ && instruction.code == Op::repeat && instruction.loop == Instruction::Loop::outer) {
      at_ = at;
      return Status::running;
    }
  }
}

Status Machine::execute_for_native_code(Frame* frame, std::uint32_t at) {
  auto& machine = static_cast<Machine&>(*frame);
  try {
    return machine.execute(at);
  } catch (...) {
    machine.failure_ = std::current_exception();
    return Status::failed;
  }
}

Status Machine::fetch(const Instruction& instruction) {
  const bool found = row + 1 < rows;
  if (!found && !input_has_ended_) return Status::needs_input;
  row += found;
  values_[instruction.results[0]] = Value(!found);
  for (std::size_t i = 0; i < instruction.inputs.size(); ++i) {
    values_[instruction.results[i + 1]] = found ? input_->columns[instruction.inputs[i]].borrow(row) : Value();
  }
  return Status::running;
}

void Machine::yield(const Instruction& instruction) {
  if (produced == room) {
    flush();
    room = static_cast<std::int64_t>(surroundings_.batch_rows);
    for (const auto& [kind, column] : std::views::zip(body_.outputs, output_columns_)) {
      UntypedVectorWriter& writer = writers_.emplace_back(kind, surroundings_.batch_rows);
      column = {writer.untyped_cells(), kind == Kind::any ? nullptr : writer.validity()};
    }
    sources_ = std::make_unique_for_overwrite<std::uint32_t[]>(surroundings_.batch_rows);
    sources = sources_.get();
  }
  for (std::size_t i = 0; i < writers_.size(); ++i) {
    const Value& value = values_[instruction.operands[i]];
    visit_tdl_kind(body_.outputs[i], [&]<class Cell>() {
      Cell& cell = static_cast<Cell*>(outputs[i].cells)[produced];
      if constexpr (std::is_same_v<Cell, Value>) {
        cell = moved_between_registers(value);
      } else {
        outputs[i].validity[produced] = !value.is_null();
        cell = value.is_null() ? Cell{} : unboxed<Cell>(value);
      }
      if constexpr (std::is_same_v<Cell, std::string_view>) {
        if (!value.is_borrowing()) cell = writers_[i].arena().copy(cell);
      }
    });
  }
  sources[produced++] = static_cast<std::uint32_t>(row);
}

void Machine::flush() {
  if (produced == 0) return;
  const auto count = static_cast<std::size_t>(std::exchange(produced, 0));
  room = 0;
  std::vector<Vector> vectors;
  for (UntypedVectorWriter& writer : writers_) {
    // What a text borrows from is a constant or the current batch.
    writer.keep(program_.body());
    for (const Vector& column : input_ ? std::span(input_->columns) : std::span<const Vector>())
      writer.keep_texts_of(column);
    vectors.push_back(writer.finish(count));
  }
  writers_.clear();
  (*emit_)(std::move(vectors), {std::exchange(sources_, nullptr).get(), count});
}

}  // namespace galley
