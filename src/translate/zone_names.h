#pragma once

#include <string>
#include <string_view>

// The time zones that Impala knows by default: those of the IANA database, and Java's three-letter ids.
namespace galley::translate {

/// Letter case matters, and an offset such as `+02:00` is none.
bool is_zone_name(std::string_view name);

/// For Spark. It matches them all, and any other name in one of their areas.
std::string zone_name_regex();

}  // namespace galley::translate
