#pragma once

#include "spi/aggregate.h"
#include "spi/function.h"
#include "spi/table_function.h"

// While tracks are gathered and sorted, their points are packed into bytes, which take a tenth of the room of records.
namespace galley {

/// What the points of a track are made of.
struct PointLayout {
  enum class Source { user, segment_id, latitude, longitude, time, packed };

  struct Attribute {
    std::string name;
    Source source;
  };

  /// No name comes twice.
  std::vector<Attribute> attributes;
  bool has_segment_ids = false;
};

inline constexpr const char* user_attribute = "_userid";
inline constexpr const char* segment_attribute = "_trackid";
inline constexpr const char* time_attribute = "_ts";

/// Of (time, latitude, longitude, values...): the segment id if there are any, and then each `packed` attribute.
const FunctionPtr& pack_point();

/// Strings the packed points of a group together.
const AggregatePtr& gather_points();

/// The least Double.
const AggregatePtr& earliest_time();

/// Of (user, gathered points): one row of the user and the boxed segments, with the points in the order of their times.
/// Only few tracks are boxed at a time.
TableFunctionPtr unpack_track(PointLayout layout);

}  // namespace galley
