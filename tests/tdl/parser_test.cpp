#include "tdl/parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "base/error.h"
#include "base/number_text.h"
#include "base/random.h"

namespace galley::tdl {
namespace {

using testing::HasSubstr;

Block parse(std::string_view text) {
  auto source = std::make_shared<SourceText>();
  source->append("job.tdl", text);
  return parse_script(source);
}

template <class Node>
Node only(std::string_view text) {
  const Block block = parse(text);
  EXPECT_EQ(block.size(), 1U) << text;
  return std::get<Node>(block.at(0).node);
}

std::string failure(std::string_view text, Code code = Code::syntax) {
  try {
    parse(text);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << text;
    return error.report();
  }
  return "parsed";
}

std::string repeated(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

struct PieceText {
  std::string operator()(const Piece::Literal& literal) const {
    const Value& value = literal.value;
    if (!value.is_number()) return value.is_null() ? "null" : value.as_bool() ? "true" : "false";
    return number_text(value.as_number()) + (value.tag() == Value::Tag::int64 ? "L" : "");
  }
  std::string operator()(const Piece::String& string) const { return "<" + string.text + ">"; }
  std::string operator()(const Piece::Variable& variable) const { return "$" + variable.name; }
  std::string operator()(const Piece::BareName& name) const { return name.name; }
  std::string operator()(const Piece::LiteralArray& array) const {
    return formatted("literals/{}", array.items.size());
  }
  std::string operator()(const Piece::NameArray& array) const { return formatted("names/{}", array.names.size()); }
  std::string operator()(const Piece::Range& range) const {
    return number_text(range.first) + ".." + number_text(range.last);
  }
  std::string operator()(const Piece::Call& call) const { return formatted("{}/{}", call.name, call.argument_count); }
  std::string operator()(const Piece::Operation& operation) const {
    return (operation.op == Operator::unknown ? "unknown" : "") + operation.spelling;
  }
};

std::string postfix(std::string_view text) {
  std::string result;
  for (const Piece& piece : parse_expression(text, {}).pieces) {
    result += (result.empty() ? "" : " ") + std::visit(PieceText(), piece.node);
  }
  return result;
}

/// The partitions that an ALTER chooses, in brackets, and then its changes.
std::string steps(std::string_view text) {
  const auto alter = only<Alter>(text);
  const auto& chosen = alter.source.parts.back().partitions;
  std::string result = "[" + (chosen ? chosen->text : "") + "]";
  for (const Change& change : alter.changes) {
    if (const auto* key = std::get_if<Change::Key>(&change.node)) {
      result += " key:" + key->key.text;
    } else if (const auto* partition = std::get_if<Change::Partition>(&change.node)) {
      result += " partition:" + (partition->count ? partition->count->text : "");
    } else {
      const auto& transform = std::get<Change::Transform>(change.node);
      result += " " + (transform.verb ? transform.verb->name.text : "") + std::string(transform.attributes.size(), '+');
    }
  }
  return result;
}

TEST(TdlParser, TheLongestTokenWins) {
  EXPECT_EQ(postfix("1 +2 1. .5 -.5e1 3d 7l 5000000000"), "1 2 1.0 0.5 -5.0 3.0 7L 5000000000L");
  EXPECT_EQ(postfix("0x1D 1e5h 1Dh 1e 1.5L -0x1"), "29L 485L 29L 1 e 1.5 L 0 x1");
  EXPECT_EQ(postfix("a-1 key.x keys $ b"), "a -1 key.x keys $b");
  EXPECT_EQ(postfix(R"('it''s' "a ""b""" '\' '')"), R"(<it's> a "b" <\> <>)");
  EXPECT_EQ(postfix("1\u00a0/* /* */ 2\u2003-- 3\r4 --"), "1 2 4");
  EXPECT_EQ(postfix("99999999999999999999L"), "null");
}

TEST(TdlParser, OperatorsGoThroughTheShuntingYard) {
  EXPECT_EQ(postfix("1 + 2 * 3 - 4"), "1 2 3 * + 4 -");
  EXPECT_EQ(postfix("2 ^ 3 ^ 4"), "2 3 4 ^ ^");
  EXPECT_EQ(postfix("(1 + 2) * f(a + b, g())"), "1 2 + a b + g/0 f/2 *");
  EXPECT_EQ(postfix("+ 1 2"), "1 2 +");
  EXPECT_EQ(postfix("a not regexp b"), "a b LIKE NOT");
  EXPECT_EQ(postfix("a IS NULL = TRUE"), "a true = IS NULL");
  EXPECT_EQ(postfix("a = NOT b"), "a = b NOT");
  EXPECT_EQ(postfix("c ? x : y DEFAULT z"), "c x ? y z DEFAULT :");
  EXPECT_EQ(postfix("a NOT BETWEEN 1 AND 2 AND b NOT IN [1, 'x']"), "a NOT BETWEEN b literals/2 NOT IN AND");
  EXPECT_EQ(postfix("ARRAY[a, b] [] RANGE[3, -1]"), "names/2 literals/0 3..-1");
}

TEST(TdlParser, NeighbouringSymbolsAreOneOperator) {
  EXPECT_EQ(postfix("a < /* */ = b"), "a b <=");
  EXPECT_EQ(postfix("a | | b"), "a b ||");
  EXPECT_EQ(postfix("a || ~b"), "a b ~ ||");
  EXPECT_EQ(postfix("a & ~b"), "a b unknown&~");
  EXPECT_EQ(only<Let>("$a = ~1;").value.text, "~1");
  EXPECT_EQ(only<Let>("$a = $b = 2;").value.text, "$b=2");
  EXPECT_EQ(only<Options>("OPTIONS @a=~1;").arguments.at(0).value.text, "~1");
}

TEST(TdlParser, ItemsKeepTheirSpelling) {
  const Query query = only<Select>("SELECT \"a\", (a), a is Null, b AS POINT c FROM t INTO u WHERE TRACK x;").query;
  EXPECT_TRUE(query.items.at(0).value.is_lone_name);
  EXPECT_FALSE(query.items.at(1).value.is_lone_name);
  EXPECT_EQ(query.items.at(2).value.text, "aisNull");
  EXPECT_EQ(query.items.at(2).value.span.place(), "job.tdl:1:18");
  EXPECT_EQ(query.items.at(3).level, Level::point);
  EXPECT_EQ(query.where->level, Level::track);
}

TEST(TdlParser, StarAndPercentAreOperatorsUnlessTheyEndTheirClause) {
  EXPECT_TRUE(only<Select>("SELECT * FROM t * INTO u *;").query.items.empty());
  EXPECT_EQ(only<Select>("SELECT * a b FROM t INTO u;").query.items.size(), 1U);
  EXPECT_FALSE(only<Select>("SELECT * FROM t INTO u LIMIT 10 % 3;").query.limit->percent);
  const Limit limit = *only<Subquery>("$v = SELECT a FROM t LIMIT 10 % 3 %;").query.limit;
  EXPECT_TRUE(limit.percent);
  EXPECT_EQ(limit.amount.text, "10%3");
}

TEST(TdlParser, AnExpressionInAlterEndsBeforeATransform) {
  EXPECT_EQ(steps("ALTER t KEY a f(@x=1);"), "[] key:a f");
  EXPECT_EQ(steps("ALTER t KEY a f() g PARTITION 2 h;"), "[] key:a f g partition:2 h");
  EXPECT_EQ(steps("ALTER t KEY a || f() VALUE (a);"), "[] key:a||f() +");
  EXPECT_EQ(steps("ALTER t KEY a b + f VALUE (a) SET POINT COLUMNS ($b);"), "[] key:ab+ f++");
  EXPECT_EQ(steps("ALTER t KEY + a b;"), "[] key:+ab");
  EXPECT_EQ(steps("ALTER t KEY g(a, b) PassThru;"), "[] key:g(a,b) passthru");
  EXPECT_EQ(steps("ALTER t PARTITION f(@x=1) PARTITION g() PARTITION h;"),
            "[] partition: f partition:g() partition: h");
}

TEST(TdlParser, ALeadingPartitionChoosesOnlyWithIntoAndAnotherChange) {
  EXPECT_EQ(steps("ALTER t PARTITION 1 KEY k INTO u;"), "[1] key:k");
  EXPECT_EQ(steps("ALTER t * PARTITION 1 f INTO u *;"), "[1] f");
  EXPECT_EQ(steps("ALTER t PARTITION 1 INTO u;"), "[] partition:1");
  EXPECT_EQ(steps("ALTER t PARTITION 1 KEY k;"), "[] partition:1 key:k");
  EXPECT_EQ(steps("ALTER t PARTITION KEY k INTO u;"), "[] partition: key:k");
  EXPECT_EQ(steps("ALTER JOIN a PARTITION 0, b PARTITION 1 INTO u;"), "[] partition:1");
}

TEST(TdlParser, ScopesEndWhereTheRestParses) {
  for (const char* adapter : {"out", "out()", "out(@a=1)", "out VALUE (a)"}) {
    const auto copy =
        only<Copy>(formatted("COPY LEFT ANTI JOIN a, b, c, UNION XOR d * PARTITION 0 {} INTO 'p';", adapter));
    ASSERT_EQ(copy.sources.size(), 2U);
    EXPECT_EQ(copy.sources[0].kind, Scope::Kind::left_anti_join);
    EXPECT_EQ(copy.sources[0].parts.size(), 3U);
    EXPECT_EQ(copy.sources[1].parts.at(0).partitions->text, "0");
    EXPECT_EQ(copy.adapter.name.text, "out");
  }
  const auto call = only<Call>("CALL f INPUT x JOIN a, b, c, y FROM d, z e OUTPUT p INTO q, r s INPUT g * OUTPUT h *;");
  EXPECT_EQ(call.inputs.at(0).roles.size(), 3U);
  EXPECT_EQ(call.inputs.at(0).scopes.at(0).parts.size(), 3U);
  EXPECT_EQ(call.outputs.at(0).streams.at(1).name.text, "s");
  EXPECT_TRUE(call.inputs.at(1).scopes.at(0).is_many());
  EXPECT_TRUE(call.outputs.at(1).streams.at(0).wildcard);
}

TEST(TdlParser, Definitions) {
  const auto function = only<DefineFunction>(
      "CREATE OR REPLACE FUNCTION f(@a COMMENT 'x' = 1 COMMENT 'y', @b) RECORD FETCH INTO @k, @r COMMENT 'z' AS $a;");
  EXPECT_TRUE(function.definition.replace);
  EXPECT_EQ(function.definition.parameters.at(0).default_comment->text, "y");
  EXPECT_EQ(function.record->key->text, "k");
  EXPECT_EQ(std::get<Return>(function.definition.body.at(0).node).value->text, "$a");
  EXPECT_EQ(std::get<Return>(only<DefineFunction>("FUNCTION f (1) * 2;").definition.body.at(0).node).value->text,
            "(1)*2");
  const auto transform = only<DefineTransform>(
      "TRANSFORM t FROM TEXT, JSON INTO POINT POINT (a) LOOP BEGIN FETCH @r; YIELD 1, $r; RETURN; END TRANSFORM;");
  EXPECT_EQ(transform.from, (std::vector{StreamType::plain_text, StreamType::structured}));
  EXPECT_EQ(transform.attributes.size(), 1U);
  EXPECT_EQ(std::get<Fetch>(transform.definition.body.at(0).node).bindings.record->text, "r");
  EXPECT_EQ(only<DefineProcedure>("PROC p() BEGIN DROP FUNCTION f, g; ANALYZE t; END;").definition.body.size(), 2U);
}

TEST(TdlParser, OlderSpellings) {
  EXPECT_EQ(steps("TRANSFORM t f(@p=1) SET VALUE COLUMNS (a) KEY a PARTITION 2;"), "[] f+ key:a partition:2");
  const auto first_statement = [](std::string_view body) {
    return only<DefineTransform>(formatted("TRANSFORM t FROM ANY INTO ANY {} END;", body)).definition.body.at(0).node;
  };
  EXPECT_TRUE(std::holds_alternative<Return>(first_statement("BEGIN LOOP RETURN;")));
  EXPECT_TRUE(std::holds_alternative<Loop>(first_statement("BEGIN LOOP $i [1] BEGIN RETURN; END LOOP;")));
}

TEST(TdlParser, ErrorsSayWhereWhatAndWhy) {
  EXPECT_EQ(failure("RAISE INFO 1\nRAISE INFO 2;"),
            "job.tdl:2:1: error: expected ';', found RAISE\n"
            "    2 | RAISE INFO 2;\n"
            "      | ^~~~~\n"
            "hint: a statement ends with ';'; is one missing before this?\n");
  EXPECT_THAT(failure("SELCT a FROM t INTO u;"), HasSubstr("did you mean SELECT?"));
  EXPECT_THAT(failure("IF $a THN RAISE 1; END;"), HasSubstr("did you mean THEN?"));
  EXPECT_THAT(failure("COPY t f() INOT 'p';"), HasSubstr("did you mean INTO?"));
  for (const char* script : {"$key = 1;", "SELECT a AS value FROM t INTO u;", "$a = 1 + LOG(2, 8);", "$a = [key];"}) {
    EXPECT_THAT(failure(script), HasSubstr("needs double quotes")) << script;
  }
  EXPECT_THAT(failure("RAISE 'a;"), HasSubstr("a string that is never closed"));
  EXPECT_THAT(failure("RAISE 1; /* a"), HasSubstr("a comment that is never closed"));
  EXPECT_THAT(failure("RAISE $\"\";"), HasSubstr("an empty name"));
  EXPECT_THAT(failure("RAISE \u201ca\u201d;"), HasSubstr("U+201C"));
  EXPECT_THAT(failure("RAISE 1;\n-- \xff"), HasSubstr("job.tdl:2:4: error: expected UTF-8"));
  EXPECT_THAT(failure("\nIF TRUE THEN RAISE 1;"), HasSubstr("begins at job.tdl:2:9 is still open"));
}

TEST(TdlParser, WhatTheGrammarLacksIsRefused) {
  for (const char* script :
       {";", "END;", "RETURN 1;", "FUNCTION f BEGIN FETCH; END;", "FUNCTION f BEGIN $a = SELECT a FROM t; END;",
        "TRANSFORM t FROM ANY INTO ANY BEGIN RETURN 1; END;", "$a = [1, b];", "$a = [$b];", "$a = ();",
        "RAISE 1 BETWEEN $a AND 2;", "ALTER t;", "ALTER t * KEY a INTO u;", "ALTER t KEY a INTO u *;",
        "ALTER JOIN a, b KEY c;", "COPY a, b * f INTO 'p';", "SELECT * FROM JOIN a INTO u;",
        "$a = SELECT a FROM t *;"}) {
    EXPECT_THAT(failure(script), HasSubstr("error: expected")) << script;
  }
}

TEST(TdlParser, EachFaultyStatementCountsOnce) {
  EXPECT_THAT(failure("COPY; RAISE 1; IF THEN RAISE 1; END; IF 1 THEN RAISE 1 END IF; DROP x;"),
              HasSubstr("job.tdl:1:5: error: expected a data set's name, found ';' (the first of 4 syntax errors)"));
  EXPECT_THAT(failure("IF 1 THEN IF 2 THEN RAISE 'a; END; END;"), testing::Not(HasSubstr("the first of")));
  EXPECT_THAT(failure("IF 1 THEN " + repeated(";", 1000)), HasSubstr("at least 100 syntax errors"));
}

TEST(TdlParser, AnInterpolatedExpressionTakesTheGivenPlace) {
  const Span place = parse("RAISE 1;  RAISE 2;").at(1).span;
  EXPECT_EQ(parse_expression("1 + 2", place).pieces.at(1).span.place(), "job.tdl:1:11");
  try {
    parse_expression("1, 2", place);
    FAIL();
  } catch (const Error& error) {
    EXPECT_THAT(error.report(), HasSubstr("job.tdl:1:11: error: in the expression '1, 2': expected the end"));
  }
}

TEST(TdlParser, NestingIsLimitedButLengthIsNot) {
  EXPECT_EQ(parse(repeated("(", max_nesting) + "1" + repeated(")", max_nesting) + ";").size(), 1U);
  for (const char* opener : {"(", "f(", "IF 1 THEN ", "PROC p BEGIN "}) {
    EXPECT_THAT(failure(repeated(opener, 10'000), Code::limit), HasSubstr("more than 200 deep"));
  }
  EXPECT_EQ(only<Let>(repeated("1 ^ ", 50'000) + "1;").value.pieces.size(), 100'001U);
  EXPECT_EQ(only<Let>(repeated("1d", 50'000) + ";").value.pieces.size(), 50'000U);
  EXPECT_EQ(only<Alter>("ALTER t KEY a" + repeated(" f", 50'000) + ";").changes.size(), 50'001U);
}

TEST(TdlParser, AnyRunOfTokensParsesOrIsASyntaxErrorWithAPlace) {
  const auto words = std::to_array<std::string_view>(
      {"ALTER",    "COPY", "SELECT", "CALL", "IF",    "THEN",      "ELSE", "END",   "BEGIN", "LOOP", "TRANSFORM",
       "FUNCTION", "FROM", "INTO",   "JOIN", "UNION", "PARTITION", "KEY",  "INPUT", "a",     "a",    "a",
       "1",        "$",    "@",      "=",    "*",     "(",         ")",    "[",     ",",     ";",    "'"});
  Random random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string script;
    for (auto left = random.below(12); left > 0; --left) script.append(words[random.below(words.size())]).append(" ");
    EXPECT_THAT(failure(script), testing::AnyOf("parsed", testing::StartsWith("job.tdl:1:"))) << script;
  }
}

}  // namespace
}  // namespace galley::tdl
