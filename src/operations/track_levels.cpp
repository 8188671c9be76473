#include "operations/track_levels.h"

#include "functions/track_parts.h"

namespace galley {

void keep_level_attributes(Stream& tracks, Value::Tag level, const NameList& names) {
  tracks.set_geometry(RecordType::track, {call(kernels::keep_part_attributes(level, names), {tracks.segments()})});
  (level == Value::Tag::segment ? tracks.segment_declared : tracks.point_declared) = names;
}

void drop_empty_tracks(Stream& tracks) { tracks.apply(op::Filter{call(kernels::has_segments(), {tracks.segments()})}); }

}  // namespace galley
