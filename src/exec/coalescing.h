#pragma once

#include "exec/job.h"

namespace galley {

/// Puts small batches together before they go to `next`, as every step has a cost for each batch.
std::unique_ptr<Inlet> coalescing(const Job& job, std::unique_ptr<Inlet> next);

}  // namespace galley
