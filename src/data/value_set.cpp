#include "data/value_set.h"

#include <algorithm>

#include "data/ordering.h"

namespace galley {
namespace {

/// A place between values, so that all bounds compare alike.
struct Cut {
  const Value& value;
  /// -1 is just below the value and 1 just above. With NULL they are below and above everything.
  int side;

  bool operator<(const Cut& other) const {
    const auto end = [](const Cut& cut) { return cut.value.is_null() ? cut.side : 0; };
    if (value.is_null() || other.value.is_null()) return end(*this) < end(other);
    const std::weak_ordering order = compare_values(value, other.value);
    return std::is_eq(order) ? side < other.side : std::is_lt(order);
  }
};

Cut start_of(const Interval& interval) { return {interval.low, interval.has_low || interval.low.is_null() ? -1 : 1}; }
Cut end_of(const Interval& interval) { return {interval.high, interval.has_high || interval.high.is_null() ? 1 : -1}; }

Interval spanning(const Interval& first, const Interval& last) {
  return {first.low, last.high, first.has_low, last.has_high};
}

}  // namespace

bool Interval::is_point() const {
  return has_low && has_high && !low.is_null() && !high.is_null() && std::is_eq(compare_values(low, high));
}

ValueSet::ValueSet(std::vector<Interval> intervals, bool has_null) : has_null_(has_null) {
  std::erase_if(intervals, [](const Interval& interval) { return !(start_of(interval) < end_of(interval)); });
  std::ranges::sort(intervals, [](const Interval& a, const Interval& b) { return start_of(a) < start_of(b); });
  for (const Interval& interval : intervals) {
    if (intervals_.empty() || end_of(intervals_.back()) < start_of(interval)) {
      // A copy owns its texts.
      intervals_.push_back(interval);
    } else if (end_of(intervals_.back()) < end_of(interval)) {
      intervals_.back() = spanning(intervals_.back(), interval);
    }
  }
}

ValueSet ValueSet::of(std::span<const Value> values) {
  std::vector<Interval> points;
  for (const Value& value : values) {
    if (!value.is_null()) points.push_back({value, value});
  }
  const bool has_null = points.size() < values.size();
  return ValueSet(std::move(points), has_null);
}

bool ValueSet::has_every_value() const {
  return intervals_.size() == 1 && intervals_[0].low.is_null() && intervals_[0].high.is_null();
}

bool ValueSet::contains(const Value& value) const {
  return value.is_null() ? has_null_ : overlaps({value.borrowed(), value.borrowed()});
}

bool ValueSet::overlaps(const Interval& interval) const {
  const auto first = std::ranges::partition_point(
      intervals_, [&](const Interval& own) { return !(start_of(interval) < end_of(own)); });
  return first != intervals_.end() && start_of(*first) < end_of(interval);
}

Interval ValueSet::hull() const { return spanning(intervals_.front(), intervals_.back()); }

ValueSet ValueSet::with_null(bool has_null) const {
  ValueSet set = *this;
  set.has_null_ = has_null;
  return set;
}

ValueSet ValueSet::operator~() const {
  ValueSet gaps;
  gaps.has_null_ = !has_null_;
  Interval gap;
  for (const Interval& interval : intervals_) {
    if (!interval.low.is_null()) gaps.intervals_.push_back({gap.low, interval.low, gap.has_low, !interval.has_low});
    if (interval.high.is_null()) return gaps;
    gap = {.low = interval.high, .has_low = !interval.has_high};
  }
  gaps.intervals_.push_back(std::move(gap));
  return gaps;
}

ValueSet ValueSet::operator|(const ValueSet& other) const {
  std::vector<Interval> both = intervals_;
  both.append_range(other.intervals_);
  return ValueSet(std::move(both), has_null_ || other.has_null_);
}

ValueSet ValueSet::operator&(const ValueSet& other) const { return ~(~*this | ~other); }

ValueSet ValueSet::coarsened(std::size_t most_intervals) const {
  const std::size_t count = intervals_.size();
  if (count <= most_intervals) return *this;
  ValueSet coarse;
  coarse.has_null_ = has_null_;
  for (std::size_t i = 0; i < most_intervals; ++i) {
    coarse.intervals_.push_back(
        spanning(intervals_[i * count / most_intervals], intervals_[(i + 1) * count / most_intervals - 1]));
  }
  return coarse;
}

}  // namespace galley
