#include "formats/zone_database.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"

namespace galley {
namespace {

std::mutex zone_mutex;

const std::chrono::tzdb& zone_database() {
  try {
    return std::chrono::get_tzdb();
  } catch (const std::runtime_error& error) {
    throw Error(Code::io, "cannot read the time zone database: {}", error.what());
  }
}

}  // namespace

const std::chrono::time_zone* find_zone(std::string_view name) {
  // A static also shows the thread sanitizer that the database was read before any use.
  static const std::chrono::tzdb& all = zone_database();
  // `locate_zone` would throw, which is too slow for a column of unknown names.
  const bool is_known = std::ranges::binary_search(all.zones, name, {}, &std::chrono::time_zone::name) ||
                        std::ranges::binary_search(all.links, name, {}, &std::chrono::time_zone_link::name);
  return is_known ? all.locate_zone(name) : nullptr;
}

std::chrono::sys_info zone_info(const std::chrono::time_zone& zone, std::chrono::sys_seconds time) {
  const std::scoped_lock lock(zone_mutex);
  return zone.get_info(time);
}

std::chrono::local_info zone_info(const std::chrono::time_zone& zone, std::chrono::local_seconds time) {
  const std::scoped_lock lock(zone_mutex);
  return zone.get_info(time);
}

}  // namespace galley
