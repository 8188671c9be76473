#pragma once

#include "optimizer/memo.h"
#include "optimizer/rule.h"

namespace galley {

/// All that the planners know. More can be added without a change to them; among providers and cost models the first
/// that answers counts.
struct Knowledge {
  Rules rules;
  /// These would apply again to their own results, so each is applied once to each node: before `rules`, and between
  /// two rounds of them.
  Rules first_rules;
  Rules second_rules;
  /// Applied once too, at the end, and only if work may be pushed down.
  Rules source_rules;
  std::vector<Exploration> explorations;
  std::vector<Implementation> implementations;
  MetadataProviders providers;
  std::vector<CostModel> cost_models;

  static const Knowledge& standard();
};

struct OptimizerOptions {
  /// Whether whoever gets the rows may change their arrays and records, so that equal ones must stay apart.
  bool results_may_change = false;
  /// Whether the rows must come with their origins, for the errors of plans that will read them.
  bool wants_origins = false;
  /// Whether sources may be given ranges, limits and aggregations, and asked for an order.
  bool pushes_down = true;
  /// The partition columns of the scans that must deal every row as they do without ranges.
  ColumnSet pinned_dealings;
  std::size_t workers = 1;
  /// Where the rows are to end up, if there are several workers.
  Distribution placement{Distribution::Form::single};
  /// Unless it is 0, a seed by which costs are bent at random.
  std::uint64_t shaken_costs = 0;
  /// The rows that an earlier plan expected of a `Named` node. That spares a walk through all that it was made from.
  std::function<std::optional<double>(const Node& named)> rows_expected_before;
  /// Whether `Optimized::memo` is wanted.
  bool prints_memo = false;
  /// Told of each rule that changes the plan, and of each exploration that takes a node.
  std::function<void(std::string_view name)> on_rule;
};

struct Optimized {
  /// What the planner expects of a node.
  struct Forecast {
    double rows = 0;
    /// With all under it.
    double cost = 0;
    Traits traits;
  };

  /// A tree in which no node comes twice.
  Rel plan;
  std::unordered_map<const Node*, Forecast> forecasts;
  /// The groups, with the plans that won and lost.
  std::string memo;
};

/// A plan that gives the same rows with the same columns, for less work. Where the order of rows is defined, it is
/// kept.
///
/// It may leave out a value that reaches no output, and so its error. It never computes for a row what a filter had
/// kept from that row.
Optimized optimize(const Rel& plan, const OptimizerOptions& options,
                   const Knowledge& knowledge = Knowledge::standard());

MetadataProviders providers_of(const OptimizerOptions& options, const Knowledge& knowledge);

// The passes. Each keeps the columns of the plan's root.

/// Drops every column, key and definition that nothing reads.
Rel prune_columns(const Rel& plan);

/// Hands tests to the scans that can do them, and lays the others out so that each guards those after it.
/// A scan is also told its ranges, and whether anything needs the origins of its rows.
Rel place_tests(const Rel& plan, const OptimizerOptions& options);

/// Whether an error of the step is best explained by the place of its row in the input.
bool needs_origins(const Node& node);

/// Rebuilds each run of Filters and Projects so that constants are folded, an expression is computed once and only for
/// the rows that need it, and a JSON text is parsed once, for the paths that are read.
Rel share_expressions(const Rel& plan, bool results_may_change);

/// Chooses the order of joins, the methods, and where rows are sorted and moved.
Optimized plan_by_cost(const Rel& plan, const OptimizerOptions& options, const Knowledge& knowledge);

std::string print_memo(const Memo& memo);

}  // namespace galley
