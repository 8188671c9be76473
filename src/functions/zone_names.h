#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace galley {

class Zone;

/// Which of a zone's English names: `CEST`, `Central European Summer Time`, or either without regard to season.
struct ZoneNameStyle {
  bool full = false;
  bool seasonal = true;
};

/// Writes the names of zones, and keeps those that it has looked up.
class ZoneNamer {
 public:
  struct Names {
    std::string standard;
    std::string summer;
    std::string generic;
  };

  /// A zone without a name is given by its offset.
  void append_name(std::string& out, Zone& zone, std::int64_t seconds, ZoneNameStyle style);

 private:
  std::unordered_map<std::string, Names> brief_;
  std::unordered_map<std::string, Names> full_;
};

struct NamedZone {
  std::string_view name;
  std::string_view id;
};

/// The longest name that the text begins with, and the best known zone of that name. Both are empty if there is none.
NamedZone leading_zone_name(std::string_view text, bool full);

}  // namespace galley
