#pragma once

#include "operations/stream.h"

// Steps on the lower levels of a stream of Tracks.
namespace galley {

/// Leaves each segment, or each point, just these attributes, NULL where absent, and declares them. `level` is the tag
/// of a segment or of a Point.
void keep_level_attributes(Stream& tracks, Value::Tag level, const NameList& names);

/// Drops the tracks that have no segment.
void drop_empty_tracks(Stream& tracks);

}  // namespace galley
