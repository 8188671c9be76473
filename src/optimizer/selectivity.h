#pragma once

#include "optimizer/metadata.h"

// What share of rows, or of pairs of rows, conditions let through. They are taken to be independent.
namespace galley {

/// Of the keys of a step, or the arguments of a call. Each takes a search among the columns, and so many say enough.
inline constexpr std::size_t most_parts_estimated = 200;

using EstimateOf = std::function<ColumnEstimate(ColumnId)>;

/// `rows` is the number of rows that the expression is computed for.
ColumnEstimate estimate_of(const Expr& expr, const EstimateOf& column, double rows);

double selectivity(const Conditions& conditions, const EstimateOf& column, double rows);

/// What is left of a column's values among `rows` rows, when the conditions keep that `share` of them.
ColumnEstimate narrowed(ColumnEstimate estimate, ColumnId id, const Conditions& conditions, double rows, double share);

/// The share of rows with one of these values, and the column's bounds and NULLs among those rows.
double share_in(const ValueSet& values, const ColumnEstimate& column);
ColumnEstimate within(ColumnEstimate estimate, const ValueSet& values);

/// How many different values are expected in a `share` of the rows.
double distinct_in_share(double distinct, double rows, double share);

/// One key of a join.
struct KeyEstimate {
  double left_distinct, right_distinct;
};

/// Of all pairs. The side with fewer values is taken to have only values that the other has too. Several keys are taken
/// to be one composite key, of which the smaller side has no more values than rows.
double key_selectivity(const std::vector<KeyEstimate>& keys, double left_rows, double right_rows);

/// The rows that a join gives for each left row. `residual` is the selectivity of its condition.
double rows_for_each_left(op::Join::Kind kind, const std::vector<KeyEstimate>& keys, double left_rows,
                          double right_rows, double residual);

/// A cell as a number, if it is one.
std::optional<double> as_double(const Value& value, Kind kind);

}  // namespace galley
