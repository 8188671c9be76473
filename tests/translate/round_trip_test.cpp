// Printing a tree and parsing the text gives the same tree, for what the translator reads and for what it writes.
#include <gtest/gtest.h>

#include <map>
#include <utility>

#include "base/random.h"
#include "sql/parser.h"
#include "sql/printer.h"
#include "translate/grammar.h"
#include "translate/script_translator.h"

namespace galley::translate {
namespace {

using namespace sql;

/// All of a query's structure but its spans, without the printer's help.
class Shape {
 public:
  explicit Shape(const auto& node) { add(node); }

  std::string text;

 private:
  void node(const auto&... parts) {
    text += '(';
    ((add(parts), text += ' '), ...);
    text.back() = ')';
  }

  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  void add(Number number) {
    text += std::to_string(static_cast<int>(number));
  }
  template <class T>
  void add(const std::vector<T>& list) {
    for (const T& item : list) node(item);
  }
  template <class T>
  void add(const Box<T>& box) {
    if (box) add(*box);
  }
  template <class T>
  void add(const std::optional<T>& part) {
    if (part) add(*part);
  }
  template <class... Forms>
  void add(const std::variant<Forms...>& form) {
    std::visit([&](const auto& held) { node(form.index(), held); }, form);
  }

  void add(const std::string& word) { text += word; }
  void add(const Name& name) { add(name.text); }
  void add(const TypeName& type) { node(type.name, type.parameters, type.members, type.field); }
  void add(const Expr& e) {
    // The parser holds the count of an interval as a string, however it is written.
    if (e.form == Expr::Form::interval && e.args.size() == 2) return node(e.form, e.args[0].text, e.args[1]);
    node(e.form, e.text, e.args, e.names, e.type, e.query, e.clauses);
  }
  void add(const SortItem& item) { node(item.value, item.descending, item.nulls_first); }
  void add(const FrameBound& bound) { node(bound.form, bound.offset); }
  void add(const Frame& frame) { node(frame.rows, frame.start, frame.end); }
  void add(const WindowSpec& window) { node(window.base, window.partition_by, window.order_by, window.frame); }
  void add(const sql::CallClauses& c) { node(c.distinct, c.ignore_nulls, c.within_group, c.filter, c.over); }
  void add(const TableName& table) { node(table.parts); }
  void add(const Derived& derived) { node(derived.query, derived.lateral); }
  void add(const TableCall& call) { node(call.call, call.lateral); }
  void add(const Join& join) { node(join.form, join.left, join.right, join.on, join.using_columns); }
  void add(const LateralView& view) { node(view.input, view.call, view.outer, view.table, view.columns); }
  void add(const Files& /*files*/) { FAIL() << "Impala reads no files by their paths"; }
  void add(const Pivot& /*pivot*/) { FAIL() << "Impala has no PIVOT"; }
  void add(const Unpivot& /*unpivot*/) { FAIL() << "Impala has no UNPIVOT"; }
  void add(const Relation& relation) { node(relation.form, relation.alias, relation.column_aliases); }
  void add(const Grouping& grouping) { node(grouping.form, grouping.keys, grouping.parts); }
  void add(const Select& s) { node(s.distinct, s.items, s.from, s.where, s.group_by, s.having); }
  void add(const Values& values) { node(values.rows, values.alias, values.column_aliases); }
  void add(const SetOperation& operation) { node(operation.form, operation.all, operation.inputs); }
  void add(const CommonTable& table) { node(table.name, table.columns, table.query); }
  void add(const Query& query) { node(query.with, query.body, query.order_by, query.limit, query.offset); }
};

/// For each letter the texts that `#` and that letter may become. The first `leaves` of them end the recursion.
struct Rule {
  std::size_t leaves;
  std::vector<std::string_view> texts;
};
using Grammar = std::map<char, Rule>;

std::string random_text(Random& random, const Grammar& grammar, char letter, int depth) {
  const Rule& rule = grammar.at(letter);
  const std::string_view pattern = rule.texts[random.next() % (depth > 0 ? rule.texts.size() : rule.leaves)];
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    text += pattern[at] == '#' ? random_text(random, grammar, pattern[++at], depth - 1) : std::string(1, pattern[at]);
  }
  return text;
}

std::shared_ptr<const SourceText> source_of(std::string_view text) {
  const auto source = std::make_shared<SourceText>();
  source->append("q.sql", text);
  return source;
}

Query parsed_as_spark(std::string_view text) {
  return std::get<Query>(parse_statements(source_of(text), {.double_quoted_names = false}).at(0).form);
}

/// Integers, other numbers, strings, times, conditions, relations and queries.
Grammar typed_grammar() {
  return {
      {'i',
       {6,
        {"t.i",
         "t.b",
         "t.`a b`",
         "1",
         "-2",
         "300",
         "(#i + #i)",
         "(#i - #i * #i)",
         "(#i % #i)",
         "(#i DIV #i)",
         "(#i & #i | #i)",
         "(#i ^ #i + #i)",
         "- #i",
         "(~#i)",
         "abs(#i)",
         "length(#s)",
         "CAST(#n AS INT)",
         "CAST(#s AS BIGINT)",
         "year(#t)",
         "extract(DAY FROM #t)",
         "if(#c, #i, NULL)",
         "greatest(#i, #i)",
         "CASE #s WHEN 'a' THEN #i ELSE #i END",
         "(SELECT max(i) FROM t) + 1"}}},
      {'n',
       {4,
        {"t.d", "t.m", "2.50", "-1e-3", "#i", "(#n / #n)", "(#n * #n)", "(#n - #n)", "- #n", "round(#n, 1)", "ln(#n)",
         "CAST(#n AS DECIMAL(12, 3))", "coalesce(#n, #n)", "CASE WHEN #c THEN #n END"}}},
      {'s',
       {5,
        {"t.s", "''", R"('it\'s\n\\')", R"("é\0${")", R"('\%')", "(#s || #s || #s)", "upper(#s)", "substr(#s, #i)",
         "trim(LEADING 'x' FROM #s)", "btrim(#s, #s)", "CAST(#n AS STRING)", "CAST(#t AS STRING)",
         "CAST(#s AS VARCHAR(3))", "regexp_replace(#s, 'a+$', 'b')", "from_timestamp(#t, 'yyyy-MM')"}}},
      {'t',
       {2,
        {"t.ts", "CAST('2020-01-31' AS TIMESTAMP)", "(#t + INTERVAL 1 MONTH)", "(#t - INTERVAL #i DAYS)",
         "trunc(#t, 'Q')", "CAST(#s AS TIMESTAMP)", "add_months(#t, #i)"}}},
      {'c',
       {3,
        {"t.f", "TRUE", "t.i > 0", "(#c OR #c AND #c)", "(#c && (#c || #c))", "(NOT #c)", "#n <= #n", "#s <=> #s",
         "#t < #t", "#i IS DISTINCT FROM #i", "(#c) IS NOT NULL", "(#c) IS NOT TRUE", "(#c) = (#c)",
         "#n NOT BETWEEN #n AND #n", "#i IN (#i, #i)", "#s NOT LIKE 'a%'", "#s ILIKE #s", "#s IREGEXP 'a.'"}}},
      {'r',
       {2,
        {"t", "t, t u", "(SELECT * FROM t WHERE #c) t", "t LEFT JOIN t u ON #c", "t JOIN t u USING (i), t v",
         "t u RIGHT SEMI JOIN t ON t.i = u.i", "t, t u RIGHT JOIN t v ON #c", "t, t.list l",
         "t JOIN [SHUFFLE] (#q) u ON u.x = #i"}}},
      {'q',
       {2,
        {"SELECT #i AS x FROM t", "VALUES ((1 AS x), (2))", "SELECT DISTINCT #n 'x' FROM #r WHERE #c",
         "(#q) UNION ALL (#q)", "(#q) UNION (#q) INTERSECT (#q)", "((#q) EXCEPT (#q)) ORDER BY 1 LIMIT 3",
         "SELECT x FROM (#q) w ORDER BY x DESC LIMIT 2 OFFSET 1", "WITH w (x) AS (#q) SELECT * FROM w",
         "SELECT sum(#i) x FROM #r GROUP BY #s HAVING count(*) > 1 ORDER BY max(#n) LIMIT 1",
         "SELECT avg(#n) x FROM #r GROUP BY ROLLUP (t.s, t.f)", "SELECT appx_median(#i) x FROM #r",
         "SELECT min(#i) OVER (PARTITION BY #s ORDER BY t.d ROWS UNBOUNDED PRECEDING) x FROM #r",
         "SELECT t.i x FROM t WHERE #i NOT IN (#q)", "SELECT t.i x FROM t WHERE NOT EXISTS (#q)"}}},
      {'S', {1, {"#q", "SELECT #n, #s, #t, #c FROM #r", "#q"}}},
  };
}

TEST(ImpalaRoundTrip, TranslationsParseToTheirTrees) {
  using enum Target::Version;
  constexpr int rounds = 600;
  const Grammar grammar = typed_grammar();
  Session session;
  read_schema(source_of("CREATE TABLE t (i INT, b BIGINT, `a b` TINYINT, d DOUBLE, m DECIMAL(9, 2), s STRING, "
                        "ts TIMESTAMP, f BOOLEAN, list ARRAY<INT>)"),
              session.catalog);
  Random random(1);
  for (const Target& target : {Target{v3_1}, Target{v3_5}, Target{v4, true}}) {
    int translated = 0;
    for (int round = 0; round < rounds; ++round) {
      const std::string text = random_text(random, grammar, 'S', 2 + round % 4);
      const Outcome outcome = ScriptTranslator("q.sql", text, target, session, {}).next();
      if (outcome.refusal) {
        const Finding& finding = outcome.refusal->finding;
        ASSERT_TRUE(finding.construct != "syntax error" && finding.construct != "fault in Galley")
            << finding.text << "\n"
            << text;
        continue;
      }
      ++translated;
      const Statement& statement = outcome.translated.statements.at(0);
      const std::string printed = print(statement, outcome.remarks, ";");
      SCOPED_TRACE(formatted("{}\n{}", text, printed));
      ASSERT_EQ(Shape(parsed_as_spark(printed)).text, Shape(std::get<Query>(statement.form)).text);
    }
    EXPECT_GT(translated, rounds / 2);
  }
}

Expr parsed_as_impala(std::string_view text) {
  TokenReader reader(source_of(text), 0, impala_dialect);
  Expr expr = read_expression(reader);
  reader.expect_end();
  return expr;
}

/// What Impala groups one way must be grouped so by Spark, whose operators bind in another order.
TEST(ImpalaRoundTrip, AnyOrderOfOperatorsSurvivesPrinting) {
  const Grammar grammar{
      {'e',
       {5,
        {"a",
         "1",
         "-2",
         "'s'",
         "t.b",
         "#o OR #o",
         "#o AND #o",
         "NOT #o",
         "#o = #o",
         "#o <=> #o",
         "#o < #o",
         "#o | #o",
         "#o ^ #o",
         "#o & #o",
         "#o + #o",
         "#o - #o",
         "#o * #o",
         "#o DIV #o",
         "#o % #o",
         "- #o",
         "~#o",
         "#o || #o",
         "#o IS NULL",
         "#o IS NOT TRUE",
         "(#e) NOT BETWEEN (#e) AND (#e)",
         "#o IN (#e, #e)",
         "#o NOT LIKE #o",
         "#o RLIKE #o",
         "#o IS DISTINCT FROM #o",
         "f(#e, #e)",
         "CASE #e WHEN #e THEN #e END",
         "CAST(#e AS INT)"}}},
      {'o', {2, {"#e", "(#e)"}}},
  };
  Random random(1);
  for (int round = 0; round < 3000; ++round) {
    const std::string text = random_text(random, grammar, 'e', 1 + round % 8);
    const Expr tree = parsed_as_impala(text);
    const std::string printed = print(tree);
    SCOPED_TRACE(formatted("{}\n{}", text, printed));
    ASSERT_EQ(Shape(std::get<Select>(parsed_as_spark("SELECT " + printed).body).items.at(0)).text, Shape(tree).text);
  }
}

}  // namespace
}  // namespace galley::translate
