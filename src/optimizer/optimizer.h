#pragma once

#include "plan/node.h"

namespace galley {

/// A plan that gives the same rows, in the same order and with the same columns, for less work.
///
/// It may leave out a value that reaches no output, and so its error. It never computes for a row what a filter had
/// kept from that row.
///
/// With `results_may_change`, whoever gets the rows may change their arrays and records, so equal ones stay apart.
Rel optimize(const Rel& plan, bool results_may_change);

// The rules. Each keeps the columns of the plan's root.

/// Drops every column, key and definition that nothing reads.
Rel prune_columns(const Rel& plan);

/// Moves conditions that cannot fail toward the scans: through renamings, unions and joins.
Rel push_filters(const Rel& plan);

/// Rebuilds each run of Filters and Projects so that constants are folded, an expression is computed once and only for
/// the rows that need it, and a JSON text is parsed once, for the paths that are read.
Rel share_expressions(const Rel& plan, bool results_may_change);

}  // namespace galley
