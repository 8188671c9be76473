#pragma once

#include "operations/stream.h"

// A record's partition is a column, so most of these move nothing.
namespace galley {

/// Each record into the partition that the hash of its key chooses.
void place_by_key(Stream& stream, std::int32_t partitions);

/// The records spread evenly, whatever their keys. One partition is the old ones strung together in order.
void spread(Stream& stream, std::int32_t partitions);

/// These partitions, which exist, in this order. A number may repeat.
Stream choose_partitions(const Stream& stream, const std::vector<std::int32_t>& numbers);

}  // namespace galley
