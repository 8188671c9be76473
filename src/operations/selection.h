#pragma once

#include "operations/stream.h"

namespace galley {

/// A random `count` of the records, or all if there are fewer.
void keep_sample(Stream& stream, std::uint64_t count);

/// Each record with this probability.
void keep_share(Stream& stream, double probability);

}  // namespace galley
