#pragma once

#include "operations/stream.h"
#include "spi/sink.h"

// The two ends of a stream.
namespace galley {

enum class Keying { hashcode, source, random };

Stream load(std::string name, const InputAdapter& adapter, const SourceHandle& handle,
            std::shared_ptr<const Source> source, Keying keying, Console& console);

/// The rows of a query as Columnar records in one partition, keyed as loaded ones are.
Stream stream_of_query(Rel query);

/// The declared attributes, and then any geometry, as a table of SQL, in columns that no other plan has.
Rel table_of(const Stream& stream);

/// A GEOMETRY has no radius. So Points that are written with these names get theirs as `_radius`, or else a warning.
Stream minding_radius(Stream stream, const std::vector<std::string>& names, Console& console);

/// The plan of what COPY writes: a column for each name, or PlainText's line, and then the partition.
Rel rows_to_write(Stream stream, const std::vector<std::string>& names, const OutputAdapter& adapter);

}  // namespace galley
