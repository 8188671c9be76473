#pragma once

#include "operations/stream.h"

// The two ends of a stream.
namespace galley {

enum class Keying { hashcode, source, random };

Stream load(std::string name, const InputAdapter& adapter, const SourceHandle& handle,
            std::shared_ptr<const Source> source, Keying keying);

/// The plan of what COPY writes: a column for each name, or PlainText's line, and then the partition.
Rel rows_to_write(Stream stream, const std::vector<std::string>& names);

}  // namespace galley
