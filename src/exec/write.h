#pragma once

#include "exec/job.h"
#include "spi/sink.h"

namespace galley {

/// Writes a plan's rows as the parts of one data set. The plan's last column is the partition, and
/// the others are the sink's.
void write_parts(Job& job, const Node& plan, const Sink& sink, std::int32_t partitions, Transaction& transaction);

}  // namespace galley
