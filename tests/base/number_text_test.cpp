#include "base/number_text.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/random.h"

namespace galley {
namespace {

TEST(NumberText, ADoubleWithFewDecimalsIsWrittenByItsShortestDigits) {
  Random random(1);
  for (int round = 0; round < 100'000; ++round) {
    const auto digits = static_cast<double>(random.next() % 1'000'000'000'000'000 >> random.below(50));
    const double value = (round % 2 ? digits : -digits) / std::pow(10, random.below(11));
    if (std::abs(value) < 1e-3 || std::abs(value) >= 1e7) continue;
    std::array<char, number_text_room> room;
    const std::string shortest(room.data(),
                               std::to_chars(room.begin(), room.end(), value, std::chars_format::fixed).ptr);
    ASSERT_EQ(number_text(value), shortest.contains('.') ? shortest : shortest + ".0");
  }
  EXPECT_EQ(number_text(0.001), "0.001");
  EXPECT_EQ(number_text(9'999'999.99999999), "9999999.99999999");
}

}  // namespace
}  // namespace galley
