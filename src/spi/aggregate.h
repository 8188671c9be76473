#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "data/vector.h"

namespace galley {

/// An aggregate function's state for many groups, numbered from 0. `groups` has a group for each row, below `count`.
///
/// The four steps let an aggregation be split: rows are added wherever they are, and the states merged in one place.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual void add(Rows groups, std::size_t count, std::span<const Vector> arguments) = 0;
  /// A row for each group.
  virtual Vector state() = 0;
  virtual void merge(Rows groups, std::size_t count, const Vector& states) = 0;
  /// A row for each group.
  virtual Vector finish() = 0;
};

struct AggregateFunction {
  std::string name;
  Type result;
  std::function<std::unique_ptr<Accumulator>()> make_accumulator;
};

}  // namespace galley
