#pragma once

#include "exec/job.h"
#include "exec/row_order.h"

namespace galley {

/// What `sort_rows` needs for each row while it works.
inline constexpr std::size_t sort_bytes_per_row = 28;

/// The numbers of the first `wanted` rows in the order, or of all. Tied rows stay as they were.
std::vector<std::uint32_t> sort_rows(Job& job, const Batch& rows, const RowOrder& order, bool in_parallel,
                                     std::size_t wanted = no_row);

}  // namespace galley
