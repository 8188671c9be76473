#include "functions/zone_names.h"

#include <unicode/locid.h>
#include <unicode/strenum.h>
#include <unicode/timezone.h>
#include <unicode/tznames.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "functions/instant.h"
#include "functions/zone.h"

namespace galley {
namespace {

using Names = ZoneNamer::Names;

// As in Java 17, a zone has one set of names for all of its history: the one of these two days, one in each season.
constexpr std::int64_t naming_days[] = {days_of(2021, 1, 15), days_of(2021, 7, 15)};

/// A name that several zones share stands for the first of these that has it.
constexpr std::string_view best_known_zones[] = {"GMT",
                                                 "UTC",
                                                 "America/New_York",
                                                 "America/Chicago",
                                                 "America/Denver",
                                                 "America/Los_Angeles",
                                                 "America/Halifax",
                                                 "Europe/London",
                                                 "Europe/Paris",
                                                 "Asia/Kolkata",
                                                 "Asia/Dubai",
                                                 "Pacific/Pago_Pago",
                                                 "Pacific/Honolulu"};

struct JavaNames {
  std::string_view id;
  std::string_view standard;
  std::string_view generic;
  std::string_view brief_generic;
};

/// Well-known zones that CLDR has renamed since Java 17, or for which Java has generic names of its own.
constexpr JavaNames java_names[] = {
    {"Africa/Lagos", "West Africa Standard Time", "West Africa Time", "WAT"},
    {"Asia/Taipei", "Taipei Standard Time", "Taipei Time", "CT"},
    {"Australia/Sydney", "Australian Eastern Standard Time", "Eastern Australia Time", "AET"},
    {"CET", "Central European Time", "Central European Time", "CET"},
    {"Europe/Dublin", "Greenwich Mean Time", "Irish Time", "IT"},
    {"Europe/Istanbul", "Turkey Time", "Turkey Time", "TRT"},
    {"Europe/London", "Greenwich Mean Time", "British Time", "BT"},
    {"Europe/Moscow", "Moscow Standard Time", "Moscow Time", "MT"},
    {"Pacific/Honolulu", "Hawaii-Aleutian Standard Time", "Hawaii-Aleutian Time", "HST"},
};

std::string to_utf8(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

void check(UErrorCode status) {
  if (U_FAILURE(status)) throw Error(Code::io, "cannot read the names of time zones: {}", u_errorName(status));
}

/// CLDR's English names, or the abbreviations that the tz database had before it changed to digits.
const icu::TimeZoneNames& name_table(bool full) {
  const auto load = [](auto create) {
    UErrorCode status = U_ZERO_ERROR;
    std::unique_ptr<icu::TimeZoneNames> table(create(icu::Locale::getUS(), status));
    check(status);
    return table;
  };
  static const auto english = load(icu::TimeZoneNames::createInstance);
  static const auto abbreviations = load(icu::TimeZoneNames::createTZDBInstance);
  return full ? *english : *abbreviations;
}

/// Empty if there is none.
std::string listed_name(const Zone& zone, bool full, UTimeZoneNameType type) {
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString id;
  icu::TimeZone::getCanonicalID(icu::UnicodeString::fromUTF8(zone.id()), id, status);
  if (U_FAILURE(status)) return {};
  icu::UnicodeString name;
  return to_utf8(name_table(full).getDisplayName(id, type, naming_days[0] * seconds_per_day * 1000.0, name));
}

/// False for digits, and for the local mean time from before there were zones.
bool is_name(std::string_view abbreviation) {
  return abbreviation != "LMT" && !abbreviation.starts_with('+') && !abbreviation.starts_with('-');
}

Names full_names(const Zone& zone) {
  Names names{.standard = listed_name(zone, true, UTZNM_LONG_STANDARD),
              .summer = listed_name(zone, true, UTZNM_LONG_DAYLIGHT),
              .generic = listed_name(zone, true, UTZNM_LONG_GENERIC)};
  if (names.generic.empty()) {
    constexpr std::string_view season = " Standard";
    names.generic = names.standard;
    if (const auto at = names.generic.find(season); at != std::string::npos) names.generic.erase(at, season.size());
  }
  return names;
}

Names brief_names(Zone& zone) {
  Names names{.standard = listed_name(zone, false, UTZNM_SHORT_STANDARD),
              .summer = listed_name(zone, false, UTZNM_SHORT_DAYLIGHT)};
  for (const std::int64_t day : naming_days) {
    const Zone::Season season = zone.season_at(day * seconds_per_day);
    if (is_name(season.abbreviation)) (season.summer ? names.summer : names.standard) = season.abbreviation;
  }
  // The S of `EST` is for Standard.
  names.generic = names.standard;
  if (names.generic.ends_with("ST")) names.generic.erase(names.generic.size() - 2, 1);
  return names;
}

Names names_of_zone(Zone& zone, bool full) {
  Names names = full ? full_names(zone) : brief_names(zone);
  if (const auto* const java = std::ranges::find(java_names, zone.id(), &JavaNames::id); java != std::end(java_names)) {
    if (full) names.standard = java->standard;
    names.generic = full ? java->generic : java->brief_generic;
  }
  return names;
}

/// The ids of zones by their names.
using ZoneIndex = std::map<std::string, std::string, std::less<>>;

ZoneIndex index_zones(bool full) {
  std::vector<std::string> ids(std::begin(best_known_zones), std::end(best_known_zones));
  // CLDR groups the zones that share their names, and picks one of each group for the world at large.
  UErrorCode status = U_ZERO_ERROR;
  const icu::TimeZoneNames& table = name_table(true);
  const std::unique_ptr<icu::StringEnumeration> groups(table.getAvailableMetaZoneIDs(status));
  check(status);
  while (const icu::UnicodeString* const group = groups->snext(status)) {
    icu::UnicodeString id;
    ids.push_back(to_utf8(table.getReferenceZoneID(*group, "001", id)));
  }
  ZoneIndex index;
  for (const std::string& id : ids) {
    Zone zone(id);
    const Names names = names_of_zone(zone, full);
    for (const std::string& name : {names.standard, names.summer, names.generic}) index.try_emplace(name, id);
  }
  index.erase("");
  return index;
}

const ZoneIndex& zone_index(bool full) {
  if (full) {
    static const ZoneIndex by_full_name = index_zones(true);
    return by_full_name;
  }
  static const ZoneIndex by_abbreviation = index_zones(false);
  return by_abbreviation;
}

}  // namespace

void ZoneNamer::append_name(std::string& out, Zone& zone, std::int64_t seconds, ZoneNameStyle style) {
  const Zone::Season season = zone.season_at(seconds);
  if (zone.is_bare_offset() || (style.seasonal && !style.full && is_name(season.abbreviation))) {
    out += season.abbreviation;
    return;
  }
  auto& known = style.full ? full_ : brief_;
  auto found = known.find(zone.id());
  if (found == known.end()) found = known.emplace(zone.id(), names_of_zone(zone, style.full)).first;
  const Names& names = found->second;
  const std::string& name = !style.seasonal ? names.generic : season.summer ? names.summer : names.standard;
  out += name;
  if (name.empty()) append_offset(out += "GMT", zone.offset_at(seconds), full_gmt_offset);
}

NamedZone leading_zone_name(std::string_view text, bool full) {
  const ZoneIndex& index = zone_index(full);
  // The names that begin a text sort before it, the longest last.
  for (const auto& [name, id] : std::ranges::subrange(index.begin(), index.upper_bound(text)) | std::views::reverse) {
    if (text.starts_with(name)) return {name, id};
    if (name.front() != text.front()) break;
  }
  return {};
}

}  // namespace galley
