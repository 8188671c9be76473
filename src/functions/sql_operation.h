#pragma once

#include <array>
#include <functional>
#include <optional>
#include <utility>

#include "base/error.h"
#include "spi/sql_function.h"

// Casts and arithmetic come in hundreds of combinations of types, and are most of what a query computes. So all that is
// made for each is a bare loop, which knows nothing of NULLs or errors; one kernel sees to those.
namespace galley::kernels {

/// Throws the error for arguments that have no result.
using Refusal = std::function<void(std::span<const Value> arguments)>;

struct Operation {
  std::string name;
  /// None of them is nested, nor is the result.
  std::vector<SqlType> parameters;
  SqlType result;
  /// Empty if it never fails.
  Refusal refuse;
  /// Whether it is NULL where there is no result and `refuse` does not throw.
  bool gives_null = false;
  Meaning meaning = Meaning::other;

  /// The same, for types that always have a result.
  Operation certain() const { return {name, parameters, result, nullptr, false, meaning}; }
};

/// One that fails with a message such as `round(125, -1) is out of range for TINYINT`.
Operation overflowing(std::string name, std::vector<SqlType> parameters, SqlType result);

/// A value as an error shows it.
std::string shown_value(const Value& value, SqlType type);

/// Calls `visitor.operator()<Cell>()` for the cells of a type that is held as a whole number.
decltype(auto) visit_whole(SqlType type, auto&& visitor) {
  if (type.kind() == Kind::int32) return visitor.template operator()<std::int32_t>();
  if (type.kind() == Kind::int64) return visitor.template operator()<std::int64_t>();
  return visitor.template operator()<Int128>();
}

/// The same for one that is no DECIMAL, and for one that is.
decltype(auto) visit_integral(SqlType type, auto&& visitor) {
  return type.kind() == Kind::int32 ? visitor.template operator()<std::int32_t>()
                                    : visitor.template operator()<std::int64_t>();
}
decltype(auto) visit_decimal(SqlType type, auto&& visitor) {
  return type.kind() == Kind::int64 ? visitor.template operator()<std::int64_t>()
                                    : visitor.template operator()<Int128>();
}

/// The cells that such a type allows.
struct Bounds {
  explicit Bounds(SqlType type);

  bool hold(Int128 cell) const { return cell >= least && cell <= greatest; }
  template <class Cell>
  std::optional<Cell> checked(Int128 cell) const {
    return hold(cell) ? std::optional(static_cast<Cell>(cell)) : std::nullopt;
  }
  template <class Cell>
  std::optional<Cell> checked(std::optional<Int128> cell) const {
    return cell ? checked<Cell>(*cell) : std::nullopt;
  }

  Int128 least;
  Int128 greatest;
};

namespace operation_detail {

inline constexpr std::size_t most_arguments = 4;

/// The cells of each argument, and after them the arena.
using Inputs = std::array<const void*, most_arguments + 1>;

/// Fills the results from `row` on, and stops at the first row that has none, or at `end`.
using Loop = std::function<std::size_t(const Inputs& inputs, void* results, std::size_t row, std::size_t end)>;

FunctionPtr assemble(const Operation& operation, Loop loop, std::initializer_list<std::size_t> widths);

template <class Cell>
Cell input_at(const void* input, std::size_t row) {
  if constexpr (std::is_reference_v<Cell>) {
    return *static_cast<TextArena*>(const_cast<void*>(input));
  } else {
    return static_cast<const Cell*>(input)[row];
  }
}

template <class Result>
struct Outcome {
  using Cell = Result;
};
template <class Content>
struct Outcome<std::optional<Content>> {
  using Cell = Content;
};

template <class Code, class Result, class... Cells, std::size_t... index>
FunctionPtr derive(const Operation& operation, const Code& code, std::index_sequence<index...>) {
  using Cell = Outcome<Result>::Cell;
  const auto loop = [code](const Inputs& inputs, void* results, std::size_t row, std::size_t end) {
    // Copies, which the compiler knows that no result overwrites.
    std::conditional_t<std::is_trivially_copyable_v<Code>, const Code, const Code&> compute = code;
    [[maybe_unused]] const Inputs cells = inputs;
    Cell* __restrict const out = static_cast<Cell*>(results);
    for (; row < end; ++row) {
      const Result result = compute(input_at<Cells>(cells[index], row)...);
      if constexpr (std::is_same_v<Result, Cell>) {
        out[row] = result;
      } else if (result) [[likely]] {
        out[row] = *result;
      } else {
        break;
      }
    }
    return row;
  };
  return assemble(operation, loop, {sizeof(Cell), sizeof(Cells)...});
}

template <class Code, class Result, class... Cells>
FunctionPtr derive(const Operation& operation, const Code& code, Result (Code::*)(Cells...) const) {
  return derive<Code, Result, Cells...>(operation, code, std::index_sequence_for<Cells...>());
}

}  // namespace operation_detail

/// `code` takes a cell of each parameter, and a `TextArena&` last if it needs one. It gives a cell, or an optional one.
/// It never throws, and is also called with the zeros of NULL rows.
template <class Code>
FunctionPtr function_of(const Operation& operation, const Code& code) {
  return operation_detail::derive(operation, code, &Code::operator());
}

template <class Code>
Signature signature_of(const Operation& operation, const Code& code) {
  return {operation.parameters, function_of(operation, code)};
}

}  // namespace galley::kernels
