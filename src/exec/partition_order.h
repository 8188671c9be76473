#pragma once

#include "exec/job.h"

namespace galley {

/// Runs `input`, and makes morsel n of the rows that have n in the column at `place`, in their order.
///
/// It is for more partitions than can be served side by side, as it holds nothing for each. A note that it has spilled
/// goes to `node`.
std::size_t run_by_partition(Job& job, const Node& node, const Node& input, std::size_t place, const Outlet& out);

}  // namespace galley
