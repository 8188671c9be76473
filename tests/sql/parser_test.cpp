#include "sql/parser.h"

#include <gmock/gmock.h>

#include <array>

#include "base/error.h"
#include "base/random.h"
#include "sql/printer.h"

namespace galley::sql {
namespace {

using testing::HasSubstr;

std::vector<Statement> parse(std::string_view text, const Dialect& dialect = {}) {
  const auto source = std::make_shared<SourceText>();
  source->append("q.sql", text);
  return parse_statements(source, dialect);
}

Expr expression(const std::string& text) {
  return std::get<Select>(std::get<Query>(parse("SELECT " + text).at(0).form).body).items.at(0);
}

/// As it is printed, on one line.
std::string reprinted(std::string_view text, const Dialect& dialect = {}) {
  std::string line;
  for (const char c : print(parse(text, dialect).at(0))) {
    const bool is_blank = c == ' ' || c == '\n';
    if (c == ')' && line.ends_with(' ')) line.pop_back();
    if (!is_blank || !(line.ends_with(' ') || line.ends_with('('))) line += is_blank ? ' ' : c;
  }
  return line;
}

/// All of an expression's structure, without the printer's help.
std::string shape(const Expr& expr) {
  std::string text = expr.text;
  for (const Name& name : expr.names) text += name.text;
  if (expr.args.empty()) return text;
  for (const Expr& argument : expr.args) text += " " + shape(argument);
  return "(" + text + ")";
}

std::string error_of(std::string_view text) {
  try {
    parse(text);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), Code::syntax);
    return error.report();
  }
  return "no error";
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

using Pairs = std::initializer_list<std::pair<std::string, std::string>>;

TEST(SqlParser, OperatorsBindAsInSpark) {
  for (const auto& [text, expected] : Pairs{
           {"a OR b AND NOT c = d", "(OR a (AND b (NOT (= c d))))"},
           {"a | b ^ c & d + e * -f", "(| a (^ b (& c (+ d (* e (- f))))))"},
           {"a - b - c || d", "(|| (- (- a b) c) d)"},
           {"a -1 * -2", "(- a (* 1 -2))"},
           {"a = b IS NOT NULL", "(NOT (IS NULL (= a b)))"},
           {"a BETWEEN b AND c AND d", "(AND (BETWEEN a b c) d)"},
           {"a NOT LIKE ANY (b, c)", "(NOT (LIKE ALL a b c))"},
           {"a !> b", "(<= a b)"},
           {"-a[1].f", "(- (f ( a 1)))"},
       }) {
    EXPECT_EQ(shape(expression(text)), expected);
  }
}

TEST(SqlParser, LiteralsHaveTheirValues) {
  for (const auto& [text, expected] : Pairs{
           {R"('a\tb\'' 'c\%\q')", "a\tb'c\\%q"},
           {R"('\u00e9\uD83D\uDE00\101')", "é😀A"},
           {R"(r'\n')", "\\n"},
           {"x'A4142'", "\nAB"},
           {"1.e-2bd", "1.E-2BD"},
           {"30d_total", "30d_total"},
           {"`a``b`", "a`b"},
           {"/* a /* b */ ; */ 1 -- ;", "1"},
           {"INTERVAL -'-1-2' YEAR TO MONTH", "( 1-2 YEAR TO MONTH)"},
           {"INTERVAL -'- 12' YEAR", "( 12 YEAR)"},
           {"INTERVAL '3 days -1.5 seconds'", "( 3 DAY -1.5 SECOND)"},
           {"INTERVAL 1 day + 2", "(+ ( 1 DAY) 2)"},
           {"interval - 1", "(- interval 1)"},
       }) {
    EXPECT_EQ(shape(expression(text)), expected);
  }
}

TEST(SqlParser, OtherSpellingsBecomeThePlainOnes) {
  for (const auto& [text, expected] : Pairs{
           {"SELECT substring(s FROM 1 FOR 2)", "SELECT substring(s, 1, 2)"},
           {"SELECT trim(LEADING 'x' FROM trim('y' FROM s))", "SELECT trim(LEADING 'x' FROM trim(BOTH 'y' FROM s))"},
           {"SELECT overlay(s PLACING r FROM position(a IN s))", "SELECT overlay(s, r, position(a, s))"},
           {"SELECT dateadd(day, datediff(day, b), t)", "SELECT timestampadd(DAY, datediff(day, b), t)"},
           {"SELECT /*+ BROADCAST(t) */ ALL first(a IGNORE NULLS)", "SELECT first(a) IGNORE NULLS"},
           {"SELECT year month, value order, 1 limit FROM date window",
            "SELECT year AS month, value AS order, 1 AS limit FROM date AS window"},
           {"SELECT 1 FROM a, b JOIN c ON x", "SELECT 1 FROM a CROSS JOIN b JOIN c ON x"},
           {"SELECT 1 FROM t GROUP BY a, b WITH CUBE", "SELECT 1 FROM t GROUP BY CUBE (a, b)"},
           {"TABLE a MINUS TABLE b INTERSECT ALL TABLE c LIMIT ALL",
            "SELECT * FROM a EXCEPT (SELECT * FROM b INTERSECT ALL SELECT * FROM c)"},
           {"((SELECT 1)) CLUSTER BY a", "SELECT 1 DISTRIBUTE BY a SORT BY a"},
           {"SELECT ((SELECT 1) UNION (SELECT 2)) + ((SELECT 3) + 4)",
            "SELECT (SELECT 1 UNION SELECT 2) + ((SELECT 3) + 4)"},
           {"SELECT * FROM ((SELECT 1) a JOIN ((VALUES 2)) b)", "SELECT * FROM (SELECT 1) AS a JOIN (VALUES (2)) AS b"},
           {"SELECT values IN (1) - with", "SELECT (`values` IN (1)) - `with`"},
           {"SELECT position(distinct IN s), (case) - 1", "SELECT position(`distinct`, s), `case` - 1"},
           {"SELECT 1 FROM a, values, b", "SELECT 1 FROM a CROSS JOIN `values` CROSS JOIN b"},
           {"SELECT rank() OVER (select), rank() OVER (where)", "SELECT rank() OVER `select`, rank() OVER `where`"},
           {"SELECT trim(TRAILING FROM not)", "SELECT rtrim(`not`)"},
           {"DESC t", "DESCRIBE QUERY SELECT * FROM t"},
           {"COPY t TO 'p' (FORMAT csv, header, 'a.b' = 1)",
            "COPY (SELECT * FROM t) TO 'p' (FORMAT 'csv', header TRUE, `a.b` 1)"},
       }) {
    EXPECT_EQ(reprinted(text), expected);
  }
  EXPECT_EQ(reprinted(R"(SELECT "a")"), "SELECT `a`");
  EXPECT_EQ(reprinted(R"(SELECT "a")", {.double_quoted_names = false}), "SELECT 'a'");
}

TEST(SqlPrinter, PlainSpellingsComeBackAsTheyAre) {
  for (const std::string_view text : {
           "WITH a (x) AS (WITH b AS (SELECT 1) SELECT * FROM b), c AS (VALUES (1, 2), (3, 4) AS v (p, q)) SELECT a.*",
           "SELECT DISTINCT a FROM t WHERE b GROUP BY ALL HAVING c ORDER BY 1 DESC NULLS LAST LIMIT 1 OFFSET $n",
           "SELECT 1 GROUP BY a, ROLLUP (b, (c, d)), GROUPING SETS ((), e, CUBE (f))",
           "SELECT 1 GROUP BY a, b GROUPING SETS (a, (a, b))",
           "SELECT count(DISTINCT a) FILTER (WHERE b) OVER w WINDOW w AS (PARTITION BY a ORDER BY b)",
           "SELECT lag(a) RESPECT NULLS OVER (RANGE BETWEEN INTERVAL '1' DAY PRECEDING AND UNBOUNDED FOLLOWING)",
           "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY a), extract(year FROM DATE '2020-01-01')",
           "SELECT extract(`5` FROM d), `5`(a), f(a).`5`",
           "SELECT TRY_CAST(a AS MAP<STRING, ARRAY<STRUCT<x DECIMAL(9, 2), `y z` INTERVAL DAY TO HOUR>>>)",
           "SELECT CASE a WHEN 1 THEN X'0A' ELSE NULL END, CASE WHEN (a, b) NOT IN (SELECT 1, 2) THEN '\\n' END",
           "SELECT aggregate(a, 0, (x, y) -> x + y), struct(1 AS a), posexplode(a) AS (p, v), NOT EXISTS (SELECT 1)",
           "SELECT a NOT ILIKE b ESCAPE '#', a IS NOT DISTINCT FROM b, a NOT LIKE ALL ('x'), a IN ((SELECT 1))",
           "SELECT 1 FROM 'a.csv' NATURAL FULL JOIN json.`b` LEFT ANTI JOIN (c JOIN d USING (k)) AS e ON TRUE",
           "SELECT 1 FROM range(3) AS r (n) CROSS JOIN LATERAL (SELECT n) LATERAL VIEW OUTER explode(a) v AS x, y",
           "SELECT * FROM t PIVOT (sum(a) AS s FOR (b, c) IN ((1, 2) AS x))",
           "SELECT * FROM t UNPIVOT INCLUDE NULLS (v FOR n IN (a AS x, t.b))",
           "(SELECT 1 LIMIT 1) ORDER BY 1",
           "(SELECT 1 UNION ALL (SELECT 2 LIMIT 1)) UNION SELECT 3",
           "CREATE OR REPLACE TEMPORARY VIEW v (a INT, b STRING) USING csv OPTIONS (path 'p')",
           "CREATE VIEW IF NOT EXISTS v (a) AS SELECT 1",
           "DROP VIEW IF EXISTS v",
           "EXPLAIN ANALYZE SELECT 1",
       }) {
    EXPECT_EQ(reprinted(text), text);
  }
}

TEST(SqlPrinter, IndentsSubqueries) {
  EXPECT_EQ(print(parse("select a, b from (select 1 from t) u where c").at(0)),
            "SELECT\n  a,\n  b\nFROM (\n  SELECT 1\n  FROM t\n) AS u\nWHERE c");
}

TEST(SqlPrinter, BreaksWithAndLongConditions) {
  const std::string name(60, 'n');
  EXPECT_EQ(print(parse(formatted("with a as (select 1), b as (select 2) select 3 where {0} and {0}", name)).at(0)),
            formatted("WITH a AS (\n  SELECT 1\n),\nb AS (\n  SELECT 2\n)\nSELECT 3\nWHERE {0}\n  AND {0}", name));
}

/// With parentheses around every operand, so that any tree can come of it.
std::string random_expression(Random& random, int depth) {
  constexpr auto leaves = std::to_array<std::string_view>({"a", "1", "-2", "'s'", "t.b", "INTERVAL 1 DAY"});
  constexpr auto patterns = std::to_array<std::string_view>({"# OR #",
                                                             "# AND #",
                                                             "NOT #",
                                                             "# = #",
                                                             "# <=> #",
                                                             "# | #",
                                                             "# ^ #",
                                                             "# & #",
                                                             "# + #",
                                                             "# - #",
                                                             "# || #",
                                                             "# * #",
                                                             "# DIV #",
                                                             "-#",
                                                             "~#",
                                                             "#.f",
                                                             "#[#]",
                                                             "# IS NULL",
                                                             "# NOT BETWEEN # AND #",
                                                             "# IN (#, #)",
                                                             "# LIKE #",
                                                             "# NOT LIKE ANY (#)",
                                                             "# IS DISTINCT FROM #",
                                                             "f(#, x -> #)",
                                                             "CASE # WHEN # THEN # END",
                                                             "(#, #)"});
  if (depth == 0) return std::string(leaves[random.next() % leaves.size()]);
  std::string text;
  for (const char c : patterns[random.next() % patterns.size()]) {
    text +=
        c == '#' ? "(" + random_expression(random, static_cast<int>(random.next() % depth)) + ")" : std::string(1, c);
  }
  return text;
}

TEST(SqlPrinter, ParsingThePrintedTextGivesTheSameTree) {
  Random random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string text = random_expression(random, 5);
    const Expr tree = expression(text);
    ASSERT_EQ(shape(expression(print(tree))), shape(tree)) << text << "\n" << print(tree);
  }
}

TEST(SqlParser, ErrorsSayWhereAndWhat) {
  for (const auto& [text, expected] : Pairs{
           {"SELECT 1;\nSELECT a, FROM t", "q.sql:2:11: error: expected an expression, found 'FROM'"},
           {"SELECT (1", "expected ')', found the end of the text"},
           {"SELECT * FROM t WHER a", "did you mean WHERE?"},
           {"SELEC 1", "did you mean SELECT?"},
           {"SELECT 'a", "q.sql:1:8: error: this string is never closed"},
           {"SELECT 1 /* /* */", "this comment is never closed"},
           {"SELECT x'4g'", "'4g' is not hexadecimal"},
           {"SELECT '\xFF'", "not valid UTF-8"},
           {"SELECT é", "the character 'é' can only be in a string or in a quoted name"},
           {"SELECT INTERVAL '3 fortnights'", "'3 fortnights' is not an interval"},
           {"SELECT INTERVAL '1-2' YEAR TO MONTH 3 DAY", "an interval with TO can have no other part"},
           {"SELECT CAST(a AS DECIMAL(99999999999))", "expected a length, a precision or a scale"},
       }) {
    EXPECT_THAT(error_of(text), HasSubstr(expected));
  }
}

TEST(SqlParser, NamesWhatIsNotSupported) {
  for (const auto& [text, construct] : Pairs{
           {"WITH RECURSIVE t AS (SELECT 1) SELECT 1", "WITH RECURSIVE"},
           {"INSERT INTO t VALUES (1)", "INSERT"},
           {"UPDATE t SET a = 1", "UPDATE"},
           {"CREATE TABLE t (a INT)", "CREATE TABLE"},
           {"SELECT * FROM t TABLESAMPLE (1 PERCENT)", "TABLESAMPLE"},
           {"SELECT * FROM t QUALIFY rank() OVER () = 1", "QUALIFY"},
           {"SELECT TRANSFORM (a) USING 'cat' FROM t", "SELECT TRANSFORM (...) USING"},
           {"SELECT a > ALL (SELECT 1)", "ALL (subquery)"},
           {"SELECT a::INT", "the operator ::"},
           {"SELECT * FROM t VERSION AS OF 1", "VERSION AS OF"},
       }) {
    EXPECT_THAT(error_of(text), HasSubstr(construct + " is not supported"));
  }
}

TEST(SqlParser, RefusesDeepTreesHoweverTheyAreWritten) {
  constexpr int many = 20 * max_nesting;
  for (const std::string& text : {
           "SELECT " + repeated("(", many) + "1" + repeated(")", many),
           repeated("(", many) + "SELECT 1" + repeated(")", many),
           "SELECT * FROM " + repeated("(", many) + "t" + repeated(")", many),
           "SELECT " + repeated("NOT ", many) + "a",
           "SELECT " + repeated("f(", many),
           "SELECT 1" + repeated(" + 1", many),
           "SELECT " + repeated("(", 100) + "1" + repeated(repeated(" + 1", 100) + ")", 100),
           "SELECT a" + repeated(".b", many),
           "SELECT * FROM t" + repeated(", t", many),
           "SELECT 1" + repeated(" UNION SELECT 1 EXCEPT SELECT 1", many),
           "SELECT CAST(a AS " + repeated("ARRAY<", many),
           "SELECT 1 GROUP BY " + repeated("GROUPING SETS (", many),
           repeated("WITH t AS (", many),
       }) {
    EXPECT_THAT(error_of(text), HasSubstr("nested more than 1000 levels")) << text.substr(0, 40);
  }
  EXPECT_EQ(shape(expression(repeated("(", 900) + "1" + repeated(")", 900))), "1");
}

TEST(SqlParser, LongChainsAreFlat) {
  constexpr int many = 20 * max_nesting;
  EXPECT_EQ(expression("a" + repeated(" AND a = 1", many)).args.size(), many + 1);
  EXPECT_EQ(expression("a IN (0" + repeated(", 1", many) + ")").args.size(), many + 2);
  const auto body = [](const std::string& text) { return std::get<Query>(parse(text).at(0).form).body; };
  EXPECT_EQ(std::get<Values>(body("VALUES 0" + repeated(", 1", many))).rows.size(), many + 1);
  EXPECT_EQ(std::get<SetOperation>(body("TABLE t" + repeated(" UNION ALL TABLE t", many))).inputs.size(), many + 1);
}

}  // namespace
}  // namespace galley::sql
