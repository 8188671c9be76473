#include <utility>

#include "base/unicode.h"
#include "translate/grammar.h"
#include "translate/nodes.h"

namespace galley::translate {
namespace {

using sql::around;
using sql::Expr;
using Form = Expr::Form;
using Token = sql::Token::Kind;

/// How tightly operators bind, the loosest first.
enum class Level : std::uint8_t {
  bars,
  disjunction,
  conjunction,
  negation,
  predicate,
  pattern,
  comparison,
  sum,
  product,
  bits,
  sign
};

Expr read_operators(TokenReader& reader, Level loosest);

Expr read_above(TokenReader& reader, Level level) {
  return read_operators(reader, static_cast<Level>(std::to_underlying(level) + 1));
}

/// Impala reserves many more, but these are the words at which an expression or a table ends.
bool at_keyword(const TokenReader& reader) {
  return reader.at_any({"ALL",         "AND",   "ANTI",  "AS",        "ASC",   "BETWEEN", "CROSS",  "DESC",  "DISTINCT",
                        "DIV",         "ELSE",  "END",   "EXCEPT",    "FOR",   "FROM",    "FULL",   "GROUP", "HAVING",
                        "ILIKE",       "IN",    "INNER", "INTERSECT", "INTO",  "IREGEXP", "IS",     "JOIN",  "LEFT",
                        "LIKE",        "LIMIT", "MINUS", "NATURAL",   "NOT",   "NULL",    "OFFSET", "ON",    "OR",
                        "ORDER",       "OUTER", "OVER",  "REGEXP",    "RIGHT", "RLIKE",   "SELECT", "SEMI",  "SET",
                        "TABLESAMPLE", "THEN",  "UNION", "USING",     "WHEN",  "WHERE",   "WITH"});
}

Expr read_cast(TokenReader& reader) {
  reader.expect("(");
  Expr cast = around(read_expression(reader), Form::cast, "CAST");
  reader.expect("AS");
  cast.type = sql::read_type(reader);
  if (reader.accept("FORMAT")) {
    if (!reader.at(Token::string)) reader.fail("a format in quotes");
    cast.args.push_back(read_expression(reader));
  }
  reader.expect(")");
  return cast;
}

Expr read_interval(TokenReader& reader) {
  Expr interval = around(read_expression(reader), Form::interval);
  std::string_view unit = reader.peek().word;
  if (unit.ends_with('S')) unit.remove_suffix(1);
  const sql::Words units{"YEAR",   "MONTH",  "WEEK",        "DAY",         "HOUR",
                         "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND", "NANOSECOND"};
  if (!std::ranges::contains(units, unit)) reader.fail("a unit of time, such as DAY");
  interval.args.push_back({Form::string, {}, std::string(unit)});
  reader.take();
  return interval;
}

/// `trim(LEADING c FROM s)` and its kin, as the calls of Impala that they equal: `ltrim(s, c)`.
void read_trim(TokenReader& reader, Expr& call) {
  const bool has_side = reader.at_any({"BOTH", "LEADING", "TRAILING"});
  const std::string side = has_side ? reader.take().word : "BOTH";
  if (!reader.at("FROM")) call.args.push_back(read_expression(reader));
  if (!has_side && !reader.at("FROM")) return;
  reader.expect("FROM");
  call.args.insert(call.args.begin(), read_expression(reader));
  call.text = std::string(call.text.starts_with("utf8_") ? "utf8_" : "") + (side == "BOTH"      ? "btrim"
                                                                            : side == "LEADING" ? "ltrim"
                                                                                                : "rtrim");
}

void read_arguments(TokenReader& reader, Expr& call) {
  if (reader.at(")")) return;
  if (call.text == "extract" && reader.at("FROM", 1)) {
    call.args.push_back({Form::string, {}, reader.expect_name("a unit of time").text});
    reader.expect("FROM");
    call.args.insert(call.args.begin(), read_expression(reader));
    return;
  }
  if (call.text == "trim" || call.text == "utf8_trim") return read_trim(reader, call);
  sql::CallClauses clauses{.distinct = !reader.accept("ALL") && reader.accept("DISTINCT")};
  call.args = reader.accept("*") ? std::vector<Expr>{{.form = Form::star}} : reader.comma_list(read_expression);
  if (reader.accept("IGNORE", "NULLS")) clauses.ignore_nulls = true;
  if (clauses.distinct || clauses.ignore_nulls) call.clauses = std::move(clauses);
}

/// A function of a database has the dot in its name.
Expr read_call(TokenReader& reader, const std::vector<sql::Name>& path) {
  Expr call{.form = Form::call};
  for (const sql::Name& part : path) call.text.append(call.text.empty() ? "" : ".").append(lower_cased(part.text));
  if (constexpr std::string_view built_in = "_impala_builtins."; call.text.starts_with(built_in))
    call.text.erase(0, built_in.size());
  reader.expect("(");
  read_arguments(reader, call);
  reader.expect(")");
  if (reader.accept("OVER")) {
    if (!reader.at("(")) reader.fail("'('");
    if (!call.clauses) call.clauses = sql::CallClauses();
    call.clauses->over = sql::read_window(reader);
  }
  return call;
}

Expr read_primary(TokenReader& reader) {
  if (reader.at(Token::number)) return {Form::number, {}, reader.take().text};
  if (reader.at(Token::string)) return {Form::string, {}, reader.take().text};
  if (reader.at("(")) {
    if (at_impala_query(reader, 1)) return {.form = Form::subquery, .query = reader.in_parentheses(read_impala_query)};
    return reader.in_parentheses(read_expression);
  }
  if (reader.at("DATE") && reader.at(Token::string, 1)) {
    Expr date{.form = Form::typed, .type = sql::read_type(reader)};
    date.text = reader.take().text;
    return date;
  }
  if (reader.accept("NULL")) return {};
  if (reader.at_any({"TRUE", "FALSE"})) return {Form::boolean, {}, lower_cased(reader.take().word)};
  if (reader.at("CASE")) return sql::read_case(reader);
  if (reader.accept("CAST")) return read_cast(reader);
  if (reader.accept("INTERVAL")) return read_interval(reader);
  if (reader.accept("EXISTS")) return {.form = Form::exists, .query = reader.in_parentheses(read_impala_query)};
  if (at_keyword(reader) && !(reader.at_any({"LEFT", "RIGHT"}) && reader.at("(", 1))) reader.fail("an expression");
  std::vector<sql::Name> path = read_path(reader, "an expression");
  return reader.at("(") ? read_call(reader, path) : Expr{.form = Form::name, .names = std::move(path)};
}

Expr read_operand(TokenReader& reader) {
  if (!reader.at_any({"NOT", "!", "~", "+", "-"})) return read_primary(reader);
  const std::string& word = reader.take().word;
  if (word == "~") return around(read_above(reader, Level::bits), Form::operation, word);
  if (word != "+" && word != "-") return around(read_operators(reader, Level::negation), Form::operation, "NOT");
  Expr operand = read_operators(reader, Level::sign);
  if (word == "+") return operand;
  if (operand.form != Form::number) return around(std::move(operand), Form::operation, word);
  operand.text = operand.text.starts_with('-') ? operand.text.substr(1) : "-" + operand.text;
  return operand;
}

struct Operator {
  std::string_view word;
  Level level;
  std::size_t tokens = 1;
};

/// Impala builds its comparisons from single characters, so blanks may stand between them.
std::optional<Operator> comparison_at(const TokenReader& reader) {
  std::string spelling;
  std::optional<Operator> longest;
  for (std::size_t ahead = 0; ahead < 3 && reader.at(Token::symbol, ahead); ++ahead) {
    spelling += reader.peek(ahead).word;
    for (const std::string_view word : {"=", "<", ">", "<=", ">=", "<>", "<=>", "!="}) {
      if (spelling == word) longest = {word == "!=" ? "<>" : word, Level::comparison, ahead + 1};
    }
  }
  return longest;
}

std::optional<Operator> operator_at(const TokenReader& reader) {
  using enum Level;
  const std::string_view word = reader.peek(reader.at("NOT") ? 1 : 0).word;
  const auto is = [&](sql::Words words) { return std::ranges::contains(words, word); };
  if (is({"", ",", ")"})) return std::nullopt;
  if (is({"BETWEEN", "IN"})) return Operator{word, predicate};
  if (is({"LIKE", "ILIKE", "RLIKE", "REGEXP", "IREGEXP"})) return Operator{word == "REGEXP" ? "RLIKE" : word, pattern};
  if (reader.at("NOT")) return std::nullopt;
  if (is({"+", "-"})) return Operator{word, sum};
  if (is({"*", "/", "%", "DIV"})) return Operator{word, product};
  if (is({"&", "|", "^"})) return Operator{word, bits};
  if (is({"||", "OR", "AND"})) return Operator{word, word == "||" ? bars : word == "OR" ? disjunction : conjunction};
  if (word == "IS") return Operator{word, predicate};
  if (const std::optional<Operator> found = comparison_at(reader)) return found;
  // The factorial shares its token with NOT, and so binds as loosely: `1 + 2!` is 6.
  return word == "!" ? std::optional(Operator{word, negation}) : std::nullopt;
}

/// Says whether a NOT goes around it.
bool read_is(TokenReader& reader, Expr& node) {
  const bool negated = reader.accept("NOT");
  if (reader.accept("DISTINCT", "FROM")) {
    node.text = negated ? "<=>" : "IS DISTINCT FROM";
    node.args.push_back(read_above(reader, Level::comparison));
    return false;
  }
  if (!reader.at_any({"NULL", "TRUE", "FALSE", "UNKNOWN"})) reader.fail("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
  node.text += " " + reader.take().word;
  return negated;
}

void read_in(TokenReader& reader, Expr& node) {
  if (reader.at("(") && at_impala_query(reader, 1)) {
    node.form = Form::in_query;
    node.text.clear();
    node.query = reader.in_parentheses(read_impala_query);
    return;
  }
  for (Expr& item : reader.list_in_parentheses(read_expression)) node.args.push_back(std::move(item));
}

Expr read_operation(TokenReader& reader, Expr left, const Operator& next) {
  bool negated = reader.accept("NOT");
  for (std::size_t count = 0; count < next.tokens; ++count) reader.take();
  if (next.word == "!") return around(std::move(left), Form::call, "factorial");
  Expr node = around(std::move(left), Form::operation, std::string(next.word));
  if (next.word == "IS") {
    negated = read_is(reader, node);
  } else if (next.word == "IN") {
    read_in(reader, node);
  } else if (next.word == "BETWEEN") {
    node.args.push_back(read_operators(reader, Level::negation));
    reader.expect("AND");
    node.args.push_back(read_above(reader, next.level));
  } else {
    do {
      node.args.push_back(read_above(reader, next.level));
    } while (next.level <= Level::conjunction && reader.accept(next.word));
  }
  if (!negated) return node;
  node.span = node.args.front().span;
  return around(std::move(node), Form::operation, "NOT");
}

Expr read_operators(TokenReader& reader, Level loosest) {
  TokenReader::Nesting nesting(reader);
  const std::size_t first = reader.position();
  Expr left = read_operand(reader);
  left.span = reader.span_from(first);
  for (auto next = operator_at(reader); next && next->level >= loosest; next = operator_at(reader)) {
    left = read_operation(reader, std::move(left), *next);
    left.span = reader.span_from(first);
    nesting.wrap();
  }
  return left;
}

}  // namespace

Expr read_impala_expression(TokenReader& reader) { return read_operators(reader, Level::bars); }

sql::Name read_name(TokenReader& reader, std::string_view what) {
  sql::Name written = reader.expect_name(what);
  sql::Name name = identifier(written.quoted ? std::string(trimmed(written.text)) : std::move(written.text));
  if (name.text.empty()) throw Error(Code::syntax, "a name cannot be empty").at(written.span);
  name.span = std::move(written.span);
  return name;
}

sql::Name read_column_name(TokenReader& reader) { return read_name(reader, "a column's name"); }

std::vector<sql::Name> read_path(TokenReader& reader, std::string_view what) {
  TokenReader::Nesting nesting(reader);
  std::vector<sql::Name> path;
  path.push_back(read_name(reader, what));
  while (reader.accept(".")) {
    path.push_back(read_name(reader, "a name"));
    nesting.wrap();
  }
  return path;
}

sql::Name accept_alias(TokenReader& reader) {
  const bool is_announced = reader.accept("AS");
  if (reader.at(Token::string)) return identifier(from_utf8_lossy(reader.take().text));
  return is_announced || (reader.at_name() && !at_keyword(reader)) ? read_name(reader, "an alias") : sql::Name();
}

}  // namespace galley::translate
