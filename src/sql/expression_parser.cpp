#include <array>
#include <utility>

#include "sql/grammar.h"

namespace galley::sql {
namespace {

using Form = Expr::Form;
using TokenKind = Token::Kind;

Expr read_operators(TokenReader& reader, Binding loosest);

Name read_plain_name(TokenReader& reader) { return reader.expect_name("a name"); }

Expr read_cast(TokenReader& reader) {
  Expr node{.form = Form::cast, .text = reader.take().word};
  reader.expect("(");
  node.args.push_back(read_expression(reader));
  reader.expect("AS");
  node.type = read_type(reader);
  reader.expect(")");
  return node;
}

Expr read_lambda(TokenReader& reader) {
  Expr node{.form = Form::lambda, .names = reader.at("(") ? read_names(reader) : std::vector{read_plain_name(reader)}};
  reader.expect("->");
  node.args.push_back(read_expression(reader));
  return node;
}

Expr read_parenthesized(TokenReader& reader) {
  if (reader.at("->", reader.after_parentheses())) return read_lambda(reader);
  if (at_query(reader, 1)) return {.form = Form::subquery, .query = reader.in_parentheses(read_query)};
  std::vector<Expr> items = reader.list_in_parentheses(read_named_expression);
  if (items.size() > 1) return {.form = Form::row, .args = std::move(items)};
  if (items[0].form == Form::alias) throw Error(Code::syntax, "an alias cannot be in parentheses").at(items[0].span);
  return std::move(items[0]);
}

Expr read_dotted_name(TokenReader& reader) {
  TokenReader::Nesting nesting(reader);
  Expr node{.form = Form::name, .names = {read_plain_name(reader)}};
  while (reader.accept(".")) {
    if (reader.accept("*")) {
      node.form = Form::star;
      break;
    }
    if (reader.at("(", 1)) reader.refuse("a function's name with a dot");
    node.names.push_back(reader.expect_name("a name or *"));
    nesting.wrap();
  }
  return node;
}

Expr read_primary(TokenReader& reader) {
  if (std::optional<Expr> literal = accept_literal(reader)) return std::move(*literal);
  if (reader.at(TokenKind::parameter)) return {.form = Form::parameter, .text = reader.take().text};
  if (reader.at("(")) return read_parenthesized(reader);
  if (reader.accept("*")) {
    if (reader.at("EXCEPT") && reader.at("(", 1) && !at_query(reader, 1)) reader.refuse("* EXCEPT (...)");
    return {.form = Form::star};
  }
  if (!reader.at_name() || !at_expression(reader)) reader.fail("an expression");
  if (reader.at("CASE") && at_expression(reader, 1)) return read_case(reader);
  if (reader.at("->", 1)) return read_lambda(reader);
  if (!reader.at("(", 1)) return read_dotted_name(reader);
  if (reader.at_any({"CAST", "TRY_CAST"})) return read_cast(reader);
  if (at_query(reader, 2) && reader.accept("EXISTS")) {
    return {.form = Form::exists, .query = reader.in_parentheses(read_query)};
  }
  if (reader.at_any({"ANY", "SOME", "ALL"}) && at_query(reader, 2)) {
    reader.refuse(formatted("a comparison with {} (subquery)", reader.peek().word), "use IN or EXISTS");
  }
  return read_call(reader);
}

Expr read_operand(TokenReader& reader, Binding loosest) {
  if (loosest <= Binding::negation && reader.at_any({"NOT", "!"})) {
    reader.take();
    return around(read_operators(reader, Binding::negation), Form::operation, "NOT");
  }
  const bool is_negative_number = reader.at("-") && reader.at(TokenKind::number, 1);
  if (is_negative_number || !reader.at_any({"-", "+", "~"})) return read_primary(reader);
  const std::string& sign = reader.take().word;
  return around(read_operators(reader, Binding::sign), Form::operation, sign);
}

/// Says whether a NOT goes around it.
bool read_is(TokenReader& reader, Expr& node) {
  const bool negated = reader.accept("NOT");
  if (reader.accept("DISTINCT", "FROM")) {
    node.text = "IS DISTINCT FROM";
    node.args.push_back(read_value(reader));
  } else {
    if (!reader.at_any({"NULL", "TRUE", "FALSE", "UNKNOWN"}))
      reader.fail("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
    node.text = "IS " + reader.take().word;
  }
  return negated;
}

void append_list(TokenReader& reader, Expr& node) {
  for (Expr& item : reader.list_in_parentheses(read_expression)) node.args.push_back(std::move(item));
}

void read_in(TokenReader& reader, Expr& node) {
  // `IN ((SELECT ...))` is a list of one value.
  const bool is_one_value = reader.at("(", 1) && reader.at(")", reader.after_parentheses(1));
  if (!reader.at("(") || is_one_value || !at_query(reader, 1)) {
    append_list(reader, node);
    return;
  }
  node.form = Form::in_query;
  node.text.clear();
  if (node.args[0].form == Form::row) node.args = std::vector(std::move(node.args[0].args));
  node.query = reader.in_parentheses(read_query);
}

void read_like(TokenReader& reader, Expr& node, bool negated) {
  if (reader.at_any({"ANY", "SOME", "ALL"}) && reader.at("(", 1)) {
    node.text += (reader.take().word == "ALL") != negated ? " ALL" : " ANY";
    append_list(reader, node);
    return;
  }
  node.args.push_back(read_value(reader));
  if (!reader.at(TokenKind::string, 1) || !reader.accept("ESCAPE")) return;
  const std::size_t first = reader.position();
  node.args.push_back({.form = Form::string, .text = reader.expect_string()});
  node.args.back().span = reader.span_from(first);
}

bool at_predicate(const TokenReader& reader) {
  const std::size_t ahead = reader.at_any({"NOT", "!"}) ? 1 : 0;
  return reader.at("IS") || reader.at_any({"BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP"}, ahead);
}

Expr read_predicate(TokenReader& reader, Expr left, std::size_t first) {
  bool negated = reader.accept("NOT") || reader.accept("!");
  Expr node = around(std::move(left), Form::operation, reader.take().word);
  if (node.text == "IS") {
    negated = read_is(reader, node);
  } else if (node.text == "BETWEEN") {
    node.args.push_back(read_value(reader));
    reader.expect("AND");
    node.args.push_back(read_value(reader));
  } else if (node.text == "IN") {
    read_in(reader, node);
  } else if (node.text == "LIKE" || node.text == "ILIKE") {
    read_like(reader, node, negated);
  } else {
    node.text = "RLIKE";
    node.args.push_back(read_value(reader));
  }
  node.span = reader.span_from(first);
  if (negated) return around(std::move(node), Form::operation, "NOT");
  return node;
}

/// Makes `left` the first operand of the operator that is next, unless there is none that binds tightly enough.
bool accept_operator(TokenReader& reader, Expr& left, Binding loosest, std::size_t first) {
  if (reader.at("::")) reader.refuse("the operator ::", "write CAST(value AS type)");
  if (reader.accept("[")) {
    left = around(std::move(left), Form::subscript);
    left.args.push_back(read_value(reader));
    reader.expect("]");
  } else if (reader.accept(".")) {
    left = around(std::move(left), Form::field, reader.expect_name("a field's name").text);
  } else if (loosest <= Binding::predicate && at_predicate(reader)) {
    left = read_predicate(reader, std::move(left), first);
  } else {
    const std::string& word = reader.peek().word;
    const std::optional<Binding> binding = binding_of(word);
    if (!binding || *binding < loosest) return false;
    if (word == "DIV" && !at_expression(reader, 1)) return false;
    const bool is_flat = word == "AND" || word == "OR" || word == "||";
    left = around(std::move(left), Form::operation, word);
    do {
      reader.take();
      left.args.push_back(read_operators(reader, static_cast<Binding>(std::to_underlying(*binding) + 1)));
    } while (is_flat && reader.at(word));
  }
  return true;
}

Expr read_operators(TokenReader& reader, Binding loosest) {
  TokenReader::Nesting nesting(reader);
  const std::size_t first = reader.position();
  Expr left = read_operand(reader, loosest);
  if (!left.span) left.span = reader.span_from(first);
  while (accept_operator(reader, left, loosest, first)) {
    left.span = reader.span_from(first);
    nesting.wrap();
  }
  return left;
}

}  // namespace

std::optional<Binding> binding_of(std::string_view word) {
  using enum Binding;
  static constexpr auto bindings = std::to_array<std::pair<std::string_view, Binding>>({{"OR", disjunction},
                                                                                        {"AND", conjunction},
                                                                                        {"=", comparison},
                                                                                        {"<>", comparison},
                                                                                        {"<", comparison},
                                                                                        {"<=", comparison},
                                                                                        {">", comparison},
                                                                                        {">=", comparison},
                                                                                        {"<=>", comparison},
                                                                                        {"|", bit_or},
                                                                                        {"^", bit_xor},
                                                                                        {"&", bit_and},
                                                                                        {"+", sum},
                                                                                        {"-", sum},
                                                                                        {"||", sum},
                                                                                        {"*", product},
                                                                                        {"/", product},
                                                                                        {"%", product},
                                                                                        {"DIV", product}});
  for (const auto& [known, binding] : bindings) {
    if (known == word) return binding;
  }
  return std::nullopt;
}

Expr read_expression(TokenReader& reader) {
  const auto read_own = reader.dialect().read_expression;
  return read_own ? read_own(reader) : read_operators(reader, Binding::disjunction);
}

Expr around(Expr operand, Form form, std::string text) {
  Expr node{.form = form, .text = std::move(text)};
  node.args.push_back(std::move(operand));
  return node;
}

Expr read_case(TokenReader& reader) {
  reader.expect("CASE");
  Expr node{.form = reader.at("WHEN") ? Form::case_when : Form::case_value};
  if (node.form == Form::case_value) node.args.push_back(read_expression(reader));
  reader.expect("WHEN");
  do {
    node.args.push_back(read_expression(reader));
    reader.expect("THEN");
    node.args.push_back(read_expression(reader));
  } while (reader.accept("WHEN"));
  if (reader.accept("ELSE")) node.args.push_back(read_expression(reader));
  reader.expect("END");
  return node;
}

Expr read_value(TokenReader& reader) { return read_operators(reader, Binding::comparison); }

Expr read_named_expression(TokenReader& reader) {
  const std::size_t first = reader.position();
  Expr value = read_expression(reader);
  if (!reader.accept("AS") && !at_bare_alias(reader)) return value;
  Expr node = around(std::move(value), Form::alias);
  node.names = reader.at("(") ? read_names(reader) : std::vector{reader.expect_name("an alias")};
  node.span = reader.span_from(first);
  return node;
}

// Spark reserves no word. These few are names only before a dot, so that a missing operand is reported where it is.
bool at_expression(const TokenReader& reader, std::size_t ahead) {
  if (reader.at(TokenKind::symbol, ahead)) return reader.at_any({"(", "-", "+", "~", "!", "*"}, ahead);
  if (reader.at(TokenKind::end, ahead)) return false;
  return reader.at(".", ahead + 1) ||
         !reader.at_any({"SELECT", "FROM", "WHERE", "HAVING", "AND", "OR", "AS", "THEN", "UNION", "JOIN"}, ahead);
}

bool at_bare_alias(const TokenReader& reader) {
  return reader.at_name() && !at_clause(reader) && !(reader.at("FOR") && at_expression(reader, 1));
}

std::vector<Name> read_names(TokenReader& reader) { return reader.list_in_parentheses(read_plain_name); }

}  // namespace galley::sql
