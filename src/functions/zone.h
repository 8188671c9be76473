#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "base/calendar.h"
#include "spi/scalar.h"

namespace galley {

/// A time zone. It remembers what it has looked up, so that most rows cost two comparisons.
/// `seconds` are those since 1970 began in UTC, and an offset is the seconds that local clocks are ahead.
class Zone : public Prepared {
 public:
  struct Season {
    /// The tz database's: `CEST`, `LMT` or `+0545`.
    std::string abbreviation;
    bool summer = false;
  };

  /// An IANA name, `GMT+3` or one of Java's three-letter ids. As in Java, any other name means GMT.
  explicit Zone(std::string_view name);
  ~Zone();

  const std::string& id() const { return id_; }
  /// Whether the id is only an offset, such as `-05:00`.
  bool is_bare_offset() const { return id_.starts_with('-'); }

  std::int32_t offset_at(std::int64_t seconds) { return period_at(seconds).offset; }

  LocalTime local_time(std::int64_t milliseconds) {
    const std::int64_t seconds = floor_div(milliseconds, 1000);
    return {seconds + offset_at(seconds), static_cast<std::int32_t>(floor_mod(milliseconds, 1000)) * 1'000'000};
  }

  /// When clocks first showed a time. One that they skipped is read as if they had not yet been moved.
  std::int64_t seconds_at(LocalTime time);

  Season season_at(std::int64_t seconds);

 private:
  /// A time during which the offset does not change.
  struct Period {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::int32_t offset = 0;
  };
  class Rules;

  /// A slot serves three days, so few slots have to share two periods, and two years of data fit.
  static constexpr int slot_bits = 18;
  static constexpr std::size_t slot_count = 256;

  const Period& period_at(std::int64_t seconds) {
    Period& slot = recent_[static_cast<std::uint64_t>(seconds >> slot_bits) % slot_count];
    if (seconds < slot.begin || seconds >= slot.end) [[unlikely]] {
      slot = look_up(seconds);
    }
    return slot;
  }
  Period look_up(std::int64_t seconds);

  std::string id_;
  /// Null for a fixed offset.
  std::unique_ptr<Rules> rules_;
  std::int32_t fixed_offset_ = 0;
  std::array<Period, slot_count> recent_;
};

/// The longest IANA name that the text begins with, or an empty text.
std::string_view leading_zone_id(std::string_view text);

}  // namespace galley
