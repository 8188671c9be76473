#include "data/value_set.h"

#include <gtest/gtest.h>

#include <bitset>
#include <cmath>

#include "base/random.h"

namespace galley {
namespace {

/// The bounds are even, so the odd numbers stand for all that lies between two. The last bit is NULL.
constexpr int numbers = 25;
using Members = std::bitset<numbers + 1>;

Members members_of(const ValueSet& set) {
  Members members;
  for (int number = 0; number < numbers; ++number) members[number] = set.contains(Value(number - 1));
  return members.set(numbers, set.contains(Value()));
}

struct Drawn {
  Interval interval;
  Members members;
};

Drawn draw_interval(Random& random) {
  const auto bound = [&] { return random.next() % 8 == 0 ? Value() : Value(static_cast<int>(random.next() % 12) * 2); };
  Drawn drawn{{bound(), bound(), random.next() % 2 == 0, random.next() % 2 == 0}};
  const auto& [low, high, has_low, has_high] = drawn.interval;
  for (int number = -1; number < numbers - 1; ++number) {
    drawn.members[number + 1] =
        (low.is_null() || number >= low.as_int() + !has_low) && (high.is_null() || number <= high.as_int() - !has_high);
  }
  return drawn;
}

std::pair<ValueSet, Members> draw_set(Random& random) {
  std::vector<Interval> intervals;
  Members members;
  for (unsigned count = random.below(5); count > 0; --count) {
    const Drawn drawn = draw_interval(random);
    intervals.push_back(drawn.interval);
    members |= drawn.members;
  }
  members[numbers] = random.next() % 2 == 0;
  return {ValueSet(intervals, members[numbers]), members};
}

void expect_is(const ValueSet& set, Members members) {
  EXPECT_EQ(members_of(set), members);
  EXPECT_EQ(set.is_empty(), members.none());
  EXPECT_EQ(set.is_all(), members.all());
  const Members values = members.reset(numbers);
  EXPECT_EQ(set.intervals().size(), (values & ~(values << 1)).count()) << "intervals that touch are one";
}

TEST(ValueSet, AgreesWithASetOfBits) {
  Random random(1);
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    const auto [a, in_a] = draw_set(random);
    const auto [b, in_b] = draw_set(random);
    expect_is(a, in_a);
    expect_is(~a, ~in_a);
    expect_is(a | b, in_a | in_b);
    expect_is(a & b, in_a & in_b);
    if (const Drawn other = draw_interval(random); other.members.any()) {
      EXPECT_EQ(a.overlaps(other.interval), (in_a & other.members).any());
    }
    const ValueSet coarse = (a | b).coarsened(2);
    EXPECT_LE(coarse.intervals().size(), 2);
    EXPECT_TRUE(((in_a | in_b) & ~members_of(coarse)).none());
  }
}

TEST(ValueSet, HasTheOrderOfSql) {
  const ValueSet positive({{.low = Value(0.0), .has_low = false}});
  EXPECT_TRUE(positive.contains(Value(std::nan(""))));
  EXPECT_FALSE(positive.contains(Value(-0.0)));
  EXPECT_TRUE(ValueSet::of({{Value(0.0)}}).contains(Value(-0.0)));
  const ValueSet small_letters({{Value("a"), Value("z")}});
  EXPECT_FALSE(small_letters.contains(Value("B")));
  EXPECT_FALSE(small_letters.contains(Value("é")));
}

}  // namespace
}  // namespace galley
