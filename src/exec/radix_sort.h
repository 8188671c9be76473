#pragma once

#include "exec/job.h"
#include "exec/row_order.h"

namespace galley {

/// `Job::parallel_for`, or else a plain loop: a sort may be the work of all threads, or of each by itself.
void for_each_index(Job& job, bool in_parallel, std::size_t count, const auto& work) {
  if (in_parallel) return job.parallel_for(count, work);
  for (std::size_t index = 0; index < count; ++index) work(index);
}

/// What `sort_rows` needs for each row while it works.
inline constexpr std::size_t sort_bytes_per_row = 28;

/// The numbers of the first `wanted` rows in the order, or of all. Tied rows stay as they were.
std::vector<std::uint32_t> sort_rows(Job& job, const Batch& rows, const RowOrder& order, bool in_parallel,
                                     std::size_t wanted = no_row);

}  // namespace galley
