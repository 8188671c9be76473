// Properties of whole scripts, on inputs large enough for many morsels.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "base/random.h"
#include "functions/library.h"
#include "support/scratch_folder.h"
#include "support/script.h"
#include "support/seeds.h"

namespace galley {
namespace {

using Lines = std::vector<std::string>;

Settings settings(std::size_t threads, std::size_t batch_rows, bool optimize) {
  Settings result = Settings::for_this_machine();
  result.threads = threads;
  result.batch_rows = batch_rows;
  result.optimize = optimize;
  return result;
}

std::string one_of(Random& random, const Lines& choices) {
  return choices[random.below(static_cast<std::uint32_t>(choices.size()))];
}

/// Rows of `k`, `v` and `w`, padded so that a few thousand make several splits.
std::string table(Random& random, std::size_t rows, std::uint32_t keys) {
  std::string text;
  for (std::size_t row = 0; row < rows; ++row) {
    text +=
        formatted("{},{},{},{:200}\n", random.below(keys), one_of(random, {"1", "2", "2.5", "7L", "x", ""}), row, "");
  }
  return text;
}

std::string create(const ScratchFolder& folder, std::string_view name, int partitions) {
  return formatted("CREATE {} textColumnar(@delimiter=',') VALUE (k, v, w) FROM '{}' PARTITION {};\n", name,
                   folder.path(name), partitions);
}

/// A statement that makes `to` from earlier data sets, and gives it the attributes that they have.
std::string random_step(Random& random, const Lines& names, const std::string& to) {
  const std::string a = one_of(random, names);
  const std::string condition =
      one_of(random, {"v > 1", "k < 900 AND STRING v != 'x'", "v IS NULL", "INT (k : 0) % 2 = 0",
                      "w IN ['1', '5', '600'] OR k > 100", "RANDOM 1 = 0"});
  const std::string join = one_of(random, {"JOIN", "LEFT JOIN", "RIGHT JOIN", "OUTER JOIN"});
  const std::string side = one_of(random, {a, "small"});
  const Lines steps{
      formatted("SELECT * FROM {} INTO {} WHERE {};", a, to, condition),
      formatted("SELECT k, v * 2 : v AS v, w || '' AS w FROM {} INTO {} WHERE {};", a, to, condition),
      formatted("SELECT DISTINCT k, v, 'w' AS w FROM {} INTO {};", a, to),
      formatted("ALTER {} KEY k PARTITION {} INTO {};", a, 1 + random.below(5), to),
      formatted("ALTER {} TRANSFORM passthru PARTITION {} INTO {};", a, 1 + random.below(5), to),
      formatted("SELECT * FROM {} PARTITION [0, 0] INTO {} WHERE {};", a, to, condition),
      formatted("SELECT * FROM UNION {} {}, small INTO {} WHERE {};", one_of(random, {"CONCAT", "XOR", "AND"}), a, to,
                condition),
      formatted("SELECT {0}.k AS k, small.v AS v, {0}.w AS w FROM {1} {0}, small INTO {2} WHERE {3}.v > 1;", a, join,
                to, side),
      formatted("SELECT {0}.k AS k, small.v AS v, {0}.w AS w FROM {1} small, {0} INTO {2} WHERE {3}.v IS NULL;", a,
                join, to, side),
      formatted("SELECT * FROM {} ANTI JOIN {}, small INTO {} WHERE {};", one_of(random, {"LEFT", "RIGHT"}), a, to,
                condition),
      formatted("SELECT k, v, ARR_PUT($last, 0, w) AS w FROM {} INTO {};", a, to),
  };
  return one_of(random, steps) + "\n";
}

TEST(Scripts, RowsAndTheirOrderDoNotDependOnHowAPlanIsRun) {
  const ScratchFolder folder;
  Random data(0);
  folder.write("large", table(data, 4000, 1000));
  folder.write("small", table(data, 500, 1500));
  for (std::uint64_t seed = 0; seed < 60; seed += seed_step) {
    Random random(seed);
    std::string script = create(folder, "large", 3) + create(folder, "small", 2) +
                         "ALTER large KEY k; ALTER small KEY k; $last = [0];\n";
    Lines names{"large"};
    for (int step = 0; step < 4; ++step) {
      const std::string name = formatted("t{}", step);
      script += random_step(random, {names.back(), one_of(random, names)}, name);
      names.push_back(name);
    }
    // The first use streams, and the second reads what is kept.
    const std::string use = "$rows = SELECT ARR_MAKE(REC_KEY(), k, v, w, REC_OBJECT()) FROM t3; RAISE INFO $rows;\n";
    script += use + use;
    SCOPED_TRACE(script);
    const Lines expected = run_script(script, settings(1, 2048, false));
    ASSERT_TRUE(expected[0] == expected[1]);
    ASSERT_TRUE(run_script(script, settings(4, 2048, true)) == expected);
    ASSERT_TRUE(run_script(script, settings(2, 37, true)) == expected);
  }
}

TEST(Scripts, ALoopOverPartitionsMeetsEveryRecordOnce) {
  const ScratchFolder folder;
  Random random(0);
  folder.write("t", table(random, 5000, 5000));
  for (const std::string_view placing :
       {"KEY RANDOM 100 PARTITION 4", "KEY k TRANSFORM passthru", "TRANSFORM passthru PARTITION 4"}) {
    const Lines printed = run_script(create(folder, "t", 4) + formatted(R"(
      ALTER t {};
      LOOP $i IN RANGE[0, 3] BEGIN
        $ws = SELECT w FROM t PARTITION $i;
        RAISE INFO ARR_JOIN($ws, ' ');
      END;)",
                                                                        placing));
    std::vector<int> seen(5000);
    for (const std::string& line : printed) {
      std::istringstream numbers(line);
      std::size_t count = 0;
      for (std::size_t w = 0; numbers >> w; ++count) ++seen.at(w);
      EXPECT_NEAR(count, 1250, 200) << placing;
    }
    EXPECT_EQ(std::ranges::count(seen, 1), 5000) << placing;
  }
}

TEST(Scripts, AKeptDataSetSpillsAndComesBackTheSame) {
  const ScratchFolder folder;
  Random random(0);
  folder.write("t", table(random, 5000, 100));
  const std::string script = create(folder, "t", 1) + formatted(R"(
    SELECT k, v + 0 AS n, v > 1 AS b, ARR_MAKE(w, v * 1, NULL, TRUE, RAW w, REC_OBJECT()) AS a FROM t INTO u;
    LOOP $i IN [1, 2, 3] BEGIN COPY u hadoopText() INTO '{}' || $i; END;
    $never = SELECT INT (k || 'x') FROM u WHERE ARR_ITEM(a, 0) = '4321';)",
                                                                folder.path("out"));
  Settings tight = Settings::for_this_machine();
  tight.memory_limit = 1000;
  try {
    run_script(script, tight);
    FAIL() << "the cast must fail";
  } catch (const Error& error) {
    EXPECT_THAT(error.report(), testing::StartsWith(folder.path("t") + ":4322: "));
  }
  const std::string streamed = folder.read("out1/u/part-00000");
  EXPECT_EQ(std::ranges::count(streamed, '\n'), 5000);
  EXPECT_TRUE(folder.read("out2/u/part-00000") == streamed);
  EXPECT_TRUE(folder.read("out3/u/part-00000") == streamed);
}

TEST(Scripts, LimitKeepsExactlyThatManyFromAllOverTheInput) {
  const ScratchFolder folder;
  Random random(0);
  folder.write("t", table(random, 8000, 10));
  const Lines printed = run_script(create(folder, "t", 3) + R"(
    $some = SELECT w FROM t LIMIT 1000;
    $share = SELECT w FROM t LIMIT 25%;
    RAISE INFO ARR_LENGTH($some);
    RAISE INFO ARR_MEAN($some) BETWEEN 3700 AND 4300;
    RAISE INFO ARR_LENGTH($share) BETWEEN 1800 AND 2200;)");
  EXPECT_EQ(printed, (Lines{"1000", "true", "true"}));
}

TEST(Scripts, WhatIsWrittenIsReadBack) {
  const Lines pieces{"a",    "b",  " ",  ",",    ";", "\t", "\"",           "\"\"", "\\",
                     "\\\"", "\n", "\r", "\r\n", "é", "😀", "\xEF\xBB\xBF", "null", "한"};
  const Lines codecs{"NONE", "GZ", "SNAPPY", "LZ4", "ZST", "BZ2"};
  for (std::uint64_t seed = 0; seed < 48; seed += seed_step) {
    const ScratchFolder folder;
    Random random(seed);
    std::string input;
    std::string expected;
    for (std::size_t cell = 0; cell < (seed % 8 == 0 ? 60'000 : 90); ++cell) {
      std::string text;
      for (std::uint32_t left = random.below(5); left > 0; --left) text += one_of(random, pieces);
      expected += text + "|";
      input += '"';
      for (const char c : text) input.append(c == '"' ? 2 : 1, c);
      input += cell % 3 == 2 ? "\"\n" : "\",";
    }
    const bool parquet = seed % 5 == 0 && seed % 6 != 5;
    const std::string delimiter = formatted("@delimiter='{}'", one_of(random, {",", ";", "\t", " ", "é"}));
    const std::string script =
        formatted(R"(
      CREATE t textColumnar(@delimiter=',') VALUE (a, b, c) FROM '{0}';
      COPY t {2}@codec='{4}') INTO '{1}';
      CREATE u {3} VALUE (a, b, c) FROM '{1}/t';
      $rows = SELECT a || '|' || b || '|' || c || '|' FROM u;
      RAISE INFO ARR_JOIN($rows, '');)",
                  folder.write("in.csv", input), folder.path("out"),
                  parquet ? "columnarParquet(" : "hadoopText(" + delimiter + ", ",
                  parquet ? "parquetColumnar" : "textColumnar(" + delimiter + ")", codecs[seed % 6]);
    ASSERT_TRUE(run_script(script) == Lines{expected}) << script;
  }
}

TEST(Scripts, EveryFunctionDoesWhatItsExampleSays) {
  Registry registry;
  add_builtin_functions(registry);
  // With the seven functions of the current record, these are the 80 general ones and the 19 of geometry.
  EXPECT_EQ(registry.functions.names().size(), 92);
  const ScratchFolder folder;
  const std::string track = formatted(
      "CREATE t textColumnar(@delimiter=',') VALUE (who, leg, n) FROM '{}';"
      "ALTER t columnarToTrack(@userid_column=who, @trackid_column=leg, @lat_column=n, @lon_column=n, @ts_column=n);",
      folder.write("in.csv", "ann,a,1\nann,a,2\nann,b,3\n"));
  for (const std::string& name : registry.functions.names()) {
    const auto& [expression, result] = (*registry.functions.find(name))->example;
    EXPECT_THAT(expression, testing::HasSubstr(name));
    if (name.starts_with("TRK_")) {
      EXPECT_EQ(run_script(formatted("{} $v = SELECT {} FROM t; RAISE INFO ARR_ITEM($v, 0);", track, expression)),
                Lines{result});
      continue;
    }
    EXPECT_EQ(
        run_script(formatted("RAISE INFO {0}; $v = SELECT {0} FROM dual; RAISE INFO ARR_ITEM($v, 0);", expression)),
        (Lines{result, result}));
  }
}

}  // namespace
}  // namespace galley
