#include "formats/zone_database.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"

namespace galley {
namespace {

constexpr std::pair<std::string_view, std::string_view> zone_aliases[] = {
    {"ACT", "Australia/Darwin"},
    {"AET", "Australia/Sydney"},
    {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"},
    {"AST", "America/Anchorage"},
    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"},
    {"CNT", "America/St_Johns"},
    {"CST", "America/Chicago"},
    {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},
    {"IET", "America/Indiana/Indianapolis"},
    {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},
    {"MIT", "Pacific/Apia"},
    {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},
    {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"},
    {"PST", "America/Los_Angeles"},
    {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"},
};

std::mutex zone_mutex;

const std::chrono::tzdb& zone_database() {
  try {
    return std::chrono::get_tzdb();
  } catch (const std::runtime_error& error) {
    throw Error(Code::io, "cannot read the time zone database: {}", error.what());
  }
}

}  // namespace

std::string_view unaliased_zone(std::string_view name) {
  for (const auto& [short_id, long_id] : zone_aliases) {
    if (name == short_id) return long_id;
  }
  return name;
}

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

std::chrono::seconds zone_offset(const std::chrono::time_zone& zone, std::chrono::local_seconds time) {
  // Most rows are near the row before, and so need no lock.
  static thread_local struct {
    const std::chrono::time_zone* zone = nullptr;
    std::chrono::sys_seconds begin;
    std::chrono::sys_seconds end;
    std::chrono::seconds offset{};
  } last;
  // No offset is as much as a day, so no other period can show a time that is a day inside this one.
  constexpr std::chrono::days margin(1);
  const std::chrono::sys_seconds near(time.time_since_epoch());
  if (last.zone != &zone || near - margin < last.begin || near + margin >= last.end) {
    const std::scoped_lock lock(zone_mutex);
    const std::chrono::sys_info period = zone.get_info(time).first;
    last = {&zone, period.begin, period.end, period.offset};
  }
  return last.offset;
}

}  // namespace galley
