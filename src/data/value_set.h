#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/type.h"

namespace galley {

/// The values between two, in SQL's order (ordering.h): NaN is the greatest Double, and texts go by their bytes.
struct Interval {
  /// NULL is no bound.
  Value low, high;
  bool has_low = true, has_high = true;

  bool is_point() const;
};

/// Some of the values of one type, each `boxed` from its cell, and maybe NULL.
class ValueSet {
 public:
  /// The empty set.
  ValueSet() = default;
  /// The intervals may be empty, overlap, and come in any order.
  explicit ValueSet(std::vector<Interval> intervals, bool has_null = false);

  static ValueSet all() { return ValueSet({Interval()}, true); }
  /// One of them may be NULL.
  static ValueSet of(std::span<const Value> values);

  /// Ascending, apart, and none empty.
  const std::vector<Interval>& intervals() const { return intervals_; }
  bool has_null() const { return has_null_; }

  bool is_empty() const { return intervals_.empty() && !has_null_; }
  bool is_all() const { return has_null_ && has_every_value(); }
  /// Whether or not it has NULL.
  bool has_every_value() const;

  bool contains(const Value& value) const;
  bool overlaps(const Interval& interval) const;
  /// The one interval that holds all others, of which there must be some.
  Interval hull() const;

  ValueSet with_null(bool has_null) const;
  /// All else, NULL included.
  ValueSet operator~() const;
  ValueSet operator|(const ValueSet& other) const;
  ValueSet operator&(const ValueSet& other) const;
  /// A set that holds this one, in at most so many intervals.
  ValueSet coarsened(std::size_t most_intervals) const;

  auto wired(this auto& self) { return std::tie(self.intervals_, self.has_null_); }

 private:
  std::vector<Interval> intervals_;
  bool has_null_ = false;
};

}  // namespace galley
