#pragma once

#include <set>

#include "data/geometry.h"
#include "spi/source.h"

// How a source with a GEOMETRY field decides what TDL makes of it.
namespace galley {

/// The choice of the option `geometry` that leaves the records Columnar.
inline constexpr std::string_view geometry_as_column = "COLUMN";

OptionSpec geometry_option();

/// Whether the adapter has that option. A POINT, POLYGON or TRACK list is then its handle's list of columns.
bool takes_geometry_lists(const InputAdapter& adapter);

/// The type of the records that a geometry gives. Nothing for a collection, whose members may differ.
std::optional<RecordType> family_of(Geometry::Form form);

/// Goes by the handle's list, its option, or else the types `found` in the data, of which there must then be one.
std::optional<SourceMetadata::Spatial> settle_geometry(const SourceHandle& handle, std::size_t field,
                                                       const std::set<RecordType>& found);

}  // namespace galley
