#pragma once

#include <optional>

#include "plan/builder.h"

// Two ways to free the right input of a lateral join from the columns of the left, which are `outer` here.
namespace galley {

bool is_correlated(const Node& plan, const ColumnSet& outer);

/// A plan that reads no outer column, and the tests that pick from it the rows for one outer row.
struct Pulled {
  Rel plan;
  Conditions tests;
};

/// The cheap way, for a plan that reads the outer columns only in filters that can be done last.
std::optional<Pulled> pull_tests(const Rel& plan, const ColumnSet& outer);

/// Groups an aggregation's rows also by what the tests compare with outer values, so that they can be done after it.
std::optional<Pulled> pull_through_aggregate(op::Aggregate aggregate, Pulled input, const ColumnSet& outer);

/// A plan's rows for all outer rows at once, each with the outer values that it is for.
struct Unnested {
  Rel plan;
  /// One for each outer column.
  std::vector<Column> values;
};

/// The general way, after Neumann and Kemper: the different outer values, which are the rows of `domain`, are joined in
/// where the plan needs them, and every step above works on each of them apart.
std::optional<Unnested> unnest(const Rel& plan, const Rel& domain);

/// A left join with an aggregation that had no keys, in which a row without a partner gets the results for no rows.
/// `grouped` is that aggregation with its new keys.
Rel join_with_results(op::Join pairs, const Rel& left, const Rel& grouped);

}  // namespace galley
