#include "formats/zone_database.h"

#include <gtest/gtest.h>

namespace galley {
namespace {

// Samoa skipped a whole day in 2011, and Lord Howe moves its clocks by half an hour.
TEST(ZoneDatabase, AnOffsetDoesNotDependOnTheTimeAskedBefore) {
  using namespace std::chrono;
  constexpr local_seconds start = local_days(year(2011) / January / 1);
  constexpr int steps = 2 * 24 * 400;
  for (const char* name : {"Europe/London", "America/Los_Angeles", "Pacific/Apia", "Australia/Lord_Howe"}) {
    const time_zone& zone = *find_zone(name);
    for (int step = -steps; step <= steps; ++step) {
      const local_seconds time = start + minutes(30) * (steps - std::abs(step));
      ASSERT_EQ(zone_offset(zone, time), zone.get_info(time).first.offset) << name << " at step " << step;
    }
  }
}

}  // namespace
}  // namespace galley
