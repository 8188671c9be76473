#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/geometry.h"

// The tracks of GPX 1.0 and 1.1.
namespace galley {

struct GpxPoint {
  Position position;
  /// Since the start of 1970.
  std::optional<std::int64_t> milliseconds;
};

struct GpxTrack {
  std::optional<std::string> name;
  std::vector<std::vector<GpxPoint>> segments;
};

/// Each `trk` of a document. A point without a valid position is left out, and an unreadable time counts as none.
std::vector<GpxTrack> read_gpx(std::string_view text);

/// A document on one line. A position that is out of range is an error.
std::string gpx_of(const GpxTrack& track);

}  // namespace galley
