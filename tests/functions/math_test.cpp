#include <gtest/gtest.h>

#include <limits>

#include "base/error.h"
#include "base/number.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "functions/arrays.h"
#include "functions/library.h"

namespace galley {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr auto least_long = std::numeric_limits<std::int64_t>::min();
constexpr auto greatest_long = std::numeric_limits<std::int64_t>::max();
constexpr auto greatest_int = std::numeric_limits<std::int32_t>::max();

Value call_boxed(std::string_view name, const std::vector<Value>& arguments) {
  static const Registry registry = [] {
    Registry made;
    add_array_functions(made);
    add_h3_functions(made);
    add_math_functions(made);
    return made;
  }();
  Random random(0);
  return (*registry.functions.find(name))->make_kernel()->call(arguments, random);
}

std::string call(std::string_view name, const auto&... arguments) {
  return text_of(call_boxed(name, {Value(arguments)...}));
}

Value array_of(const auto&... elements) { return Value::array({Value(elements)...}); }

TEST(Math, RoundingIsExactAndSaturates) {
  EXPECT_EQ(call("ROUND", 0.49999999999999994), "0");
  EXPECT_EQ(call("ROUND", -0.5), "0");
  EXPECT_EQ(call("ROUND", -0.5000000000000001), "-1");
  EXPECT_EQ(call("ROUND", 4503599627370497.0), "4503599627370497");
  EXPECT_EQ(call("ROUND", -infinity), "-9223372036854775808");
  EXPECT_EQ(call("ROUND", not_a_number), "0");
}

TEST(Math, DecimalLogarithmIsExactForPowersOfTen) {
  for (int exponent = -307; exponent <= 308; ++exponent) {
    EXPECT_EQ(call_boxed("LG", {Value(*parse_double(formatted("1e{}", exponent)))}).as_double(), exponent);
  }
}

TEST(Math, ExtremesTellZerosApartAndYieldToNaN) {
  EXPECT_EQ(call("MIN", 0.0, -0.0, 0.0), "-0.0");
  EXPECT_EQ(call("MAX", -0.0, 0.0, -0.0), "0.0");
  for (const char* name : {"MIN", "MAX"}) {
    EXPECT_EQ(call(name, not_a_number, 1.0), "NaN");
    EXPECT_EQ(call(name, -infinity, not_a_number, infinity), "NaN");
    EXPECT_EQ(call(name), "null");
  }
}

TEST(Math, MeanIsCompensated) {
  EXPECT_EQ(call("MEAN", 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1), "0.1");
  EXPECT_EQ(call("MEAN", infinity, 1.0), "Infinity");
  EXPECT_EQ(call("MEAN", infinity, -infinity), "NaN");
  EXPECT_EQ(call("MEAN"), "null");
  EXPECT_EQ(call("ARR_MEAN", array_of()), "NaN");
  EXPECT_THROW(call("ARR_MEAN", array_of(1, Value())), Error);
}

TEST(Math, MedianSortsNaNLast) {
  EXPECT_EQ(call("MEDIAN", not_a_number, 2.0, -not_a_number, 1.0, 3.0), "3.0");
  EXPECT_EQ(call("MEDIAN", 0.0, -0.0, -1.0), "-0.0");
  EXPECT_EQ(call("ARR_MEDIAN", array_of(8, "2", 5.5, 1)), "3.75");
  EXPECT_EQ(call("ARR_MEDIAN", array_of()), "null");
}

TEST(Arrays, RangesReachTheEndsOfALong) {
  EXPECT_EQ(text_of(range_array(Number(greatest_long - 1), Number(infinity))),
            "[9223372036854775806, 9223372036854775807]");
  EXPECT_EQ(text_of(range_array(Number(least_long + 1), Number(least_long))),
            "[-9223372036854775807, -9223372036854775808]");
  EXPECT_TRUE(same_value(range_array(Number(1), Number(0)), array_of(1, 0)));
  EXPECT_TRUE(same_value(range_array(Number(1), Number(1.9)), array_of(std::int64_t{1})));
}

TEST(Arrays, HugeLengthsAreRefused) {
  EXPECT_THROW(range_array(Number(least_long), Number(greatest_long)), Error);
  EXPECT_THROW(call("ARR_FILL", greatest_int, 0), Error);
  EXPECT_THROW(call("ARR_SLICE", array_of(1), 0, greatest_int), Error);
}

TEST(Arrays, IndexesAreChecked) {
  EXPECT_EQ(call("ARR_INSERT", array_of(1), 1, 2), "[1, 2]");
  EXPECT_THROW(call("ARR_INSERT", array_of(1), 2, 2), Error);
  EXPECT_EQ(call("ARR_SLICE", array_of(1), 1, 2), "[null]");
  EXPECT_THROW(call("ARR_SLICE", array_of(1), 1, 0), Error);
  EXPECT_THROW(call("ARR_ITEM", array_of(1), -1), Error);
  EXPECT_EQ(call("ARR_PUT", "alone", 0, 1), "alone");
  EXPECT_THROW(call("ARR_PUT", Value(), 0, 1), Error);
}

TEST(Arrays, StoredTextsOutliveTheirSource) {
  const Value array = array_of(1);
  std::string text = "kept";
  std::vector<Value> arguments{array, Value(0)};
  arguments.push_back(Value::borrowing(text));
  EXPECT_EQ(text_of(call_boxed("ARR_PUT", arguments)), "1");
  text.front() = '?';
  EXPECT_EQ(text_of(array), "[kept]");
}

TEST(Arrays, JoiningMendsSurrogatePairs) {
  const std::u16string_view pair = u"🍲";
  EXPECT_EQ(call("ARR_JOIN", array_of(from_utf16(pair.substr(0, 1)), from_utf16(pair.substr(1))), ""), "🍲");
}

TEST(H3, NeedsALevelAndFiniteCoordinates) {
  EXPECT_EQ(call("H3", 15, 48.8584, 2.2945), "8f1fb46741a12d5");
  EXPECT_EQ(call("H3", 5, 95.0, 40.0), "85031027fffffff");
  EXPECT_THROW(call("H3", -1, 0.0, 0.0), Error);
  EXPECT_THROW(call("H3", 5, not_a_number, 0.0), Error);
  EXPECT_THROW(call("H3", 5, 0.0, infinity), Error);
}

}  // namespace
}  // namespace galley
