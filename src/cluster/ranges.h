#pragma once

#include "exec/job.h"
#include "exec/row_order.h"

// A large sort is shared by tasks that each get a range of the order. The bounds come from a sample.
namespace galley {

/// What one of `tasks` adds to the sample. `keys` has the columns of the order.
Rel sampled_for_bounds(const Rel& keys, std::size_t tasks, std::size_t ranges);

/// The keys with which each range but the first begins, from the samples of all tasks. There can be fewer.
Batch bounds_from(Job& job, const Rel& samples, const Order& order, std::size_t ranges);

/// An Integer for each row: its range. Rows that the order cannot tell apart have the same.
Vector ranges_of(const Batch& rows, const RowOrder& order, const Batch& bounds);

}  // namespace galley
