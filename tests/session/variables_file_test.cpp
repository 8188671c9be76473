#include "session/variables_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"

namespace galley {
namespace {

using testing::HasSubstr;

/// Each String variable as `name=<value>`.
std::string listed(std::string_view text) {
  SourceText source;
  source.append("vars", text);
  std::string result;
  for (const auto& [name, value] : parse_variables(source)) result += formatted("{}=<{}>", name, value.as_string());
  return result;
}

/// The report of an error in the second of two files.
std::string failure(std::string_view text) {
  SourceText source;
  source.append("first", "a=1\nb=2");
  source.append("second", text);
  try {
    parse_variables(source);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), Code::usage);
    return error.report();
  }
  return "parsed";
}

bool is_array_of(std::string_view text, std::vector<Value> items) {
  return same_value(variable_value("v", text), Value::array(std::move(items)));
}

TEST(VariablesFile, NamesEndAtASeparator) {
  EXPECT_EQ(listed("\xEF\xBB\xBF"
                   "a=1\r\n \t\fb : 2 \rc 3\nd\ne==4\nf\\ \\:g=#5"),
            "a=<1>b=<2 >c=<3>d=<>e=<=4>f :g=<#5>");
}

TEST(VariablesFile, AnOddBackslashContinuesAllButComments) {
  EXPECT_EQ(listed("# x\\\na=1\\\r\n   #2\n! y\n\nb=\\\\\nc=3\\\n\nd=4\\"), "a=<1#2>b=<\\>c=<3>d=<4>");
}

TEST(VariablesFile, Escapes) {
  EXPECT_EQ(listed("a=\\t\\n\\r\\f\\q\\u00\\\n e9\\ud83d\\uDE00"), "a=<\t\n\r\fq\u00e9\U0001F600>");
}

TEST(VariablesFile, TheLastDefinitionCounts) { EXPECT_EQ(listed("a=[word]\nb=1\na=2"), "a=<2>b=<1>"); }

TEST(VariablesFile, ErrorsNameTheFileAndItsOwnLine) {
  EXPECT_THAT(failure("\ndir=C:\\users"), testing::AllOf(HasSubstr("second:2: error"), HasSubstr("double it")));
  EXPECT_THAT(failure("x=\\u12"), HasSubstr("second:1: error"));
  EXPECT_THAT(failure("# \xff\nx=\xff"), HasSubstr("second:2: error: this definition is not valid UTF-8"));
  EXPECT_THAT(failure("\n\nxs=[1, north]"), HasSubstr("second:3: error: 'north' in the array of variable 'xs'"));
}

TEST(VariablesFile, AllButArraysAreStrings) {
  EXPECT_EQ(listed("a=12 \nb='it''s' \nc=\"\"\nd='\ne=[1\nf='x\""), "a=<12 >b=<it''s>c=<>d=<'>e=<[1>f=<'x\">");
}

TEST(VariablesFile, Arrays) {
  EXPECT_TRUE(is_array_of("[]", {}));
  EXPECT_TRUE(is_array_of(
      " [1, 2.5,, Null, ffh, 3000000000,,] ",
      {Value(1), Value(2.5), Value(), Value(), Value(std::int64_t{255}), Value(std::int64_t{3'000'000'000})}));
  EXPECT_TRUE(is_array_of("['it''s', 5, \"x\", '', 'open]", {Value("it's"), Value("")}));
  EXPECT_TRUE(is_array_of(R"([ "a,b" """" ])", {Value("a,b"), Value("\"")}));
}

}  // namespace
}  // namespace galley
