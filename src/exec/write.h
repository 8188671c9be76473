#pragma once

#include "exec/job.h"
#include "spi/sink.h"

namespace galley {

/// Writes a plan's rows as the parts of one data set. The plan's last column is the partition, and
/// the others are the sink's.
void write_parts(Job& job, const Node& plan, const Sink& sink, std::int32_t partitions, Transaction& transaction);

// The two halves of that on a cluster.

/// For a task. Gives the partitions that had rows, and writes no other.
std::vector<std::int32_t> write_parts_with_rows(Job& job, const Node& plan, const Sink& sink, std::int32_t partitions,
                                                Transaction& transaction);
/// For the driver, once it has adopted what the tasks wrote. The `empty` partitions ascend, and there may be none.
void write_the_rest(Job& job, const Sink& sink, const std::vector<std::int32_t>& empty, bool data_set_is_empty,
                    Transaction& transaction);

}  // namespace galley
