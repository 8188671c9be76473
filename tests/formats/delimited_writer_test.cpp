#include "formats/delimited_writer.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/random.h"
#include "base/unicode.h"

namespace galley {
namespace {

using Texts = std::vector<std::string>;

Vector column(Kind kind, const std::vector<Value>& values) { return vector_of(kind, values); }

Batch row_of(const Texts& fields) {
  Batch batch{.rows = 1};
  for (const std::string& field : fields) batch.columns.push_back(column(Kind::string, {Value(field)}));
  return batch;
}

std::string written(const Batch& batch, const std::string& delimiter) {
  DelimitedWriter writer(delimiter);
  writer.add(batch);
  return std::string(writer.text());
}

TEST(DelimitedWriter, WritesEveryKindAndNull) {
  const Batch batch{
      .rows = 2,
      .columns = {column(Kind::boolean, {Value(true), {}}), column(Kind::int32, {Value(-7), {}}),
                  column(Kind::int64, {Value(std::int64_t{8}), {}}), column(Kind::float64, {Value(1e7), {}}),
                  column(Kind::number, {Value(2), {}}), column(Kind::string, {Value("a"), {}}),
                  column(Kind::any, {Value::array({Value(1), Value("a")}), {}})}};
  EXPECT_EQ(written(batch, "|"), "true|-7|8|1.0E7|2|a|[1, a]\n||||||\n");
  EXPECT_EQ(written(batch, ","), "true,-7,8,1.0E7,2,a,\"[1, a]\"\n,,,,,,\n");
  EXPECT_EQ(written(batch, "."), "true.-7.8.\"1.0E7\".2.a.[1, a]\n......\n");
  EXPECT_EQ(written({.rows = 2}, ","), "\n\n");
}

TEST(DelimitedWriter, QuotesOnlyWhatNeedsIt) {
  EXPECT_EQ(written(row_of({"x,y", "q\"", "a\rb", " a\\b|"}), ","), "\"x,y\",\"q\"\"\",\"a\rb\", a\\b|\n");
  EXPECT_EQ(written(row_of({"°", "§"}), "§"), "°§\"§\"\n");
  EXPECT_EQ(written(row_of({"\uFEFFa", "\uFEFFb"}), ","), "\"\uFEFFa\",\uFEFFb\n");
}

TEST(DelimitedWriter, ARowNeverLooksBlank) {
  EXPECT_EQ(written(row_of({"", "", ""}), " "), "\"\"  \n");
  EXPECT_EQ(written(row_of({"", "a"}), " "), " a\n");
}

TEST(DelimitedWriter, HalvesOfPairsAreMended) {
  EXPECT_EQ(written(row_of({"\xED\xA0\xBD", "\xED\xA0\xBD\xED\xB8\x80", "한"}), ","), "?,😀,한\n");
  EXPECT_EQ(written(row_of({"\xED\xA0\xBD", ""}), "?"), "\"?\"?\n");
  EXPECT_EQ(written(row_of({"a,\"\xED\xA0\xBD"}), ""), "a,\"?\n");
}

TEST(DelimitedWriter, AgreesWithWritingFieldByField) {
  const Texts rare{",", "\"", "\n", "\r", "§", "°", "한", "！", "\xED\xB8\x80", std::string(1, '\0')};
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string& delimiter = rare[random.below(2) == 0 ? 0 : random.below(2) == 0 ? 4 : 9];
    DelimitedWriter writer(delimiter);
    std::string expected;
    for (int row = 0; row < 3; ++row) {
      Texts fields(1 + random.below(4));
      for (std::string& field : fields) {
        for (auto left = random.below(50); left > 0; --left) {
          field += random.below(100) == 0 ? rare[random.below(rare.size())] : "x";
        }
        append_field(expected, well_formed(field), delimiter);
        expected += &field == &fields.back() ? "\n" : delimiter;
      }
      writer.add(row_of(fields));
    }
    ASSERT_EQ(writer.text(), expected);
  }
}

TEST(DelimitedWriter, TheDelimiterIsTheFirstCharacter) {
  EXPECT_EQ(delimiter_of("§x"), "§");
  EXPECT_THROW(delimiter_of(""), Error);
}

}  // namespace
}  // namespace galley
