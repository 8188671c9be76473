#pragma once

#include <chrono>
#include <string_view>

// The library fills in a zone's changes as it is asked. Its own lock for that is hidden from the thread sanitizer, so
// all questions go through one that can be checked.
namespace galley {

/// The tz database's name for one of Java's three-letter ids, and any other name as it is.
std::string_view unaliased_zone(std::string_view name);

/// Null if there is none. The first call reads the database, which takes some milliseconds.
const std::chrono::time_zone* find_zone(std::string_view name);

std::chrono::sys_info zone_info(const std::chrono::time_zone& zone, std::chrono::sys_seconds time);

/// How far the zone's clocks are ahead when they show a time. Around a change, it is the earlier offset.
std::chrono::seconds zone_offset(const std::chrono::time_zone& zone, std::chrono::local_seconds time);

}  // namespace galley
