#include "functions/sql_operation.h"

#include <algorithm>

#include "formats/sql_text.h"
#include "functions/decimal.h"

namespace galley::kernels {
namespace {

using operation_detail::Inputs;
using operation_detail::Loop;
using operation_detail::most_arguments;

/// For the kinds whose cells are plain bytes.
void visit_plain_kind(Kind kind, auto&& visitor) {
  visit_sql_kind(kind, [&]<class Cell>() {
    if constexpr (!std::is_same_v<Cell, Value>) visitor.template operator()<Cell>();
  });
}

std::size_t width_of(SqlType type) {
  return visit_sql_kind(type.kind(), []<class Cell>() { return sizeof(Cell); });
}

class OperationKernel final : public Kernel {
 public:
  OperationKernel(Operation operation, Loop loop) : operation_(std::move(operation)), loop_(std::move(loop)) {}

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& /*random*/) override {
    UntypedVectorWriter out(operation_.result.kind(), rows);
    Inputs inputs{};
    bool* valid = nullptr;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      inputs[i] = arguments[i].cells<void>();
      out.keep_texts_of(arguments[i]);
      if (const bool* const given = arguments[i].validity()) {
        valid = out.validity();
        std::transform(given, given + rows, valid, valid, std::bit_and());
      }
    }
    inputs[arguments.size()] = &out.arena();
    for (std::size_t row = 0; (row = loop_(inputs, out.untyped_cells(), row, rows)) < rows; ++row) {
      if (valid && !valid[row]) continue;
      if (operation_.refuse) refuse_row(arguments, row);
      require(operation_.gives_null, "an operation has no result");
      valid = out.validity();
      valid[row] = false;
    }
    if (valid) clear_nulls(out.untyped_cells(), valid, rows);
    return out.finish();
  }

  Value apply(Operands arguments, Random& /*random*/) override {
    struct alignas(Int128) Room {
      std::byte bytes[sizeof(Int128)];
    };
    std::array<Room, most_arguments> cells;
    Inputs inputs{};
    const std::size_t count = operation_.parameters.size();
    for (std::size_t i = 0; i < count; ++i) {
      if (arguments[i].is_null()) return {};
      visit_plain_kind(operation_.parameters[i].kind(),
                       [&]<class Cell>() { inputs[i] = new (cells[i].bytes) Cell(unboxed<Cell>(arguments[i])); });
    }
    arena_.clear();
    inputs[count] = &arena_;
    Value result;
    visit_plain_kind(operation_.result.kind(), [&]<class Cell>() {
      Cell cell{};
      if (loop_(inputs, &cell, 0, 1) == 0) return;
      const Value borrowing = boxed(cell);
      result = borrowing;
    });
    if (result.is_null() && operation_.refuse) {
      std::array<Value, most_arguments> values;
      for (std::size_t i = 0; i < count; ++i) values[i] = arguments[i];
      operation_.refuse(std::span(values).first(count));
    }
    return result;
  }

 private:
  void refuse_row(std::span<const Vector> arguments, std::size_t row) const {
    std::array<Value, most_arguments> values;
    for (std::size_t i = 0; i < arguments.size(); ++i) values[i] = arguments[i].borrow(row);
    try {
      operation_.refuse(std::span(values).first(arguments.size()));
    } catch (Error& error) {
      error.on_row(row);
      throw;
    }
  }

  void clear_nulls(void* results, const bool* valid, std::size_t rows) const {
    visit_plain_kind(operation_.result.kind(), [&]<class Cell>() {
      Cell* const cells = static_cast<Cell*>(results);
      for (std::size_t row = 0; row < rows; ++row) cells[row] = valid[row] ? cells[row] : Cell{};
    });
  }

  Operation operation_;
  Loop loop_;
  TextArena arena_;
};

}  // namespace

std::string shown_value(const Value& value, SqlType type) {
  return type.is(SqlType::Id::string) ? shown(value.as_string()) : sql_literal(value, type);
}

Operation overflowing(std::string name, std::vector<SqlType> parameters, SqlType result) {
  Refusal refuse = [=](std::span<const Value> arguments) {
    std::string list;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      list += (i > 0 ? ", " : "") + shown_value(arguments[i], parameters[i]);
    }
    throw Error(Code::data, "overflow: {}({}) is out of range for {}", name, list, result.name());
  };
  return {std::move(name), std::move(parameters), result, std::move(refuse)};
}

Bounds::Bounds(SqlType type) {
  using enum SqlType::Id;
  if (type.is(boolean)) {
    least = 0;
    greatest = 1;
  } else if (type.is(decimal)) {
    greatest = power_of_ten(type.precision()) - 1;
    least = -greatest;
  } else {
    const int bits = type.is(tinyint) ? 8 : type.is(smallint) ? 16 : type.kind() == Kind::int32 ? 32 : 64;
    greatest = (Int128{1} << (bits - 1)) - 1;
    least = -greatest - 1;
  }
}

FunctionPtr operation_detail::assemble(const Operation& operation, Loop loop,
                                       std::initializer_list<std::size_t> widths) {
  std::vector<SqlType> types{operation.result};
  types.append_range(operation.parameters);
  require(std::ranges::mismatch(types, widths, {}, width_of).in1 == types.end(),
          "an operation's cells do not fit its types");
  Function function{
      .name = operation.name,
      .effect = operation.refuse ? Effect::may_fail : Effect::none,
      .result = Type::of(operation.result, operation.gives_null),
      .make_kernel = [operation, loop = std::move(loop)] { return std::make_unique<OperationKernel>(operation, loop); },
      .meaning = operation.meaning};
  for (const SqlType type : operation.parameters) function.parameters.push_back({type.kind()});
  return std::make_shared<const Function>(std::move(function));
}

}  // namespace galley::kernels
