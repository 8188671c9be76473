#pragma once

#include <memory>
#include <vector>

#include "spi/source.h"

namespace galley {

/// The rows of several readers, each of which has them in `order`, in that order. Its fields are places in the batches.
std::unique_ptr<BatchReader> merged_in_order(std::vector<std::unique_ptr<BatchReader>> readers,
                                             std::vector<SortedField> order);

}  // namespace galley
