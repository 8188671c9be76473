#pragma once

#include <set>
#include <string>

#include "base/console.h"
#include "spi/sink.h"

namespace galley {

/// Whether all the names of a path such as `day=1/hour=2/` are those of partitions. The empty path counts.
bool is_partition_path(std::string_view folders);

/// Warns of files that are no parts of ours, and so stay among the partitions that are replaced. `written` has the
/// folders that get parts, each as `day=1/`.
void warn_of_leftovers(const Destination& destination, const std::set<std::string>& written, const Options& options,
                       Console& console);

}  // namespace galley
