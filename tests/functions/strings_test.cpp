#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <ctime>

#include "support/text_calls.h"

namespace galley {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view high_half = "\xED\xA0\xBC";
constexpr std::string_view low_half = "\xED\xBD\xB2";

TEST(Strings, CountUtf16Units) {
  EXPECT_EQ(text_call("STR_LENGTH", "aж🍲"), "4");
  EXPECT_EQ(text_call("STR_SLICE", "galley", 1, 4), "all");
  EXPECT_EQ(text_call("STR_SLICE", "ж🍲b", 1, 4), "🍲b");
  EXPECT_EQ(text_call("STR_SLICE", "ж🍲b", 1, 2), high_half);
  EXPECT_EQ(text_call("STR_SLICE", "ж🍲b", 2, 3), low_half);
  EXPECT_EQ(text_call("STR_SLICE", "ж🍲b", 2, 2), "");
  for (const auto& [from, to] : {std::pair{-1, 1}, {2, 1}, {0, 3}}) {
    EXPECT_THAT(text_call_error("STR_SLICE", "aж", from, to), HasSubstr("whose length is 2"));
  }
}

TEST(Strings, HalfOfAPairIsPartOfTheWhole) {
  EXPECT_EQ(text_call("STR_STARTS", "🍲", high_half), "true");
  EXPECT_EQ(text_call("STR_STARTS", "🍲", low_half), "false");
  EXPECT_EQ(text_call("STR_ENDS", "🍲", low_half), "true");
  EXPECT_EQ(text_call("STR_CONTAINS", "a🍲b", low_half), "true");
  EXPECT_EQ(text_call("STR_FORMAT", "%s%s", high_half, low_half), "🍲");
  EXPECT_EQ(text_call("STR_BASE64", high_half), text_call("STR_BASE64", "?"));
  EXPECT_EQ(text_call("DIGEST", high_half, "MD5"), text_call("DIGEST", "?", "MD5"));
}

TEST(Strings, FindShortAndLongParts) {
  EXPECT_EQ(text_call("STR_CONTAINS", "", ""), "true");
  EXPECT_EQ(text_call("STR_CONTAINS", std::string(99, 'a') + "b", std::string(50, 'a') + "b"), "true");
  EXPECT_EQ(text_call("STR_CONTAINS", std::string(99, 'a'), std::string(50, 'a') + "b"), "false");
}

TEST(Strings, MapCaseAsUnicode13Does) {
  EXPECT_EQ(text_call("STR_UPPER", "`az{"), "`AZ{");
  EXPECT_EQ(text_call("STR_LOWER", "@AZ["), "@az[");
  EXPECT_EQ(text_call("STR_UPPER", "Straße ﬁn ᾳ 𐐩"), "STRASSE FIN ΑΙ 𐐁");
  EXPECT_EQ(text_call("STR_LOWER", "İ"), "i\u0307");
  EXPECT_EQ(text_call("STR_LOWER", "ΟΔΟΣ Σ ΑΣ-Α Α1Σ"), "οδος σ ασ-α α1ς");
  EXPECT_EQ(text_call("STR_UPPER", "ɤ"), "ɤ");  // Its capital came with Unicode 16.
}

TEST(Base64, PaddingIsCompleteOrAbsent) {
  EXPECT_EQ(text_call("STR_BASE64", "чай🍵?"), "0YfQsNC58J+NtT8=");
  EXPECT_EQ(text_call("STR_DECODE64", "0YfQsNC58J+NtT8="), "чай🍵?");
  EXPECT_EQ(text_call("STR_DECODE64", "Zh"), "f");
  EXPECT_EQ(text_call("STR_DECODE64", "Yf9i"), "a\uFFFDb");
  for (const char* text : {"Z", "Zg=", "Zmk==", "Zmln=", "=", "Zg==Zg==", "Zm-n", "Zg\n"}) {
    EXPECT_THAT(text_call_error("STR_DECODE64", text), HasSubstr("is not Base64")) << text;
  }
}

TEST(Format, WritesAnyValue) {
  EXPECT_EQ(text_call("STR_FORMAT", "[%4s][%-4.2S][%3%]%n", "🍲", "чай"), "[  🍲][ЧА  ][  %]\n");
  EXPECT_EQ(text_call("STR_FORMAT", "%b %b %B %h %c", Value(), false, 0, "tea", 1078), "false false TRUE 1c010 ж");
  EXPECT_EQ(text_call("STR_FORMAT", "%05d %<.2f %<X", Value()), " null nu NULL");
  EXPECT_EQ(text_call("STR_FORMAT", "%2$s %1$s %<s %s %s", "a", "b", "surplus"), "b a a a b");
}

TEST(Format, WritesWholeNumbers) {
  EXPECT_EQ(text_call("STR_FORMAT", "%05d %<(d %<x", -42), "-0042 (42) ffffffd6");
  EXPECT_EQ(text_call("STR_FORMAT", "%+,012d %<#o %<#010X", 1234567), "+001,234,567 04553207 0X0012D687");
  EXPECT_EQ(text_call("STR_FORMAT", "%d %<x", INT64_MIN), "-9223372036854775808 8000000000000000");
}

TEST(Format, WritesDoublesAsJavaDoes) {
  struct Case {
    std::string_view format;
    double value;
    std::string_view text;
  };
  const std::vector<Case> cases{
      {"%.2f", 2.675, "2.68"},
      {"%.0f", 0.5, "1"},
      {"%#.0f", 2.5, "3."},
      {"%.1f", -0.04, "-0.0"},
      {"%.2f", 0.006, "0.01"},
      {"%.20f", 0.1, "0.10000000000000000000"},
      {"%,.1f", 999999.95, "1,000,000.0"},
      {"%(010.1f", -2.25, "(000002.3)"},
      {"% f", 1e+25, " 10000000000000000000000000.000000"},
      {"%e", 12345.678, "1.234568e+04"},
      {"%.0E", 9.5e-100, "1E-99"},
      {"%e", 0.0, "0.000000e+00"},
      {"%g", 0.0001, "0.000100000"},
      {"%g", 9.9999e-05, "9.99990e-05"},
      {"%g", 999999.5, "1.00000e+06"},
      {"%,.8g", 1234567.891, "1,234,567.9"},
      {"%.0g", 15.0, "2e+01"},
      {"%g", 0.0, "0.00000"},
      {"%a", 0.1, "0x1.999999999999ap-4"},
      {"%A", -1.0, "-0X1.0P0"},
      {"%.1a", 1.03125, "0x1.0p0"},
      {"%.1a", 1.999, "0x1.0p1"},
      {"%a", 5e-324, "0x0.0000000000001p-1022"},
      {"%.2a", 5e-324, "0x1.00p-1074"},
      {"%+010a", 1.0, "+0x001.0p0"},
      {"%+06f", std::nan(""), "   NaN"},
      {"%(012f", -HUGE_VAL, "  (Infinity)"},
      {"%+E", HUGE_VAL, "+INFINITY"},
  };
  for (const auto& [format, value, text] : cases) EXPECT_EQ(text_call("STR_FORMAT", format, value), text) << format;
}

TEST(Format, WritesTimesInTheMachinesZone) {
  const std::time_t seconds = 1709210096;
  std::tm fields{};
  localtime_r(&seconds, &fields);
  std::array<char, 200> expected{};
  std::strftime(expected.data(), expected.size(), "%F %T %D %I %j %B %a %z %Z", &fields);
  const std::int64_t time = seconds * 1000 + 78;
  EXPECT_EQ(text_call("STR_FORMAT", "%tF %<tT %<tD %<tI %<tj %<tB %<ta %<tz %<tZ", time), expected.data());
  EXPECT_EQ(text_call("STR_FORMAT", "%tQ %<ts %<tL %<tN", time), "1709210096078 1709210096 078 078000000");
  EXPECT_EQ(text_call("STR_FORMAT", "%tL", std::int64_t{-1}), "999");
}

TEST(Format, RefusesWhatDoesNotFit) {
  for (const char* format : {"%", "%q", "%D", "%tq", "%-d", "%0d", "%-05d", "%+ d", "%++d", "%#s", "%,x", "%.2d", "%.f",
                             "%5n", "%0$s", "%<s"}) {
    EXPECT_THAT(text_call_error("STR_FORMAT", format, 1), HasSubstr("invalid format")) << format;
  }
  EXPECT_THAT(text_call_error("STR_FORMAT", "%9999999999s", 1), HasSubstr("number above"));
  EXPECT_THAT(text_call_error("STR_FORMAT", "%s %s", 1), HasSubstr("needs argument 2"));
  EXPECT_THAT(text_call_error("STR_FORMAT", "%f", "1.5"), HasSubstr("takes a Double, not the String '1.5'"));
  EXPECT_THAT(text_call_error("STR_FORMAT", "%d", 1.5), HasSubstr("takes an Integer or a Long"));
  EXPECT_THAT(text_call_error("STR_FORMAT", "%c", -1), HasSubstr("code point"));
  EXPECT_THAT(text_call_error("STR_FORMAT", "%tY", 1), HasSubstr("takes a Long"));
}

TEST(Digest, AgreesWithJava) {
  std::string text;
  for (int i = 0; i < 300; ++i) text += "щи";
  const std::vector<std::pair<std::string_view, std::string>> beginnings{
      {"MD2", "51639eea8ed1d0a5203515858aae2d8b"},         {"MD5", "9de6b5473114ed97f5166a6cfd2bf55a"},
      {"SHA-1", "18d6022a723c2329c654ef5b63e64415"},       {"SHA-224", "f60938c1527d12f95857f1af2f03ec02"},
      {"SHA-256", "da91b8faa4ba507f20aacad3d56aeabe"},     {"SHA-384", "7e60b06238e477d9a487641c57726851"},
      {"SHA-512/224", "e9b7b6f7daeefd727ae13ee31ad8d743"}, {"SHA-512/256", "ab9a1199eb42e2c0dfa199e5102ed7f3"},
      {"SHA3-224", "12c24b8a11ac29169527b3b8b2b99d81"},    {"SHA3-256", "9e58c01a7050a7c63719a360d3c3b9ca"},
      {"SHA3-384", "481ed1b5d80f495be69f4f22e13f109c"},    {"SHA-512", "3ca6708a15799451e7675e4f4dfb7196"},
      {"SHA3-512", "4e7940fdb41ccb61f1e2ced977b8dd07"},
  };
  for (const auto& [name, beginning] : beginnings) EXPECT_THAT(text_call("DIGEST", text, name), StartsWith(beginning));
  EXPECT_EQ(text_call("DIGEST", "abc", "MD2"), "da853b0d3f88d99b30283a69e6ded6bb");
}

TEST(Digest, KnowsOnlyJavasNames) {
  EXPECT_EQ(text_call("DIGEST", "", "SUN sha"), "da39a3ee5e6b4b0d3255bfef95601890afd80709");
  EXPECT_EQ(text_call("DIGEST", "", "sha512/256"), text_call("DIGEST", "", "SHA-512/256"));
  for (const char* name : {"", "SHA3256", "RIPEMD160", "BC MD5"}) {
    EXPECT_THAT(text_call_error("DIGEST", "", name), HasSubstr("no digest algorithm")) << name;
  }
}

}  // namespace
}  // namespace galley
