#pragma once

#include "operations/stream.h"

namespace galley {

enum class UnionKind { concatenate, exclusive, common };

/// TDL's UNION of at least one stream. Members that differ in type or declared attributes are an error.
Stream unite(UnionKind kind, std::vector<Stream> members);

/// One of each different pair of key and record.
void keep_distinct(Stream& stream);

/// The rows of all members in turn, with their partition numbers as they are. All else is the first member's.
Stream append_rows(std::vector<Stream> members);

}  // namespace galley
