#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "data/vector.h"

namespace galley {

/// An aggregate function's state for many groups, numbered from 0. `groups` has a group for each row, below `count`,
/// which never shrinks from call to call. A group may get no row at all.
///
/// The four steps let an aggregation be split: rows are added wherever they are, and the states merged in one place.
/// Rows and states come in the order of the input. An accumulator copies the texts that it keeps.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual void add(Rows groups, std::size_t count, std::span<const Vector> arguments) = 0;
  /// A row for each group. It changes nothing.
  virtual Vector state() = 0;
  virtual void merge(Rows groups, std::size_t count, const Vector& states) = 0;
  /// A row for each group. It changes nothing.
  virtual Vector finish() = 0;

  /// Roughly the memory that it holds. It is asked often.
  virtual std::size_t bytes() const = 0;
};

struct AggregateFunction {
  /// What the optimizer knows of it.
  enum class Meaning {
    other,
    count,    ///< Of the rows, or with arguments of those that have no NULL.
    extreme,  ///< One of the values, whatever their order and however often each comes.
    ordered,  ///< The order of the rows can change the result, by more than rounding.
  };

  std::string name;
  Type result;
  /// Of the vectors that `state` gives. A state of several numbers is packed into a string.
  Kind state;
  Meaning meaning = Meaning::other;
  Portable<std::unique_ptr<Accumulator>()> make_accumulator;

  /// Which of the functions that every database has it is.
  enum class Standard { none, sum, average, least, greatest };
  Standard standard = Standard::none;

  static constexpr auto code = &AggregateFunction::make_accumulator;
};

using AggregatePtr = std::shared_ptr<const AggregateFunction>;

}  // namespace galley
