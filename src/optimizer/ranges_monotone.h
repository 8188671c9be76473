#pragma once

#include <functional>
#include <optional>

#include "data/value_set.h"
#include "plan/expr.h"

namespace galley {

/// A monotonic function of one number, date or time, which is inverted by bisection over the cells of its argument.
///
/// It may have no result at either end: there it fails, or gives NULL or NaN. A NULL or a NaN as the argument stands
/// outside the trend, and is tried by itself.
class Monotone {
 public:
  /// Nothing for a failure.
  using Code = std::function<std::optional<Value>(const Value&)>;

  /// Of a call that has a trend, and constants for all other arguments.
  static std::optional<Monotone> of(const Expr& call);
  /// Nothing if the type's values cannot be counted off, or no result is found.
  static std::optional<Monotone> of(Type argument, Code code, bool is_falling = false);

  struct Arguments {
    ValueSet values;
    bool is_exact = true;
  };
  /// Those whose result is one of these. A bound stays open or closed as it was.
  std::optional<Arguments> arguments_for(const ValueSet& results) const;

  /// It holds the arguments that fail, and maybe more.
  ValueSet failing() const;

  /// Holds the results of these arguments.
  Interval results_for(const Interval& arguments) const;

 private:
  /// The cells from one place to another. Places count the cells in the order in which the results rise.
  struct Run {
    Int128 first, last;
    bool names_first = true, names_last = true;
  };
  struct Cut;

  Monotone(Type argument, Run all, Code code, bool is_falling);

  Value cell_at(Int128 place) const;
  /// NULL if there is none.
  Value result_of(const Value& argument) const;
  Value result_at(Int128 place) const { return result_of(cell_at(place)); }

  bool find_results();
  Int128 last_result_toward(Int128 end, Int128 start) const;
  bool locate(std::span<Cut> cuts, Int128 from, Int128 to) const;
  ValueSet values_in(const std::vector<Run>& runs, bool has_nan, bool has_null) const;

  Type type_;
  Code code_;
  bool is_falling_;
  /// Whether it is taken to have results also between those that were tried.
  bool has_no_gaps_ = true;
  Run all_;
  Run with_results_{};
};

}  // namespace galley
