#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "spi/aggregate.h"

// An aggregate whose state has a fixed size is written for one row, as a fold:
//
//     struct Product {
//       struct State { double value = 1; bool is_set = false; };
//       void add(State& state, double x) const { state = {state.value * x, true}; }
//       void merge(State& state, const State& later) const { if (later.is_set) add(state, later.value); }
//       std::optional<double> finish(const State& state) const { ... }
//     };
//     folding("product", Type::of(SqlType::Id::double_precision), Product{});
//
// `add` takes a cell for each argument, and never sees a row in which one is NULL.
namespace galley::kernels {

/// Calls `visit` with each row in which no argument is NULL.
void for_each_complete_row(std::span<const Vector> arguments, std::size_t rows, auto visit) {
  const auto may_hold_null = [](const Vector& vector) { return vector.validity() || vector.kind() == Kind::any; };
  if (std::ranges::none_of(arguments, may_hold_null)) {
    for (std::size_t row = 0; row < rows; ++row) visit(row);
  } else if (const bool* const valid = arguments[0].validity(); valid && arguments.size() == 1) {
    for (std::size_t row = 0; row < rows; ++row) {
      if (valid[row]) visit(row);
    }
  } else {
    for (std::size_t row = 0; row < rows; ++row) {
      if (std::ranges::none_of(arguments, [row](const Vector& vector) { return vector.is_null(row); })) visit(row);
    }
  }
}

/// A fold that branches on its state would wait for the memory row by row.
template <class State>
void prefetch_states(const std::vector<State>& states, Rows groups) {
  // With more rows than groups, most states are in the cache soon.
  if (states.size() < groups.size()) return;
  for (const std::uint32_t group : groups) __builtin_prefetch(&states[group]);
}

/// A state that is one integer travels as it is, and any other as a text of its bytes.
template <class State>
using StateCell =
    std::conditional_t<std::is_same_v<State, std::int64_t> || std::is_same_v<State, Int128>, State, std::string_view>;

template <class State>
Vector packed_states(std::span<const State> states) {
  static_assert(std::is_trivially_copyable_v<State>);
  VectorWriter<StateCell<State>> out(states.size());
  if constexpr (std::is_same_v<StateCell<State>, State>) {
    std::ranges::copy(states, out.cells());
  } else {
    const auto copy = std::make_shared<const std::vector<State>>(states.begin(), states.end());
    for (std::size_t row = 0; row < states.size(); ++row) {
      out[row] = {reinterpret_cast<const char*>(copy->data() + row), sizeof(State)};
    }
    out.keep(copy);
  }
  return out.finish();
}

template <class State>
State unpacked_state(const StateCell<State>& cell) {
  if constexpr (std::is_same_v<StateCell<State>, State>) {
    return cell;
  } else {
    State state;
    std::memcpy(static_cast<void*>(&state), cell.data(), sizeof state);
    return state;
  }
}

template <class Fold>
class FoldAccumulator final : public Accumulator {
 public:
  using State = typename Fold::State;

  explicit FoldAccumulator(Fold fold) : fold_(std::move(fold)) {}

  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    states_.resize(count);
    [&]<class... Cells>(void (Fold::*)(State&, Cells...) const) {
      [&]<std::size_t... index>(std::index_sequence<index...>) {
        add_cells(groups, arguments, arguments[index].template cells<std::remove_cvref_t<Cells>>()...);
      }(std::index_sequence_for<Cells...>());
    }(&Fold::add);
  }

  Vector state() override { return packed_states<State>(states_); }

  void merge(Rows groups, std::size_t count, const Vector& states) override {
    states_.resize(count);
    const auto* const cells = states.cells<StateCell<State>>();
    for_each_complete_row({&states, 1}, groups.size(), [&](std::size_t row) {
      fold_.merge(states_[groups[row]], unpacked_state<State>(cells[row]));
    });
  }

  Vector finish() override {
    VectorWriter<typename decltype(fold_.finish(State()))::value_type> out(states_.size());
    for (std::size_t group = 0; group < states_.size(); ++group) {
      if (auto result = fold_.finish(states_[group])) {
        out[group] = *std::move(result);
      } else {
        out.set_null(group);
      }
    }
    return out.finish();
  }

  std::size_t bytes() const override { return states_.capacity() * sizeof(State); }

 private:
  void add_cells(Rows groups, std::span<const Vector> arguments, const auto*... cells) {
    State* const states = states_.data();
    if (states_.size() == 1) {
      State only = *states;  // So that it can stay in registers.
      for_each_complete_row(arguments, groups.size(), [&](std::size_t row) { fold_.add(only, cells[row]...); });
      *states = only;
    } else {
      prefetch_states(states_, groups);
      for_each_complete_row(arguments, groups.size(),
                            [=, this](std::size_t row) { fold_.add(states[groups[row]], cells[row]...); });
    }
  }

  Fold fold_;
  std::vector<State> states_;
};

template <class Fold>
AggregatePtr folding(std::string name, Type result, const Fold& fold,
                     AggregateFunction::Meaning meaning = AggregateFunction::Meaning::other) {
  return std::make_shared<const AggregateFunction>(std::move(name), result, cell_kind<StateCell<typename Fold::State>>,
                                                   meaning,
                                                   [fold] { return std::make_unique<FoldAccumulator<Fold>>(fold); });
}

}  // namespace galley::kernels
