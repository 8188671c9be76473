#include <gmock/gmock.h>

#include "optimizer/planned.h"

namespace galley {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

constexpr std::size_t workers = 4;

TEST(Plans, MergeJoinWinsOnSortedInputs) {
  EXPECT_THAT(Planned("SELECT a.v, b.v FROM sorted a JOIN sorted b ON a.id = b.id").shape(),
              MatchesRegex(R"(Merge join, inner, [^[]*\[sorted \| sorted\])"));
}

TEST(Plans, OrderedScansSpareTheSorts) {
  EXPECT_THAT(Planned("SELECT a.v, b.v FROM remote a JOIN remote b ON a.id = b.id").shape(),
              MatchesRegex(R"(Merge join, inner, [^[]*\[remote \| remote\])"));
  EXPECT_EQ(Planned("SELECT v FROM remote ORDER BY id").shape(), "remote");
  EXPECT_THAT(Planned("SELECT a.v FROM remote a JOIN remote b ON a.k = b.k").shape(), HasSubstr("Hash join"));
}

TEST(Plans, HashJoinWinsOtherwise) {
  EXPECT_THAT(Planned("SELECT a.v, b.v FROM big a JOIN big b ON a.id = b.id").shape(),
              MatchesRegex(R"(Hash join[^[]*\[big \| big\])"));
  EXPECT_THAT(Planned("SELECT a.v, b.v FROM sorted a JOIN big b ON a.id = b.id").shape(), Not(HasSubstr("Sort")));
  EXPECT_THAT(Planned("SELECT a.v, b.v FROM sorted a JOIN sorted b ON a.v = b.id").shape(), HasSubstr("Hash join"));
}

TEST(Plans, JoinWithoutKeysIsANestedLoop) {
  EXPECT_THAT(Planned("SELECT big.v FROM small, big WHERE big.k < small.k").shape(), HasSubstr("Nested-loop join"));
}

std::string near(std::string_view a, std::string_view b) {
  return formatted("st_dwithin(st_point({0}.v, {0}.k), st_point({1}.v, {1}.k), {1}.id)", a, b);
}

TEST(Plans, ASpatialTestIsIndexedWhereverItIsWritten) {
  const std::string test = near("big", "small");
  for (const std::string& from :
       {"big, small WHERE " + test, "small JOIN big ON " + test, "big LEFT JOIN small ON big.k < small.k AND " + test,
        "big FULL JOIN small ON " + test, "big WHERE EXISTS (SELECT 1 FROM small WHERE " + test + ")",
        "big WHERE NOT EXISTS (SELECT 1 FROM small WHERE " + test + ")",
        "big WHERE k = 1 OR EXISTS (SELECT 1 FROM small WHERE " + test + ")"}) {
    for (const std::size_t count : {1UZ, workers})
      EXPECT_THAT(Planned("SELECT big.v FROM " + from, count).shape(), HasSubstr("Spatial join")) << from;
  }
}

TEST(Plans, SpatialTestsLinkTheInputsOfAJoin) {
  const std::string shape =
      Planned("SELECT big.v FROM small, mid, big WHERE " + near("big", "small") + " AND " + near("big", "mid")).shape();
  EXPECT_THAT(shape, MatchesRegex(".*Spatial join.*Spatial join.*"));
  EXPECT_THAT(shape, Not(HasSubstr("Nested-loop")));
}

TEST(Plans, TheSmallerInputIsHeldWhateverTheKind) {
  EXPECT_EQ(Planned("SELECT big.v FROM small LEFT JOIN big ON small.id = big.id").shape(),
            "Hash join, left, on id = id#2, holding input 1 [small | big]");
}

TEST(Plans, SortedInputIsAggregatedAndOrderedAsItComes) {
  EXPECT_EQ(Planned("SELECT id, sum(v) FROM sorted GROUP BY id ORDER BY id").shape(),
            "Streaming aggregate by id [sorted]");
  EXPECT_EQ(Planned("SELECT k, sum(v) FROM sorted GROUP BY k ORDER BY k").shape(),
            "Sort by k [Hash aggregate by k [sorted]]");
}

TEST(Plans, TheFirstRowsNeedNoWholeSort) {
  EXPECT_EQ(Planned("SELECT v FROM big ORDER BY id LIMIT 10").shape(), "Top 10 by id [big]");
  EXPECT_EQ(Planned("SELECT v FROM sorted ORDER BY id LIMIT 10").shape(), "Top 10 by id [sorted]");
}

TEST(Plans, TheSelectiveJoinComesFirst) {
  EXPECT_THAT(
      Planned("SELECT a.v, b.v FROM big a, big b, small WHERE a.id = b.id AND b.k = small.id AND small.v = 7").shape(),
      MatchesRegex(R"(Hash join[^[]*\[big \| Hash join[^[]*\[big \| Filter v[^[]*\[small\]\]\])"));
}

TEST(Plans, FilterRunsBelowTheExchange) {
  EXPECT_EQ(Planned("SELECT v FROM big WHERE k = 1", workers).shape(), "Exchange, gather [Filter k = 1 [big]]");
  EXPECT_THAT(Planned("SELECT a.v, b.v FROM big a JOIN big b ON a.id = b.id WHERE a.k > 1", workers).shape(),
              MatchesRegex(R"(.*Exchange, repartition by [^[]*\[Filter k > 1 \[big\]\].*)"));
}

TEST(Plans, SmallSideIsBroadcast) {
  EXPECT_THAT(Planned("SELECT big.v, small.v FROM big JOIN small ON big.k = small.id", workers).shape(),
              MatchesRegex(R"(Exchange, gather \[Hash join[^[]*\[big \| Exchange, broadcast \[small\]\]\])"));
}

TEST(Plans, SideWhoseUnmatchedRowsCountIsNotBroadcast) {
  EXPECT_THAT(Planned("SELECT big.v FROM small LEFT JOIN big ON big.k = small.id", workers).shape(),
              Not(HasSubstr("broadcast [small]")));
}

TEST(Plans, InputsThatArePlacedByTheKeyAreNotMovedAgain) {
  const std::string grouped = R"(Hash aggregate by [^[]*\[Exchange, repartition by [^[]*\[big\]\])";
  EXPECT_THAT(Planned("SELECT x, y FROM (SELECT id, sum(v) AS x FROM big GROUP BY id) a "
                      "JOIN (SELECT id, max(v) AS y FROM big GROUP BY id) b ON a.id = b.id",
                      workers)
                  .shape(),
              MatchesRegex(formatted(R"(Exchange, gather \[Hash join[^[]*\[{0} \| {0}\]\])", grouped)));
  const std::string shape =
      Planned("SELECT a.v, b.v, c.v FROM big a, big b, big c WHERE a.id = b.id AND b.id = c.id", workers).shape();
  EXPECT_THAT(shape, Not(MatchesRegex(R"(.*(repartition|broadcast)[^[]*\[Hash join.*)")));
}

TEST(Plans, EqualityOnAUniqueKeyIsOneRow) {
  EXPECT_EQ(Planned("SELECT v FROM big WHERE id = 7").rows(), 1);
  EXPECT_EQ(Planned("SELECT v FROM big WHERE k = 7").rows(), 10'000);
  EXPECT_NEAR(Planned("SELECT v FROM big WHERE id BETWEEN 1000 AND 1999").rows(), 1000, 1);
}

TEST(Plans, ThoseWhoEarnTheAverage) {
  EXPECT_THAT(Planned("SELECT s FROM big WHERE v = (SELECT avg(v) FROM big)", workers).shape(),
              MatchesRegex(R"(Exchange, gather \[[^[]*join[^[]*\[big \| Exchange, broadcast \[Aggregate, final )"
                           R"(\[Exchange, gather \[Aggregate, partial \[big\]\]\]\]\]\])"));
}

TEST(Plans, ManyInputsAreJoinedWithoutAProduct) {
  std::string tables = "big t0";
  std::string links = "TRUE";
  for (int i = 1; i < 100; ++i) {
    tables += formatted(", {} t{}", i % 2 == 0 ? "mid" : "small", i);
    links += formatted(" AND t{}.v = t{}.id", (i - 1) / 2, i);
  }
  EXPECT_THAT(Planned(formatted("SELECT count(*) FROM {} WHERE {}", tables, links)).shape(),
              Not(HasSubstr("Nested-loop")));
}

TEST(Plans, OrdinaryQueriesNeverPairAllRows) {
  for (const char* query :
       {"SELECT id, (SELECT count(*) FROM big WHERE big.k = mid.k AND big.v > mid.v) FROM mid LIMIT 5000",
        "SELECT (SELECT count(*) FROM big WHERE big.k = m.k AND big.v > m.v) FROM (SELECT * FROM mid LIMIT 5000) m",
        "SELECT big.v FROM big, mid WHERE big.id = mid.id AND rand() < 0.1",
        "SELECT small.v FROM big, mid LEFT JOIN small ON small.id = mid.k WHERE big.id = CAST(mid.s AS INT)"}) {
    EXPECT_THAT(Planned(query).shape(), Not(MatchesRegex(".*(Nested-loop|Lateral).*"))) << query;
  }
  EXPECT_THAT(Planned("SELECT a.v FROM big a JOIN big b ON a.k = b.k AND a.id = b.id + 1").shape(),
              MatchesRegex(".*Hash join, inner, on [^,]* = [^,]*, [^,]* = .*"));
}

TEST(Plans, TheMemoShowsWhatLost) {
  const std::string memo = Planned("SELECT a.v FROM sorted a JOIN sorted b ON a.id = b.id").result.memo;
  EXPECT_THAT(memo, HasSubstr("won  Merge join"));
  EXPECT_THAT(memo, HasSubstr("lost Hash join"));
}

TEST(Knowledge, CostModelCanBeAdded) {
  Knowledge knowledge = Knowledge::standard();
  knowledge.cost_models.insert(knowledge.cost_models.begin(), [](const Operator& op, std::span<const Volume>, Volume) {
    const auto* join = std::get_if<op::Join>(&op);
    return join && join->method == op::Join::Method::hash ? std::optional(1e15) : std::nullopt;
  });
  EXPECT_THAT(Planned("SELECT big.v FROM big JOIN mid ON big.id = mid.id", 1, knowledge).shape(),
              MatchesRegex(R"(Merge join[^[]*\[Sort by id \[big\] \| Sort by id#2 \[mid\]\])"));
}

TEST(Knowledge, MetadataCanBeAdded) {
  struct EveryFilterKeepsSeven final : MetadataProvider {
    std::optional<double> rows(const Rel& node, Metadata& /*metadata*/) const override {
      return node->as<op::Filter>() ? std::optional(7.0) : std::nullopt;
    }
  };
  Knowledge knowledge = Knowledge::standard();
  knowledge.providers.insert(knowledge.providers.begin(), std::make_shared<EveryFilterKeepsSeven>());
  EXPECT_EQ(Planned("SELECT v FROM big WHERE k > 1", 1, knowledge).rows(), 7);
}

}  // namespace
}  // namespace galley
