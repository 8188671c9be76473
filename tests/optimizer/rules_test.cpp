#include <gmock/gmock.h>

#include "optimizer/planned.h"

namespace galley {
namespace {

using testing::HasSubstr;

struct RuleCase {
  std::string rule;
  std::string fires;
  /// A query that comes close, but for which the rule would be wrong or useless.
  std::string must_not;
  std::size_t workers = 1;
};

/// It fails for a latitude beyond 90.
const std::string near = "st_dwithin(st_point(big.v, big.k), st_point(mid.v, mid.k), 50)";

/// Twenty queries, each of which reads the one before, computes `v` anew, and drops one value of a column.
std::string chain_testing(const std::string& column) {
  std::string query = "SELECT k, v FROM big";
  for (int link = 0; link < 20; ++link)
    query = formatted("SELECT k, v + 1 AS v FROM ({}) WHERE {} <> {}", query, column, link);
  return query;
}

const std::vector<RuleCase> cases{
    {"LimitIntoSource", "SELECT v + 1 FROM remote LIMIT 5", "SELECT v FROM remote WHERE v % 2 = 0 LIMIT 5"},
    {"TopRowsFromSource", "SELECT v FROM remote ORDER BY id LIMIT 5", "SELECT v FROM remote ORDER BY id DESC LIMIT 5"},
    {"AggregateInSource", "SELECT k, avg(v), max(s) FROM remote GROUP BY k",
     "SELECT k, try_sum(v) FROM remote GROUP BY k"},
    {"KeepOrderOverSubquery", "SELECT v FROM (SELECT v FROM big ORDER BY k) WHERE v IN (SELECT v FROM mid)",
     "SELECT v FROM big WHERE v IN (SELECT v FROM mid ORDER BY k)"},
    {"AddWrappingEqualities", "SELECT a.v FROM big a, big b WHERE a.id = b.id + 1",
     "SELECT a.v FROM big a, big b WHERE a.id < b.id + 1"},
    {"TestAtRandomLast", "SELECT v FROM big WHERE rand() < 0.5 AND k = 1",
     "SELECT v FROM big WHERE rand() < 0.5 AND 1 / k = 1"},
    {"SimplifyExpressions", "SELECT id FROM big WHERE (k = 1 AND v = 2) OR (k = 1 AND v = 3)",
     "SELECT id FROM big WHERE (k = 1 AND v = 2) OR (k = 2 AND v = 3)"},
    {"DropEmptyProject", "SELECT id FROM big WHERE (SELECT max(v) FROM small WHERE small.k = big.k) > 1",
     "SELECT id + 1 FROM big"},
    {"DecideConstantFilter", "SELECT id FROM big WHERE k = NULL", "SELECT id FROM big WHERE k <=> NULL"},
    {"PropagateEmptiness", "SELECT k, count(*) FROM big WHERE FALSE GROUP BY k",
     "SELECT count(*) FROM big WHERE FALSE"},
    {"DropDistinctOfUniqueRows", "SELECT DISTINCT k, count(*) FROM big GROUP BY k",
     "SELECT DISTINCT k FROM (SELECT k, v, count(*) FROM big GROUP BY k, v)"},
    {"DropUnneededSort", "SELECT sum(v) FROM (SELECT v FROM big ORDER BY k)",
     "SELECT collect_list(v) FROM (SELECT v FROM big ORDER BY k)"},
    {"MergeFilters", "SELECT id FROM (SELECT * FROM big WHERE k = 1) WHERE v = 2",
     "SELECT id FROM (SELECT * FROM big WHERE rand() < 0.5) WHERE v = 2"},
    {"FiltersBeforeLongRun", chain_testing("k"), chain_testing("v")},
    {"FilterBeforeProject", "SELECT n FROM (SELECT length(s) AS n FROM big) WHERE n = 2",
     "SELECT n FROM (SELECT CAST(s AS INT) AS n FROM big) WHERE n = 2"},
    {"BoundDistanceBeforeProject",
     "SELECT d FROM (SELECT st_distance(st_point(k, v), st_point(0, 0)) AS d FROM big) WHERE d < 9",
     "SELECT d FROM (SELECT st_distance(st_point(k, v), st_point(0, 0)) AS d FROM big) WHERE d > 9"},
    {"FilterBeforeUnion", "SELECT k FROM (SELECT k FROM big UNION ALL SELECT v FROM mid) WHERE k = 1",
     "SELECT k FROM (SELECT k FROM big UNION ALL SELECT v FROM mid) WHERE k < rand()"},
    {"FilterBeforeAggregate", "SELECT k, count(*) FROM big GROUP BY k HAVING k = 1",
     "SELECT k FROM big GROUP BY k HAVING count(*) = 1"},
    {"FilterBeforeWindow", "SELECT * FROM (SELECT k, v, rank() OVER (PARTITION BY k ORDER BY v) FROM big) WHERE k = 1",
     "SELECT * FROM (SELECT k, v, rank() OVER (PARTITION BY k ORDER BY v) FROM big) WHERE v = 1"},
    {"FilterBeforeSort", "SELECT k FROM (SELECT k FROM big ORDER BY v) WHERE k = 1",
     "SELECT k FROM (SELECT k FROM big ORDER BY v LIMIT 5) WHERE k = 1"},
    {"FilterBeforeRowStep", "SELECT w FROM big LATERAL VIEW explode(array(k, v)) t AS w WHERE id = 1",
     "SELECT w FROM big LATERAL VIEW explode(array(k, v)) t AS w WHERE w = 1"},
    {"RightJoinToLeft", "SELECT big.v FROM big RIGHT JOIN mid ON big.id = mid.id",
     "SELECT big.v FROM big FULL JOIN mid ON big.id = mid.id"},
    {"OuterJoinToInner", "SELECT big.v FROM big LEFT JOIN mid ON big.id = mid.id WHERE mid.k = 1",
     "SELECT big.v FROM big LEFT JOIN mid ON big.id = mid.id WHERE mid.k = 1 OR mid.v IS NULL"},
    {"MarkJoinToSemi", "SELECT v FROM big WHERE k IN (SELECT k FROM mid)",
     "SELECT v FROM big WHERE k NOT IN (SELECT k FROM mid)"},
    {"FilterIntoJoin", "SELECT mid.v FROM big LEFT JOIN mid ON big.id = mid.id WHERE big.k = 1",
     "SELECT mid.v FROM big JOIN mid ON big.id = mid.id WHERE CAST(big.s AS INT) = 1"},
    {"LiftUnmovableConditions", "SELECT mid.v FROM big JOIN mid ON big.id = mid.id AND big.v / mid.v > 1",
     "SELECT mid.v FROM big LEFT JOIN mid ON big.id = mid.id AND big.v / mid.v > 1"},
    {"ConditionIntoInputs", "SELECT mid.v FROM big LEFT JOIN mid ON big.id = mid.id AND mid.k = 1",
     "SELECT mid.v FROM big LEFT JOIN mid ON big.id = mid.id AND big.k = 1"},
    {"FindJoinKeys", "SELECT mid.v FROM big, mid WHERE big.id = length(mid.s)",
     "SELECT mid.v FROM big, mid WHERE big.id = mid.id OR big.k = mid.k"},
    {"JoinByKeyThatMayFail", "SELECT mid.v FROM big, mid WHERE big.id = CAST(mid.s AS INT)",
     "SELECT mid.v FROM big, mid WHERE big.k = mid.k AND big.id = CAST(mid.s AS INT)"},
    {"FindSpatialArguments", "SELECT mid.v FROM big LEFT JOIN mid ON " + near,
     "SELECT mid.v FROM big LEFT JOIN mid ON big.k = mid.k AND " + near},
    {"JoinByPlaceThatMayFail", "SELECT mid.v FROM big, mid WHERE " + near,
     "SELECT mid.v FROM big, mid WHERE big.k = mid.k AND " + near},
    {"JoinWithSingleRow", "SELECT (SELECT max(v) FROM mid) FROM big", "SELECT (SELECT v FROM mid) FROM big"},
    {"DropUnusedJoin", "SELECT big.v FROM big LEFT JOIN (SELECT DISTINCT k FROM mid) m ON big.k = m.k",
     "SELECT big.v FROM big LEFT JOIN mid ON big.k = mid.k"},
    {"FilterByImplication",
     "SELECT mid.v FROM big JOIN mid ON big.id = mid.id AND ((big.k = 1 AND mid.k = 2) OR (big.k = 2 AND mid.k = 1))",
     "SELECT mid.v FROM big JOIN mid ON big.id = mid.id AND (big.k = 1 OR mid.k = 1)"},
    {"DropLimitUnderExists", "SELECT v FROM big WHERE EXISTS (SELECT 1 FROM mid WHERE mid.k = big.k LIMIT 1)",
     "SELECT v FROM big WHERE EXISTS (SELECT 1 FROM mid WHERE mid.k = big.k LIMIT 1 OFFSET 1)"},
    {"LiftProjectFromSubquery", "SELECT (SELECT big.v / mid.v FROM mid WHERE mid.id = big.id) FROM big",
     "SELECT (SELECT rand() FROM mid WHERE mid.id = big.id) FROM big"},
    {"PullTestsFromSubquery", "SELECT v FROM big WHERE EXISTS (SELECT k FROM mid WHERE mid.v < big.v)",
     "SELECT v FROM big WHERE EXISTS (SELECT k FROM mid WHERE mid.v < big.v GROUP BY k HAVING count(*) > 1)"},
    {"GroupAggregatingSubquery", "SELECT (SELECT count(*) FROM mid WHERE mid.k = big.k) FROM big",
     "SELECT (SELECT count(*) FROM mid WHERE mid.k < big.k) FROM big"},
    {"JoinSubqueryWithOuterValues", "SELECT (SELECT count(*) FROM mid WHERE mid.k < big.k) FROM big",
     "SELECT (SELECT count(*) FROM mid WHERE mid.k < b.r) FROM (SELECT rand() AS r FROM big) b"},
    {"DecideLimit", "SELECT max(v) FROM big LIMIT 5", "SELECT max(v) FROM big LIMIT 5 OFFSET 1"},
    {"LimitBeforeProject", "SELECT v + 1 FROM big LIMIT 5", "SELECT rand() FROM big LIMIT 5 OFFSET 1"},
    {"LimitIntoSort", "SELECT v FROM big ORDER BY k LIMIT 5", "SELECT v FROM big ORDER BY k OFFSET 5"},
    {"LimitIntoUnion", "SELECT v FROM big UNION ALL SELECT v FROM mid LIMIT 5",
     "SELECT v FROM big UNION SELECT v FROM mid LIMIT 5"},
    {"LimitIntoLeftJoin", "SELECT mid.v FROM big LEFT JOIN mid ON big.id = mid.id LIMIT 5",
     "SELECT mid.v FROM big JOIN mid ON big.id = mid.id LIMIT 5"},
    {"ReorderJoins", "SELECT mid.v FROM big JOIN mid ON big.id = mid.id",
     "SELECT mid.v FROM big FULL JOIN mid ON big.id = mid.id"},
    {"SplitAggregate", "SELECT sum(v) FROM big", "SELECT sum(v) OVER () FROM big", 4},
    {"SplitLimit", "SELECT v FROM big ORDER BY v LIMIT 5", "SELECT v FROM big ORDER BY v OFFSET 5", 4},
};

class RuleTest : public testing::TestWithParam<RuleCase> {};

TEST_P(RuleTest, Fires) {
  const Planned planned(GetParam().fires, GetParam().workers);
  EXPECT_TRUE(planned.fired.contains(GetParam().rule)) << planned.text;
}

TEST_P(RuleTest, MustNotFire) {
  const Planned planned(GetParam().must_not, GetParam().workers);
  EXPECT_FALSE(planned.fired.contains(GetParam().rule)) << planned.text;
}

INSTANTIATE_TEST_SUITE_P(, RuleTest, testing::ValuesIn(cases), [](const auto& info) { return info.param.rule; });

TEST(Rules, EachHasItsCases) {
  const auto expect_cases = [](const auto& rules) {
    for (const auto& rule : rules) EXPECT_TRUE(std::ranges::contains(cases, rule.name, &RuleCase::rule)) << rule.name;
  };
  expect_cases(Knowledge::standard().rules);
  expect_cases(Knowledge::standard().first_rules);
  expect_cases(Knowledge::standard().second_rules);
  expect_cases(Knowledge::standard().source_rules);
  expect_cases(Knowledge::standard().explorations);
}

// An implementation fires when it offers a candidate.
TEST(Rules, EachImplementationOffersWhereItCanAndNowhereElse) {
  const std::string join = "SELECT mid.v FROM big JOIN mid ON big.id = mid.id";
  const std::string lateral = "SELECT (SELECT count(*) FROM mid WHERE k < r) FROM (SELECT rand() AS r FROM big)";
  const std::vector<RuleCase> offers{
      {"HashOrNestedLoopJoin", join, lateral},
      {"MergeJoin", join, "SELECT mid.v FROM big FULL JOIN mid ON big.id = mid.id"},
      {"SpatialJoin", "SELECT mid.v FROM big JOIN mid ON " + near, join + " AND " + near},
      {"LateralJoin", lateral, join},
      {"HashAggregate", "SELECT DISTINCT k FROM big", join},
      {"StreamingAggregate", "SELECT DISTINCT k FROM big", "SELECT sum(k) FROM big"},
      {"TopN", "SELECT k FROM big ORDER BY k LIMIT 1", "SELECT k FROM big ORDER BY k"},
      {"OrderedInput", "SELECT k FROM big ORDER BY k", "SELECT k FROM big LIMIT 1"},
      {"SortedWindow", "SELECT rank() OVER (ORDER BY k) FROM big",
       "SELECT k FROM (SELECT k, rank() OVER (ORDER BY k) FROM big)"},
      {"OrderedScan", "SELECT k FROM remote ORDER BY id", "SELECT k FROM remote ORDER BY k"},
      {"EnforceOrder", "SELECT k FROM big ORDER BY k", "SELECT k FROM big"},
      {"EnforceDistribution", "SELECT k FROM big", "", 4},
      {"AsItIs", "SELECT k FROM big", ""},
  };
  std::set<std::string> offering;
  Knowledge watched = Knowledge::standard();
  for (Implementation& rule : watched.implementations) {
    EXPECT_TRUE(std::ranges::contains(offers, rule.name, &RuleCase::rule)) << rule.name;
    rule.offer = [&offering, rule](const Demand& demand, std::vector<Candidate>& candidates) {
      const std::size_t before = candidates.size();
      rule.offer(demand, candidates);
      if (candidates.size() == before) return;
      offering.insert(rule.name);
      EXPECT_FALSE(rule.name == "AsItIs" && demand.node->as<op::Join>());
      EXPECT_FALSE(rule.name == "EnforceDistribution" && !demand.is_for_cluster());
    };
  }
  const auto is_offered = [&](const RuleCase& offer, const std::string& query) {
    offering.clear();
    const Planned planned(query, offer.workers, watched);
    return offering.contains(offer.rule);
  };
  for (const RuleCase& offer : offers) {
    EXPECT_TRUE(is_offered(offer, offer.fires)) << offer.rule;
    EXPECT_FALSE(!offer.must_not.empty() && is_offered(offer, offer.must_not)) << offer.rule;
  }
}

TEST(Rules, ThoseThatUndoEachOtherAreNamed) {
  Knowledge knowledge = Knowledge::standard();
  knowledge.rules.push_back(rule(
      "SortBeforeFilter", +[](const Match& match, const op::Sort& sort, const op::Filter& filter) {
        return extend(extend(match.below(), sort), filter);
      }));
  EXPECT_THAT([&] { Planned("SELECT * FROM big WHERE k = 1 ORDER BY v", 1, knowledge); },
              testing::ThrowsMessage<Error>(HasSubstr("FilterBeforeSort and SortBeforeFilter undo each other")));
}

}  // namespace
}  // namespace galley
