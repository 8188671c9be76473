#pragma once

#include <optional>

#include "plan/builder.h"

namespace galley {

/// Where a column's value lies if a condition is TRUE. It is then not NULL. A bound is inside, or NULL for none.
struct ColumnRange {
  ColumnId column = 0;
  Value least, greatest;
};

/// The ranges that follow from all the conditions together, one for a column at most. They may be wider than need be.
std::vector<ColumnRange> ranges_of(const Conditions& conditions);

/// The comparison that holds with the operands exchanged, and the one that holds when this is FALSE.
Meaning mirrored(Meaning comparison);
Meaning opposite(Meaning comparison);

}  // namespace galley
