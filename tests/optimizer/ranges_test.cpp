#include "optimizer/ranges.h"

#include <gtest/gtest.h>

#include <format>
#include <ranges>

#include "data/value_text.h"
#include "eval/evaluator.h"
#include "formats/sql_text.h"
#include "optimizer/planned.h"
#include "plan/range_text.h"

namespace galley {
namespace {

constexpr std::array names{"k", "b", "y", "x", "f", "p", "d", "ts", "s", "ok"};

/// A condition over a table with these columns.
struct Bound {
  explicit Bound(const std::string& text)
      : plan(bound(
            "SELECT 1 FROM VALUES (1, 1L, 1Y, 1D, 1F, 1.00, DATE '2024-01-01', TIMESTAMP '2024-01-01', '', TRUE), "
            "(NULL, NULL, NULL, NULL, NULL, 999.99, NULL, NULL, NULL, NULL) t(k, b, y, x, f, p, d, ts, s, ok) WHERE " +
            text)) {
    while (!plan->as<op::Filter>()) plan = plan->input();
    condition = plan->as<op::Filter>()->condition;
  }

  Rel plan;
  ExprPtr condition;
};

/// With `~` before those that only cover.
std::string ranges_text(const std::string& condition) {
  const Bound bound(condition);
  const Ranges ranges = ranges_of(bound.condition);
  if (ranges.is_empty) return "none";
  std::string text;
  for (const auto& [column, name] : std::views::zip(bound.plan->input()->columns, names)) {
    const auto found = ranges.columns.find(column.id);
    if (found == ranges.columns.end()) continue;
    text += (text.empty() ? "" : "; ") + range_text({name, column.type}, found->second);
  }
  return (ranges.is_exact ? "" : "~") + text;
}

void expect_ranges(std::initializer_list<std::pair<const char*, const char*>> cases) {
  for (const auto& [condition, ranges] : cases) EXPECT_EQ(ranges_text(condition), ranges) << condition;
}

TEST(Ranges, FollowFromComparisonsAndLogic) {
  expect_ranges({
      {"100 < k AND k < 86400", "100 < k < 86400"},
      {"k NOT BETWEEN 1 AND 5", "k < 1 OR k > 5"},
      {"k <> 3 AND s = 'a'", "k <> 3; s = 'a'"},
      {"k IN (7, NULL, 3)", "k IN (3, 7)"},
      {"k NOT IN (7, 3)", "k NOT IN (3, 7)"},
      {"k NOT IN (7, NULL)", "none"},
      {"(k IN (7, NULL)) IS NULL", "k <> 7 OR k IS NULL"},
      {"k IS NULL OR k > 5", "k > 5 OR k IS NULL"},
      {"NOT k <=> 5", "k <> 5 OR k IS NULL"},
      {"k <=> NULL", "k IS NULL"},
      {"ok", "ok = TRUE"},
      {"ok IS NOT TRUE", "ok = FALSE OR ok IS NULL"},
      {"NOT (k > 1 OR b IS NULL)", "k <= 1; b IS NOT NULL"},
      {"(k = 1 AND s = 'a') OR (k = 2 AND b = 3)", "~k IN (1, 2)"},
      {"k = 1 OR b = 2", "~"},
      {"NOT (k = 1 AND b % 2 = 0)", "~"},
      {"k < 1 AND k > 5", "none"},
      {"coalesce(k, 0) < 3", "k < 3 OR k IS NULL"},
      {"CASE WHEN k < 0 THEN 'low' WHEN k < 9 THEN 'mid' ELSE 'high' END = 'mid'", "0 <= k < 9"},
      {"x > 1", "x > 1.0"},
  });
}

TEST(Ranges, FollowFromPrefixes) {
  expect_ranges({
      {"s LIKE 'ab%'", "'ab' <= s < 'ac'"},
      {"s NOT LIKE 'ab%'", "s < 'ab' OR s >= 'ac'"},
      {"s LIKE 'ab_c%'", "~'ab' <= s < 'ac'"},
      {"s NOT LIKE 'ab_c%'", "~"},
      {R"(s LIKE 'a\\%')", "s = 'a%'"},
      {"s LIKE 'a!%' ESCAPE '!'", "~"},
      {"s ILIKE 'ab%'", "~"},
      {"s LIKE '%b'", "~"},
      {"startswith(s, 'п')", "~'п' <= s < 'р'"},
      {"CAST(d AS STRING) LIKE '2024-02%'", "DATE '2024-02-01' <= d < DATE '2024-03-01'"},
  });
}

TEST(Ranges, GoThroughCastsAndMonotonicFunctions) {
  expect_ranges({
      {"k > 2.5 AND k <= 7D", "2 < k <= 7"},
      {"k = 2.5", "none"},
      {"k < 30000000000", "k IS NOT NULL"},
      {"y IN (1, 1000)", "y = 1"},
      {"p < 1.255", "p < 1.26"},
      {"f = 0.1D", "none"},
      {"year(d) = 2024", "DATE '2024-01-01' <= d <= DATE '2024-12-31'"},
      {"extract(year FROM ts) > 2023", "ts > TIMESTAMP '2023-12-31 23:59:59.999999'"},
      {"CAST(ts AS DATE) < DATE '2024-03-01'", "ts < TIMESTAMP '2024-03-01 00:00:00'"},
      {"floor(k / 10) = 3", "30 <= k <= 39"},
      {"-x > 1", "x < -1.0 OR x >= NaN"},
      {"k < month(d)", "~k < 12"},
      {"b >= pmod(k, 10) + 5", "~b >= 5"},
      {"k < least(b, 100)", "~k < 100"},
      {"NOT k < month(d)", "~k >= 1"},
      {"month(d) = 13", "none"},
  });
}

TEST(Ranges, HoldTheRowsThatFail) {
  expect_ranges({
      {"k + 1 > 100", "~k > 99"},
      {"k + 1 < 100", "~k < 99 OR k = 2147483647"},
      {"10 - k < 0", "~k < -2147483637 OR k > 10"},
      {"CAST(b AS TINYINT) = 5", "~b < -128 OR b = 5 OR b > 127"},
      {"(k < 5 AND k / b > 1) OR k = 9", "~k < 5 OR k = 9 OR k IS NULL"},
      {"k = 9 OR k / b > 1", "~"},
  });
}

TEST(Ranges, OfLongListsAreWhole) {
  std::string list = "0";
  std::string chain = "k = 0";
  for (int number = 1; number < 20'000; ++number) {
    list += formatted(", {}L", 2 * number);
    chain += formatted(" OR k = {}", 2 * number);
  }
  const std::string all = "k IN (0, 2, 4, 6, ... 19995 more ..., 39998)";
  EXPECT_EQ(ranges_text(formatted("k IN ({})", list)), all);
  EXPECT_EQ(ranges_text(chain), all);
}

TEST(Ranges, OfNestedTestsForNullAreFound) {
  std::string condition = "k > 0";
  for (int level = 0; level < 60; ++level)
    condition = formatted("(({} AND k > 1) IS NULL) = (k < 9 OR NULL)", condition);
  EXPECT_EQ(ranges_text(condition).substr(0, 1), "~");
}

struct Family {
  /// `{}` stands for the column, and then for what has been made of it.
  std::vector<const char*> columns, steps, constants;
};

const std::vector<Family> families{
    {{"k", "b", "y", "x", "f", "p", "year(d)", "month(ts)", "unix_seconds(ts)"},
     {"{} + 1", "3 - {}", "{} * -2", "{} / 4", "-({})", "floor({})", "round({}, -1)", "CAST({} AS INT)", "sqrt({})",
      "TRY_CAST({} AS TINYINT)", "CAST({} AS FLOAT)", "coalesce({}, 2)", "{} % 3", "abs({})", "least({}, 2)",
      "sign({})", "if(ok, {}, 1)", "try_add({}, 1)", "CAST({} AS DECIMAL(4, 1))"},
     {"0", "1", "2", "-1", "2.5", "0.1D", "-0.0D", "127", "2024", "2147483647", "9007199254740993", "double('NaN')",
      "double('inf')", "NULL"}},
    {{"d", "ts"},
     {"CAST({} AS DATE)", "date_trunc('month', {})", "{} + INTERVAL 1 MONTH", "{} - INTERVAL 1 DAY", "last_day({})"},
     {"DATE '2024-02-29'", "DATE '2024-01-01'", "TIMESTAMP '2024-02-29 12:00:00'", "'2024-03-01'", "NULL"}},
    {{"s", "CAST(d AS STRING)"}, {"coalesce({}, 'b')"}, {"''", "'a'", "'ab'", "'B'", "'é'", "'2024-02-29'", "NULL"}},
};

class RandomConditions {
 public:
  std::string condition(int depth) {
    if (depth == 0) return test();
    const std::string a = condition(static_cast<int>(random_.next() % depth));
    const std::string b = condition(depth - 1);
    const char* const form =
        pick({"({0}) AND ({1})", "({0}) OR ({1})", "({0}) AND ({1})", "({0}) OR ({1})", "NOT ({1})", "({1}) IS NULL",
              "({1}) IS NOT TRUE", "({1}) IS FALSE", "({0}) = ({1})"});
    return std::vformat(form, std::make_format_args(a, b));
  }

  /// A value for each of the columns.
  std::vector<Value> row(const std::vector<std::vector<Value>>& choices) {
    std::vector<Value> values;
    values.reserve(choices.size());
    for (const std::vector<Value>& column : choices) values.push_back(column[random_.next() % column.size()]);
    return values;
  }

 private:
  const char* pick(const std::vector<const char*>& items) { return items[random_.next() % items.size()]; }

  std::string value(const Family& family) {
    std::string text = pick(family.columns);
    while (random_.next() % 2 == 0) text = "(" + std::vformat(pick(family.steps), std::make_format_args(text)) + ")";
    return text;
  }

  std::string test() {
    const Family& family = families[random_.next() % 5 % 3];
    const std::string a = value(family);
    const std::string b = random_.next() % 6 == 0 ? value(family) : pick(family.constants);
    const std::string c = pick(family.constants);
    const char* const form =
        &family == &families.back() && random_.next() % 2 == 0
            ? pick({"{0} LIKE 'a%'", "{0} LIKE 'a_'", "{0} LIKE '2024-0%'", "startswith({0}, {1})"})
            : pick({"{0} < {1}", "{1} <= {0}", "{0} > {1}", "{0} = {1}", "{0} <> {1}", "{0} <=> {1}",
                    "{0} IN ({1}, {2})", "{0} BETWEEN {1} AND {2}", "{0} IS NULL", "ok"});
    return std::vformat(form, std::make_format_args(a, b, c));
  }

  Random random_{1};
};

std::vector<std::vector<Value>> telling_values() {
  const std::vector<std::vector<const char*>> texts{
      {"0", "1", "2", "3", "-1", "4", "127", "128", "2147483647", "-2147483648"},
      {"0", "1", "2", "-2", "2147483648", "9007199254740992", "9007199254740993", "9223372036854775807"},
      {"0", "1", "2", "-128", "127"},
      {"0", "-0.0", "0.1", "1", "2.5", "-1", "1e300", "inf", "-inf", "NaN"},
      {"0", "0.1", "1", "2.5", "-3", "inf", "NaN"},
      {"0", "0.1", "1", "2.49", "2.5", "-999.99", "999.99"},
      {"2024-02-29", "2024-01-01", "2023-12-31", "2024-01-31", "2024-03-01", "+300000-01-01", "-0001-01-01"},
      {"2024-02-29 12:00:00", "2024-01-30 23:00:00", "2024-01-31 01:00:00", "2024-03-01", "2023-12-31 23:59:59.999999"},
      {"", "a", "ab", "abc", "b", "B", "é"},
      {"true", "false"}};
  std::vector<std::vector<Value>> values;
  const Bound table("ok");
  for (const auto& [column, list] : std::views::zip(table.plan->input()->columns, texts)) {
    values.emplace_back(1);
    for (const char* const text : list) {
      values.back().push_back(column.type.sql.is(SqlType::Id::string) ? Value(text)
                                                                      : parse_sql_value(text, column.type.sql).value());
    }
  }
  return values;
}

TEST(Ranges, OfRandomConditionsHoldEveryRowThatPassesAndIfExactNoOther) {
  RandomConditions random;
  const auto choices = telling_values();
  int exact = 0;
  int ruled_out = 0;
  for (int round = 0; round < 1500; ++round) {
    const std::string text = random.condition(round % 4);
    const Bound bound(text);
    const std::vector<Column>& columns = bound.plan->input()->columns;
    const Ranges ranges = ranges_of(bound.condition);
    exact += ranges.is_exact;
    Evaluator evaluator(bound.condition, places_by_id(columns));
    for (int trial = 0; trial < 40; ++trial) {
      const std::vector<Value> row = random.row(choices);
      const bool is_inside = !ranges.is_empty && std::ranges::all_of(ranges.columns, [&](const auto& entry) {
        return entry.second.contains(row[place_of(entry.first, columns)]);
      });
      ruled_out += !is_inside;
      if (is_inside && !ranges.is_exact) continue;
      try {
        ASSERT_EQ(evaluator.call(row).as_bool(), is_inside) << text << " for " << text_of(Value::array(row));
      } catch (const Error& error) {
        // Only a side of which just the bounds are used may fail outside the ranges.
        bool uses_bounds = false;
        rewrite(bound.condition, [&](const ExprPtr& part) {
          uses_bounds |= is_comparison(part->meaning()) && std::ranges::none_of(part->arguments, &Expr::is_constant);
          return part;
        });
        ASSERT_TRUE(uses_bounds && !ranges.is_exact) << text << ": " << error.what();
      }
    }
  }
  EXPECT_GT(exact, 300);
  EXPECT_GT(ruled_out, 10'000);
}

}  // namespace
}  // namespace galley
