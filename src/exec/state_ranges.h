#pragma once

#include "exec/held_rows.h"
#include "spi/aggregate.h"

// An aggregate function over many ranges of one list of states, using nothing but its accumulators, many groups at a
// time.
namespace galley {

/// Whether the ranges overlap so little that each can be merged by itself.
bool overlap_little(std::span<const RowRange> ranges);

/// A result for each range. The states of a range are merged in their order. It takes time in proportion to the states
/// and the ranges, however wide those are, provided that they mostly ascend.
Vector finish_ranges(const AggregateFunction& function, const Vector& states, std::span<const RowRange> ranges);

}  // namespace galley
