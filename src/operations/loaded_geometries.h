#pragma once

#include "operations/stream.h"

// From the GEOMETRY field of a source to Points, Polygons or Tracks.
namespace galley {

/// Makes a record of each point, polygon or line feature in the attribute that stands for the field, members of
/// collections too. The lines of a MultiLineString are the segments of one Track. Other geometries give nothing.
void make_geometries(Stream& stream, SourceMetadata::Spatial spatial);

/// The same source, whose scans warn of what `make_geometries` leaves out. The console outlives it.
std::shared_ptr<const Source> warning_of_skipped_geometries(std::shared_ptr<const Source> source, std::string path,
                                                            Console& console);

}  // namespace galley
