#pragma once

#include <array>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "spi/function.h"

// A scalar function is written once, for one row, and `scalar` derives its signature, its loop over vectors and its
// call for one row:
//
//     scalar({.name = "STR_STARTS", .doc = "...", .example = {"STR_STARTS('galley', 'gal')", "true"}},
//            [](std::string_view subject, std::string_view prefix) { return subject.starts_with(prefix); })
//
// | parameter                          | argument                                                               |
// | bool, int32_t, int64_t, double,    | of that kind. NULL makes the result NULL without a call                |
// |   Number, Int128, string_view      |                                                                        |
// | optional<one of those>             | of that kind, or NULL                                                  |
// | const Value&                       | anything. Copy it to keep it                                           |
// | span<const Value or double or ...> | all further arguments                                                  |
// | T&, where T derives from Prepared  | a text, from which `T(string_view)` is made once and then used again   |
// | TextArena&, Random&                | none: room for the result's text, and the run's repeatable randomness  |
//
// The result is one of the plain types, an optional of one, a `Value` or a `std::string`. A `string_view` or a
// borrowing `Value` must point into an argument, the arena or static memory.
namespace galley {

/// Marks what is costly to make from its text, such as a regex or a zone. An object is used by one thread at a time.
struct Prepared {};

struct Declaration {
  std::string name;
  std::string doc;
  Example example;
  Effect effect = Effect::none;
  /// `Parameter::reader` for each parameter in turn, as far as any has one. They must be static.
  std::vector<const FunctionPtr*> readers;
  ResultBounds bounds;
};

namespace scalar_detail {

/// What a call has to hand, beside its arguments.
struct Surroundings {
  TextArena& arena;
  Random& random;
};

/// How a C++ parameter gets its value: `aim` at vectors and then `at` each row, or `from` boxed arguments.
/// Both are given the arguments from the parameter's own on.
template <class Cell>
struct Slot {
  static constexpr std::size_t width = 1;
  static constexpr Parameter parameter{cell_kind<Cell>, std::is_same_v<Cell, Value>};

  void aim(std::span<const Vector> arguments, Surroundings) { cells = arguments[0].cells<Cell>(); }
  const Cell& at(std::size_t row) const { return cells[row]; }
  decltype(auto) from(Operands arguments, Surroundings) { return unboxed<Cell>(arguments[0]); }

  const Cell* cells = nullptr;
};

template <class Cell>
struct Slot<std::optional<Cell>> {
  static constexpr std::size_t width = 1;
  static constexpr Parameter parameter{cell_kind<Cell>, true};

  void aim(std::span<const Vector> arguments, Surroundings) {
    cells = arguments[0].cells<Cell>();
    valid = arguments[0].validity();
  }
  std::optional<Cell> at(std::size_t row) const {
    return !valid || valid[row] ? std::optional(cells[row]) : std::nullopt;
  }
  std::optional<Cell> from(Operands arguments, Surroundings) {
    return arguments[0].is_null() ? std::nullopt : std::optional(unboxed<Cell>(arguments[0]));
  }

  const Cell* cells = nullptr;
  const bool* valid = nullptr;
};

template <class Cell>
struct Slot<std::span<const Cell>> {
  static constexpr std::size_t width = 1;
  static constexpr Parameter parameter = Slot<Cell>::parameter;
  static constexpr bool variadic = true;

  void aim(std::span<const Vector> arguments, Surroundings) {
    vectors = arguments;
    row_cells.resize(arguments.size());
  }
  std::span<const Cell> at(std::size_t row) {
    for (std::size_t i = 0; i < vectors.size(); ++i) row_cells[i] = view(vectors[i].cells<Cell>()[row]);
    return row_cells;
  }
  std::span<const Cell> from(Operands arguments, Surroundings) {
    row_cells.resize(arguments.places.size());
    for (std::size_t i = 0; i < row_cells.size(); ++i) row_cells[i] = view(unboxed<Cell>(arguments[i]));
    return row_cells;
  }
  static Cell view(const Cell& cell) {
    if constexpr (std::is_same_v<Cell, Value>) {
      return cell.borrowed();
    } else {
      return cell;
    }
  }

  std::span<const Vector> vectors;
  std::vector<Cell> row_cells;
};

template <std::derived_from<Prepared> Object>
struct Slot<Object> {
  static constexpr std::size_t width = 1;
  static constexpr Parameter parameter{Kind::string};
  static constexpr std::size_t most_kept = 1024;

  void aim(std::span<const Vector> arguments, Surroundings) {
    texts = arguments[0].cells<std::string_view>();
    last_seen = {};
  }
  Object& at(std::size_t row) {
    // The rows of a constant point at the same bytes.
    if (!last_seen.data() || texts[row].data() != last_seen.data() || texts[row].size() != last_seen.size()) {
      prepare(texts[row]);
      last_seen = texts[row];
    }
    return last->second;
  }
  Object& from(Operands arguments, Surroundings) {
    prepare(arguments[0].as_string());
    return last->second;
  }
  void prepare(std::string_view text) {
    if (last && last->first == text) return;
    last = nullptr;
    if (kept.size() == most_kept) kept.clear();
    last = &*kept.try_emplace(std::string(text), text).first;
  }

  const std::string_view* texts = nullptr;
  std::string_view last_seen;
  std::unordered_map<std::string, Object> kept;
  std::pair<const std::string, Object>* last = nullptr;
};

template <class Service>
  requires std::is_same_v<Service, TextArena> || std::is_same_v<Service, Random>
struct Slot<Service> {
  static constexpr std::size_t width = 0;

  void aim(std::span<const Vector>, Surroundings around) { service = &from({}, around); }
  Service& at(std::size_t) const { return *service; }
  Service& from(Operands, Surroundings around) { return std::get<Service&>(std::tie(around.arena, around.random)); }

  Service* service = nullptr;
};

/// How a C++ result is stored in a vector, and boxed.
template <class Result>
struct Output {
  using Cell = std::conditional_t<std::is_same_v<Result, std::string>, std::string_view, Result>;
  static constexpr Type type{cell_kind<Cell>, std::is_same_v<Result, Value>};

  static void store(VectorWriter<Cell>& out, Cell* cells, std::size_t row, Result&& result) {
    if constexpr (std::is_same_v<Result, std::string>) {
      cells[row] = out.arena().copy(result);
    } else {
      cells[row] = std::move(result);
    }
  }
  static Value box(Result&& result) {
    if constexpr (std::is_same_v<Result, Value>) {
      if (!result.is_borrowing()) return std::move(result);
    }
    if constexpr (std::is_same_v<Result, Int128>) {
      return box_int128(result);
    } else {
      return Value(result);
    }
  }
};

template <class Result>
struct Output<std::optional<Result>> {
  using Cell = Output<Result>::Cell;
  static constexpr Type type{cell_kind<Cell>, true};

  static void store(VectorWriter<Cell>& out, Cell* cells, std::size_t row, std::optional<Result>&& result) {
    if (!result) return out.set_null(row);
    Output<Result>::store(out, cells, row, *std::move(result));
  }
  static Value box(std::optional<Result>&& result) {
    return result ? Output<Result>::box(*std::move(result)) : Value();
  }
};

/// False for the rows that have NULL in an argument that does not take it. Null if there are none.
std::unique_ptr<bool[]> rows_to_call(std::span<const Parameter> parameters, std::span<const Vector> arguments,
                                     std::size_t rows);

FunctionPtr assemble(Declaration declaration, std::span<const Parameter> parameters, bool variadic, Type result,
                     Portable<std::unique_ptr<Kernel>()> make_kernel);

template <class Code, class Result, class... Slots>
class ScalarKernel final : public Kernel {
 public:
  static constexpr bool variadic = (requires { Slots::variadic; } || ...);
  static constexpr Type result = Output<Result>::type;
  static constexpr auto parameters = [] {
    std::array<Parameter, (Slots::width + ... + 0)> list{};
    [[maybe_unused]] std::size_t count = 0;
    (
        [&] {
          if constexpr (Slots::width > 0) list[count++] = Slots::parameter;
        }(),
        ...);
    return list;
  }();

  explicit ScalarKernel(Code code) : code_(std::move(code)) {}

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& random) override {
    VectorWriter<typename Output<Result>::Cell> out(rows);
    for (const Vector& argument : arguments) out.keep_texts_of(argument);
    const auto called = rows_to_call(parameters, arguments, rows);
    loop(out, arguments, rows, called.get(), {out.arena(), random}, std::index_sequence_for<Slots...>());
    return out.finish();
  }

  Value apply(Operands arguments, Random& random) override {
    if constexpr (!parameters.empty()) {
      for (std::size_t i = 0; i < (variadic ? arguments.places.size() : parameters.size()); ++i) {
        if (!parameters[std::min(i, parameters.size() - 1)].takes_null && arguments[i].is_null()) return {};
      }
    }
    arena_.clear();
    return call_once(arguments, {arena_, random}, std::index_sequence_for<Slots...>());
  }

 private:
  /// The argument at which each C++ parameter starts.
  static constexpr auto starts = [] {
    std::array<std::size_t, sizeof...(Slots) + 1> list{};
    [[maybe_unused]] std::size_t slot = 0;
    ((list[slot + 1] = list[slot] + Slots::width, ++slot), ...);
    return list;
  }();

  template <std::size_t... slot>
  void loop(auto& out, [[maybe_unused]] std::span<const Vector> arguments, std::size_t rows, const bool* called,
            [[maybe_unused]] Surroundings around, std::index_sequence<slot...>) {
    (std::get<slot>(slots_).aim(arguments.subspan(starts[slot]), around), ...);
    auto* const cells = out.cells();
    std::size_t row = 0;
    try {
      for (; row < rows; ++row) {
        if (called && !called[row]) {
          out.set_null(row);
        } else {
          Output<Result>::store(out, cells, row, code_(std::get<slot>(slots_).at(row)...));
        }
      }
    } catch (Error& error) {
      error.on_row(row);
      throw;
    }
  }

  template <std::size_t... slot>
  Value call_once([[maybe_unused]] Operands arguments, [[maybe_unused]] Surroundings around,
                  std::index_sequence<slot...>) {
    return Output<Result>::box(code_(std::get<slot>(slots_).from(arguments.from(starts[slot]), around)...));
  }

  Code code_;
  std::tuple<Slots...> slots_;
  TextArena arena_;
};

template <class Code, class Result, class... Parameters>
auto kernel_for(Result (Code::*)(Parameters...) const)
    -> ScalarKernel<Code, Result, Slot<std::remove_cvref_t<Parameters>>...>;

template <class Code, class Result, class... Parameters>
auto kernel_for(Result (Code::*)(Parameters...))
    -> ScalarKernel<Code, Result, Slot<std::remove_cvref_t<Parameters>>...>;

/// It is empty if the code captures nothing, and so has a recipe.
template <class Derived, class Code>
struct KernelMaker {
  [[no_unique_address]] Code code;

  std::unique_ptr<Kernel> operator()() const { return std::unique_ptr<Kernel>(new Derived(code)); }
};

}  // namespace scalar_detail

/// `code` is a lambda. Each kernel has its own copy, so a mutable one can keep scratch space. If it captures
/// anything, and no SQL family or registry names the function, it needs `with_recipe` (data/recipes.h) to run on Spark.
template <class Code>
FunctionPtr scalar(Declaration declaration, Code code) {
  using Derived = decltype(scalar_detail::kernel_for(&Code::operator()));
  return scalar_detail::assemble(std::move(declaration), Derived::parameters, Derived::variadic, Derived::result,
                                 scalar_detail::KernelMaker<Derived, Code>{std::move(code)});
}

}  // namespace galley
