#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/random.h"
#include "data/vector.h"

namespace galley {

/// The arguments of a call for one row, each at its place among some values. So registers are passed without a copy.
struct Operands {
  const Value* values;
  std::span<const std::uint32_t> places;

  const Value& operator[](std::size_t index) const { return values[places[index]]; }
  Operands from(std::size_t first) const { return {values, places.subspan(first)}; }
};

/// A function at one place in a plan, on one thread, so it may keep what it has prepared.
///
/// Arguments have the kinds of the function's parameters. A failure is an `Error`, which from `run` knows its row.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual Vector run(std::span<const Vector> arguments, std::size_t rows, Random& random) = 0;

  /// One row. The result owns its text.
  virtual Value apply(Operands arguments, Random& random) = 0;

  Value call(std::span<const Value> arguments, Random& random);
};

/// For a call that only labels a value.
class FirstArgument final : public Kernel {
 public:
  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& random) override;
  Value apply(Operands arguments, Random& random) override;
};

/// All that the optimizer may assume about a function.
enum class Effect {
  none,      ///< The same arguments give the same result, and it never fails.
  may_fail,  ///< The same arguments give the same result or the same error.
  random,    ///< Each call draws anew. It never fails.
  mutates,   ///< It changes an array or a record that it is given, and may fail.
};

/// What a function of SQL is, for those that the optimizer or the evaluator treats in a way of their own.
enum class Meaning {
  other,
  equal,
  not_equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  same,     ///< Equal, or both NULL.
  in_list,  ///< Of `Function::constants`.
  is_null,
  is_true,
  negation,
  like,         ///< A text and a pattern whose escape is the backslash.
  starts_with,  ///< A text and its prefix.
  relabel,      ///< A cast that changes no cell.
  widening,     ///< A cast that never fails, keeps the order, and keeps different values apart.
  // A join on one of these can use a spatial index. Their arguments are those in functions/spatial_predicates.h.
  covers_point,
  within_distance,
  // These look at a later argument only in the rows where the earlier ones leave the result open.
  conjunction,
  disjunction,
  choice,
  fallback,
};

constexpr bool is_comparison(Meaning meaning) {
  return meaning >= Meaning::equal && meaning <= Meaning::greater_or_equal;
}
constexpr bool is_lazy(Meaning meaning) { return meaning >= Meaning::conjunction; }

/// What a function promises of its results, in SQL's order (data/ordering.h). Scans skip input by it, so a promise that
/// is not kept loses rows.
struct ResultBounds {
  enum class Trend { none, rising, falling };

  /// How the result moves as one argument rises and the others stay. It may also stay.
  Trend trend = Trend::none;
  std::size_t argument = 0;
  /// In the kind of the result. NULL for none.
  Value least, greatest;
};

struct Function;

struct Parameter {
  Kind kind;
  /// If false, a NULL argument makes the result NULL without a call.
  bool takes_null = false;
  /// A function of one argument that an argument goes through first. It is a call of its own in the plan, so several
  /// functions of one value share it.
  const std::shared_ptr<const Function>* reader = nullptr;
};

struct Example {
  std::string expression;
  std::string result;
};

/// A scalar function. `scalar` in scalar.h makes one from code for one row.
struct Function {
  std::string name;
  std::string doc;
  Example example;
  Effect effect = Effect::none;
  std::vector<Parameter> parameters;
  /// Whether the last parameter stands for any number of arguments, none included.
  bool variadic = false;
  /// `nullable` says whether it can be NULL for other reasons than an argument that does not take NULL.
  Type result;
  Portable<std::unique_ptr<Kernel>()> make_kernel;
  Meaning meaning = Meaning::other;
  std::vector<Value> constants;
  ResultBounds bounds;

  static constexpr auto code = &Function::make_kernel;

  const Parameter& parameter(std::size_t argument) const {
    return parameters[std::min(argument, parameters.size() - 1)];
  }
};

using FunctionPtr = std::shared_ptr<const Function>;

}  // namespace galley
