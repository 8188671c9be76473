#pragma once

#include <atomic>

#include "plan/spatial_condition.h"

namespace galley {

/// A join in terms of the input that is held, its build side, and the one that streams past it, its probe side. In
/// these terms every kind is the same work, whichever side is the left.
struct JoinShape {
  /// Which rows of a side come out by themselves, without a partner.
  enum class Alone { none, unmatched, matched, all };

  struct Side {
    const Node& node;
    bool is_left;
    /// Places among the node's columns.
    std::vector<std::size_t> keys;
    Alone alone;

    bool keeps_unmatched() const { return alone == Alone::unmatched || alone == Alone::all; }
    /// Whether a second partner for one of its rows is an error.
    bool is_single = false;
  };

  /// Where a column comes from.
  struct Source {
    enum class From { probe, build, mark, rank };

    From from;
    std::size_t place;
    Kind kind;
  };

  JoinShape(const Node& node, const op::Join& join);

  bool has_unknown_nulls() const { return !join.keys.empty() && join.keys[0].nulls == op::Join::Key::Nulls::unknown; }

  /// Must see all rows of a side before any row is marked. Threads may call it at once.
  void observe(const Side& side, const Batch& rows);

  const Node& node;
  const op::Join& join;
  const Side probe, build;
  std::vector<Source> output;
  /// What a spatial index tests, and what is left of the condition. That may be null.
  std::optional<SpatialCondition> spatial;
  ExprPtr condition;
  /// Those of `condition`, or those from which the nearest partners are measured.
  std::vector<Column> condition_columns;
  std::vector<Source> condition_sources;

  /// For a key whose NULLs are unknown.
  std::atomic<bool> right_has_rows = false, right_has_null = false;
};

bool has_null(const Vector& column);

}  // namespace galley
