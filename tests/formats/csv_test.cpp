#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/random.h"
#include "formats/csv_block.h"
#include "formats/csv_index.h"

namespace galley {
namespace {

using Fields = std::vector<std::string>;
using Outcome = CsvSplitter::Outcome;
using Rules = CsvDialect::Rules;
using testing::HasSubstr;

/// The fields of the first record, or the error as the only field.
Fields split(std::string_view text, Rules rules = Rules::standard, const std::string& delimiter = ",") {
  const CsvDialect dialect{rules, delimiter};
  TextArena arena;
  CsvSplitter splitter(dialect, arena);
  const Outcome outcome = splitter.split_first(text, true);
  if (outcome != Outcome::record) return {splitter.error(outcome).what()};
  return {splitter.fields().begin(), splitter.fields().end()};
}

Fields split_escaped(std::string_view text) { return split(text, Rules::backslash_escapes); }

TEST(CsvSplitter, ReadsRfc4180First) {
  EXPECT_EQ(split(""), Fields{""});
  EXPECT_EQ(split(" a ,,\nb"), (Fields{" a ", "", ""}));
  EXPECT_EQ(split(R"("a,b","","say ""hi""")"), (Fields{"a,b", "", R"(say "hi")"}));
  EXPECT_EQ(split("\"x\r\n\ry\",z\r\nnext"), (Fields{"x\r\n\ry", "z"}));
  EXPECT_EQ(split(R"(C:\new,D:\,"E:\my, dir\",w)"), (Fields{R"(C:\new)", R"(D:\)", R"(E:\my, dir\)", "w"}));
  EXPECT_EQ(split("a§\"b§c\"§¢", Rules::standard, "§"), (Fields{"a", "b§c", "¢"}));
}

TEST(CsvSplitter, ThenTriesBackslashEscapes) {
  EXPECT_EQ(split(R"(1,"say \"hi\" twice",x)"), (Fields{"1", R"(say "hi" twice)", "x"}));
  EXPECT_EQ(split(R"(2,"one\", two",y)"), (Fields{"2", R"(one", two)", "y"}));
  EXPECT_EQ(split("3,\"ends in \\\"\"\n4,x\n"), (Fields{"3", "ends in \""}));
}

TEST(CsvSplitter, ThenForgivesStrayQuotesAndBlanks) {
  EXPECT_EQ(split(R"(5" pipe,say "hi")"), (Fields{R"(5" pipe)", R"(say "hi")"}));
  EXPECT_EQ(split(" \"a,b\"\t, c "), (Fields{"a,b", " c "}));
  EXPECT_EQ(split("5\"\t\t \"a\nb\" ", Rules::standard, "\t"), (Fields{"5\"", "", "a\nb"}));
  EXPECT_EQ(split(R"(a\"b,5" pipe)"), (Fields{R"(a\"b)", R"(5" pipe)"}));
}

TEST(CsvSplitter, RefusesQuotesThatFitNoReading) {
  EXPECT_THAT(split("1,\"open\n2,b\n")[0], HasSubstr("quote is never closed"));
  EXPECT_THAT(split(R"(1,"abc"def)")[0], HasSubstr("after a closing quote"));
}

TEST(CsvSplitter, BackslashEscapesKeepOpenCsvsQuirks) {
  EXPECT_EQ(split_escaped(R"(C:\new,a\,b\\c,\"q\)"), (Fields{"C:new", R"(a,b\c)", R"("q)"}));
  EXPECT_EQ(split_escaped(R"("a""b","",x)"), (Fields{R"(a"b)", "", "x"}));
  EXPECT_EQ(split_escaped(R"(2,say "hi")"), (Fields{"2", R"(say "hi)"}));
  EXPECT_EQ(split_escaped(R"(1,"abc"def)"), (Fields{"1", R"(abc"def)"}));
  EXPECT_EQ(split_escaped(R"(1,  "abc",x)"), (Fields{"1", "abc", "x"}));
  EXPECT_EQ(split_escaped(R"(éé"b",x)"), (Fields{"ééb", "x"}));
  EXPECT_EQ(split_escaped(R"(é😀"b",x)"), (Fields{R"(é😀"b)", "x"}));
  EXPECT_THAT(split_escaped("1,\"two\nlines\"")[0], HasSubstr("quote is never closed"));
}

TEST(CsvSplitter, WaitsForWhatCouldChangeTheRecord) {
  const CsvDialect dialect{Rules::standard, ","};
  TextArena arena;
  CsvSplitter splitter(dialect, arena);
  for (const std::string_view text : {"", "a,b", "a,b\r", "\"a\n", "\"a\n\"", "\"a\\\"\"\nb\n"}) {
    EXPECT_EQ(splitter.split_first(text, false), Outcome::incomplete) << text;
  }
}

TEST(CsvSplitter, RefusesRecordsPastTheLimits) {
  EXPECT_EQ(split(std::string(max_record_fields - 1, ',')).size(), max_record_fields);
  EXPECT_THAT(split(std::string(max_record_fields, ','))[0], HasSubstr("more than 1048576 fields"));
  EXPECT_THAT(split("\"\n" + std::string(max_record_bytes, 'x'))[0], HasSubstr("64 MiB, or a quote is never closed"));
}

std::string random_text(Random& random, std::span<const std::string_view> pieces, std::size_t count) {
  std::string text;
  while (count-- > 0) text += pieces[random.below(pieces.size())];
  return text;
}

TEST(CsvIndex, FindsEveryMark) {
  constexpr std::string_view pieces[] = {" ", " ", "\n", "\r", "\"", "a", "é"};
  Random random(1);
  for (std::size_t size = 0; size < 300; ++size) {
    const std::string text = random_text(random, std::span(pieces).first(1 + size % 7), size);
    std::vector<std::uint32_t> expected;
    for (std::uint32_t at = 0; at < text.size(); ++at) {
      if (std::string_view(" \n\r\"").contains(text[at])) expected.push_back(at);
    }
    const CsvIndex index(text, ' ', '"');
    ASSERT_EQ(std::vector(index.marks().begin(), index.marks().end()), expected);
    EXPECT_EQ(index.counts().line_feeds, std::ranges::count(text, '\n'));
    EXPECT_EQ(index.counts().returns, std::ranges::count(text, '\r'));
    EXPECT_EQ(index.counts().has_quote, text.contains('"'));
    EXPECT_EQ(index.counts().is_ascii, !text.contains("é"));
  }
}

TEST(CsvBlock, AgreesWithTheSplitterOnAnyText) {
  constexpr std::string_view pieces[] = {"a,b\n", "a,b\r\n", ",", "\n", "\r", "a", "\"", "\",\"", "\"\"", " ", "\\"};
  Random random(2);
  for (int round = 0; round < 20000; ++round) {
    const std::string text = random_text(random, std::span(pieces).first(1 + random.below(11)), random.below(10));
    const Rules rules = round % 4 == 0 ? Rules::backslash_escapes : Rules::standard;
    const CsvLayout layout{.dialect = {rules, ","}, .columns = 2, .needed = 2, .wanted = {1, 0}};
    const CsvBlock block = parse_csv_block({.bytes = text, .is_final = true}, text.size(), layout);

    TextArena arena;
    CsvSplitter splitter(layout.dialect, arena);
    std::size_t row = 0;
    std::size_t at = 0;
    for (; at < text.size(); at += splitter.size()) {
      const std::string_view rest = std::string_view(text).substr(at);
      if (splitter.split_first(rest, true) != Outcome::record) break;
      if (starts_with_blank_line(rest)) continue;
      if (splitter.fields().size() < 2) break;
      ASSERT_LT(row, block.batch.rows) << text;
      ASSERT_EQ(block.batch.columns[0].cells<std::string_view>()[row], splitter.fields()[1]) << text;
      ASSERT_EQ(block.batch.columns[1].cells<std::string_view>()[row], splitter.fields()[0]) << text;
      ASSERT_EQ(block.batch.origins[0].cells<Origin>()[row++].position, at) << text;
    }
    ASSERT_EQ(block.batch.rows, row) << text;
    ASSERT_EQ(block.fault ? block.fault->offset : text.size(), at) << text;
  }
}

}  // namespace
}  // namespace galley
