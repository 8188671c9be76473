#include "formats/json.h"

#include <gtest/gtest.h>

#include <array>

#include "base/error.h"
#include "base/random.h"
#include "data/value_text.h"
#include "functions/json_fields.h"

namespace galley {
namespace {

using Tag = Value::Tag;

Value at(std::string_view json, std::string_view path) { return Path(path).follow(parse_structured(json)); }

Vector texts_of(const std::vector<std::string>& texts) {
  return vector_of(Kind::string, std::vector<Value>(texts.begin(), texts.end()));
}

std::string failure_of(auto action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

class RandomJson {
 public:
  explicit RandomJson(std::uint64_t seed) : random_(seed) {}

  std::string document(int depth = 0) {
    const std::uint32_t choice = random_.below(depth == 0 ? 12 : depth < 4 ? 5 : 2);
    if (choice < 2) {
      return one_of({"null", "true", "false", "0", "-0", "-0.0", "7", "2147483648", "-9223372036854775808",
                     "9223372036854775808", "1.5", "1e2", "1E-999", "0.1234567890123456789012", R"("")", R"("x")",
                     R"("ж\n\u0000\ud83c\udf72")"});
    }
    const bool object = choice != 2;
    std::string text = object ? "{" : "[";
    for (std::uint32_t i = 0, count = random_.below(5); i < count; ++i) {
      if (i > 0) text += one_of({",", " ,\n"});
      if (object) text += one_of({R"("a":)", R"("b":)", R"("\u0061" : )", R"("":)", R"("ab":)"});
      text += random_.below(100) == 0 ? one_of({"1e999", "-99999999999999999999", R"("\ud83c")", R"("\udf72")"})
                                      : document(depth + 1);
    }
    return text + (object ? '}' : ']');
  }

  std::string damaged(std::string text) {
    const std::size_t place = random_.below(text.size());
    if (static_cast<unsigned char>(text[place]) >= 0x80) return text;
    return text.replace(place, random_.below(2),
                        one_of({"", ",", "\"", "0", "-", ".", "e", "\\", "]", "}", "\t", "x"}));
  }

  std::string path() {
    std::string text;
    for (std::uint32_t steps = random_.below(3); steps > 0; --steps) {
      text += one_of({"a", "b", "ab", ""});
      text += one_of({".", ".", "[0].", "[1]", "[-1]"});
    }
    text += random_.below(3) == 0 ? formatted("n{}", random_.below(100)) : one_of({"a", "b", "ab", ""});
    return text + one_of({"", "", "", "[0]", "[2]", "[*]", "[1:]", "[-2:5]"});
  }

 private:
  std::string one_of(std::initializer_list<std::string_view> texts) {
    return std::string(texts.begin()[random_.below(texts.size())]);
  }

  Random random_;
};

TEST(Path, FollowsMembersElementsAndSlices) {
  constexpr std::string_view json =
      R"({"n":1,"o":{"p":{"q":"deep"}},"v":[10,20,30,40],"m":[[1,2],[3,4]],"r":[{"id":"a"}],"":"unnamed"})";
  const std::vector<std::array<std::string_view, 2>> examples{{"o.p.q", "deep"},
                                                              {".o..p.q", "deep"},
                                                              {"o.none", "null"},
                                                              {"none.p", "null"},
                                                              {"n.x", "1"},
                                                              {"n.x.y", "null"},
                                                              {"", "unnamed"},
                                                              {"v[1]", "20"},
                                                              {"v[4]", "null"},
                                                              {"v[-1]", "null"},
                                                              {"m[1][0]", "3"},
                                                              {"n[0]", "1"},
                                                              {"n[1]", "null"},
                                                              {"r[0]", "{id=a}"},
                                                              {"r[0].id", "a"},
                                                              {"n[*]", "[1]"},
                                                              {"none[]", "[null]"},
                                                              {"none.p[*]", "null"},
                                                              {"v[:2]", "[10, 20]"},
                                                              {"v[-2:]", "[30, 40]"},
                                                              {"v[:-1]", "[10, 20, 30]"},
                                                              {"v[3:1]", "[]"},
                                                              {"v[4:6]", "[]"},
                                                              {"v[-9:-8]", "[]"},
                                                              {"v[2:6]", "[30, 40, null, null]"}};
  for (const auto& [path, expected] : examples) EXPECT_EQ(text_of(at(json, path)), expected) << path;
  EXPECT_EQ(text_of(at(R"([{"id":"a"},{"id":"b"}])", "[1].id")), "b");
}

TEST(Path, SharesAWholeArrayButCopiesASlice) {
  const Value record = parse_structured(R"({"v":[1]})");
  EXPECT_EQ(Path("v[:]").follow(record).identity(), Path("v").follow(record).identity());
  EXPECT_NE(Path("v[0:]").follow(record).identity(), Path("v").follow(record).identity());
}

TEST(Path, StartsOnlyAtAStructuredOrAMap) {
  Record members;
  members.put("a", Value(1));
  EXPECT_TRUE(Path("a").follow(Value::record(Tag::columnar, std::move(members))).is_null());
  EXPECT_TRUE(Path("a").follow(Value(1)).is_null());
}

TEST(Path, RefusesInvalidTexts) {
  std::string too_long;
  for (std::size_t i = 0; i <= Path::max_steps; ++i) too_long += "[0]";
  for (const char* text : {"a[0:1].b", "a[*][0]", "a[x]", "a[1", "a[1:2:3]", "a[:999999999]", too_long.c_str()}) {
    EXPECT_FALSE(Path::is_valid(text)) << text;
    EXPECT_TRUE(failure_of([&] { return Path(text); }).contains("not a valid path")) << text;
  }
  EXPECT_TRUE(Path::is_valid("a b].c[1:]"));
}

TEST(Json, NumbersTakeTheirTypeFromTheirSpelling) {
  const std::vector<std::pair<std::string_view, Value>> examples{
      {"7", Value(7)},
      {"-0", Value(0)},
      {"3000000000", Value(std::int64_t{3000000000})},
      {"7.0", Value(7.0)},
      {"1e2", Value(100.0)},
      {"-1e999", Value(-std::numeric_limits<double>::infinity())},
      {"9223372036854775808", Value("9223372036854775808")},
      {"-99999999999999999999", Value("-99999999999999999999")}};
  for (const auto& [json, expected] : examples) EXPECT_TRUE(same_value(at(json, ""), expected)) << json;
}

TEST(Json, TheLastOfEqualNamesWinsAndTrailingTextIsIgnored) {
  EXPECT_EQ(text_of(at(R"({"o":{"a":1,"b":2,"a":3}})", "o")), "{a=3, b=2}");
  EXPECT_EQ(text_of(at(R"({"v":1}, "never closed)", "v")), "1");
  EXPECT_EQ(text_of(at("12 monkeys", "")), "12");
}

TEST(Json, KeepsHalfOfASurrogatePair) { EXPECT_EQ(at(R"("\ud83c")", "").as_string(), "\xED\xA0\xBC"); }

TEST(Json, IsStrict) {
  for (const char* json : {"", " ", "{'a':1}", "[1,]", R"({"a":1,})", "01", "NaN", "+1", "1.", ".5", "/**/1", "\"\t\"",
                           R"("\x")", R"("\u12")", "[1", "\"a", "nullable", "2024-01-31"}) {
    EXPECT_TRUE(failure_of([&] { parse_structured(json); }).contains("not valid JSON")) << json;
  }
  EXPECT_EQ(failure_of([] { parse_structured(R"({"ж" 1})"); }),
            R"('{"ж" 1}' is not valid JSON: expected ':' at character 6, found '1')");
}

TEST(Json, NestingIsLimited) {
  EXPECT_TRUE(at(std::string(max_value_depth, '[') + std::string(max_value_depth, ']'), "").is_array());
  EXPECT_TRUE(failure_of([] { parse_structured(std::string(1'000'000, '[')); }).contains("nested"));
}

// Trailing text sends a document to the other parser.
TEST(Json, BothParsersAgree) {
  RandomJson random(1);
  for (int round = 0; round < 10'000; ++round) {
    const std::string json = round % 2 ? random.document() : random.damaged(random.document());
    Value plain;
    Value trailed;
    const bool plain_fails = !failure_of([&] { plain = parse_structured(json); }).empty();
    const bool trailed_fails = !failure_of([&] { trailed = parse_structured(json + " ?"); }).empty();
    ASSERT_EQ(plain_fails, trailed_fails) << json;
    ASSERT_TRUE(same_value(plain, trailed)) << json;
    ASSERT_EQ(text_of(plain), text_of(trailed)) << json;
  }
}

TEST(JsonPaths, EqualParsingAndFollowing) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    RandomJson random(seed);
    std::vector<std::string> paths(seed * 2);
    std::vector<std::string> documents(50);
    for (auto& path : paths) path = random.path();
    for (auto& document : documents) document = random.document();
    documents[seed % documents.size()] += " more";

    const auto vectors = json_fields()->make_reader(paths)->read(texts_of(documents));
    ASSERT_EQ(vectors.size(), paths.size());
    for (std::size_t row = 0; row < documents.size(); ++row) {
      const Value record = parse_structured(documents[row]);
      for (std::size_t i = 0; i < paths.size(); ++i) {
        ASSERT_TRUE(same_value(vectors[i].borrow(row), Path(paths[i]).follow(record)))
            << paths[i] << " of " << documents[row];
      }
    }
  }
}

TEST(JsonPaths, AFaultOffThePathsIsAnErrorThatKnowsItsRow) {
  const std::string faulty = R"({"a":1,"b":[tru]})";
  JsonPaths reader(std::array{Path("a")});
  try {
    reader.read(texts_of({"{}", faulty}));
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), Code::data);
    EXPECT_EQ(error.row(), 1);
    EXPECT_EQ(error.what(), failure_of([&] { parse_structured(faulty); }));
  }
  EXPECT_EQ(text_of(reader.read(texts_of({R"({"a":"again"})"}))[0].borrow(0)), "again");
}

}  // namespace
}  // namespace galley
