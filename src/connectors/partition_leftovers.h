#pragma once

#include <set>
#include <string>

#include "base/console.h"
#include "spi/sink.h"

namespace galley {

/// Warns of files that are no parts of ours, and so stay among the partitions that are replaced. `written` has the
/// folders that get parts, each as `day=1/`.
void warn_of_leftovers(const Destination& destination, const std::set<std::string>& written, const Options& options,
                       Console& console);

}  // namespace galley
