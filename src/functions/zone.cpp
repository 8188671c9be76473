#include "functions/zone.h"

#include <algorithm>
#include <chrono>
#include <map>

#include "formats/zone_database.h"
#include "functions/instant.h"

namespace galley {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t earliest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t latest = std::numeric_limits<std::int64_t>::max();

// No zone changes before the first of these years, and from the second on all only repeat with the calendar. Asking
// about no other times keeps the library within its range of years, and its list of changes short.
constexpr std::int64_t history_begin = days_of(1700, 1, 1) * seconds_per_day;
constexpr std::int64_t cycle_begin = days_of(2100, 1, 1) * seconds_per_day;
constexpr std::int64_t cycle_length = days_per_cycle * seconds_per_day;

constexpr std::size_t longest_zone_id = 40;

constexpr std::pair<std::string_view, std::int32_t> bare_offset_hours[] = {{"EST", -5}, {"MST", -7}, {"HST", -10}};

/// `GMT`, a sign, and `h`, `hh`, `hmm`, `hhmm`, `h:mm` or `hh:mm`.
std::optional<std::int32_t> parse_gmt_offset(std::string_view name) {
  DateScanner scanner{name};
  const bool negative = scanner.take("GMT-");
  if (!negative && !scanner.take("GMT+")) return std::nullopt;
  const std::size_t digits = scanner.count_digits(4);
  if (digits == 0) return std::nullopt;
  const std::int64_t hours = *scanner.take_digits(digits > 2 ? digits - 2 : digits);
  const auto minutes = scanner.rest.empty() ? 0 : scanner.take_pair(digits > 2 ? "" : ":", 59);
  if (hours > 23 || !minutes || !scanner.rest.empty()) return std::nullopt;
  const auto size = static_cast<std::int32_t>(hours * 3600 + *minutes * 60);
  if (size > greatest_offset) throw Error(Code::data, "the zone {} is more than 18 hours from GMT", shown(name));
  return negative ? -size : size;
}

/// The length of the whole cycles between `cycle_begin` and a time.
std::int64_t repeated_seconds(std::int64_t seconds) {
  return seconds < cycle_begin ? 0 : (seconds - cycle_begin) / cycle_length * cycle_length;
}

}  // namespace

class Zone::Rules {
 public:
  explicit Rules(const chrono::time_zone& zone) : zone_(zone) {}

  Period period_at(std::int64_t seconds) {
    const std::int64_t shift = repeated_seconds(seconds);
    const Period period = known_at(seconds - shift).period;
    if (shift > 0) return {std::max(period.begin, cycle_begin) + shift, period.end + shift, period.offset};
    return {period.begin <= history_begin ? earliest : period.begin, period.end, period.offset};
  }

  Season season_at(std::int64_t seconds) { return known_at(seconds - repeated_seconds(seconds)).season; }

 private:
  struct Known {
    Period period;
    Season season;
  };

  const Known& known_at(std::int64_t seconds) {
    seconds = std::max(seconds, history_begin);
    const auto found = known_by_end_.upper_bound(seconds);
    if (found != known_by_end_.end() && found->second.period.begin <= seconds) return found->second;
    const chrono::sys_info info = zone_info(zone_, chrono::sys_seconds(chrono::seconds(seconds)));
    const Period period{.begin = info.begin.time_since_epoch().count(),
                        .end = std::min<std::int64_t>(info.end.time_since_epoch().count(), cycle_begin + cycle_length),
                        .offset = static_cast<std::int32_t>(info.offset.count())};
    return known_by_end_.insert_or_assign(period.end, Known{period, {info.abbrev, is_summer(info)}}).first->second;
  }

  bool is_summer(const chrono::sys_info& info) const {
    if (info.save.count() != 0) return info.save.count() > 0;
    // Ireland's standard time is that of its summers, and its winters have a negative saving.
    return info.end - info.begin < chrono::years(1) && zone_info(zone_, info.end).save.count() < 0;
  }

  const chrono::time_zone& zone_;
  /// Each question takes a lock, so each is asked once.
  std::map<std::int64_t, Known> known_by_end_;
};

Zone::Zone(std::string_view name) : id_("GMT") {
  name = unaliased_zone(name);
  const auto* const bare =
      std::ranges::find_if(bare_offset_hours, [&](const auto& zone) { return zone.first == name; });
  if (name == "UTC" || name == "GMT") {
    id_ = name;
  } else if (bare != std::end(bare_offset_hours)) {
    fixed_offset_ = bare->second * 3600;
    id_.clear();
    append_offset(id_, fixed_offset_);
  } else if (const auto offset = parse_gmt_offset(name)) {
    fixed_offset_ = *offset;
    append_offset(id_, fixed_offset_, full_gmt_offset);
  } else if (const chrono::time_zone* const zone = find_zone(name)) {
    rules_ = std::make_unique<Rules>(*zone);
    id_ = name;
  }
}

Zone::~Zone() = default;

Zone::Period Zone::look_up(std::int64_t seconds) {
  return rules_ ? rules_->period_at(seconds) : Period{earliest, latest, fixed_offset_};
}

std::int64_t Zone::seconds_at(LocalTime time) {
  // No offset is as much as a day.
  Period period = period_at(time.seconds - seconds_per_day);
  while (time.seconds - period.offset >= period.end) {
    const Period next = period_at(period.end);
    if (time.seconds - next.offset < next.begin) break;
    period = next;
  }
  return time.seconds - period.offset;
}

Zone::Season Zone::season_at(std::int64_t seconds) { return rules_ ? rules_->season_at(seconds) : Season{id_}; }

std::string_view leading_zone_id(std::string_view text) {
  std::string_view id = text.substr(0, longest_zone_id);
  while (!id.empty() && !find_zone(id)) id.remove_suffix(1);
  return id;
}

}  // namespace galley
