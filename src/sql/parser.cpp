#include "sql/parser.h"

#include "sql/grammar.h"

// Statements.
namespace galley::sql {
namespace {

using TokenKind = Token::Kind;
using StatementForm = decltype(Statement::form);

constexpr std::string_view known_statements =
    "a statement is a query, CREATE TEMPORARY VIEW, DROP VIEW, DESCRIBE, COPY or EXPLAIN";

Expr read_constant(TokenReader& reader, std::string_view what) {
  const std::size_t first = reader.position();
  std::optional<Expr> value = accept_literal(reader);
  if (!value && reader.at(TokenKind::parameter)) value = {.form = Expr::Form::parameter, .text = reader.take().text};
  if (!value) value = {.form = Expr::Form::string, .text = reader.expect_name(what).text};
  value->span = reader.span_from(first);
  return std::move(*value);
}

Name read_listed_name(TokenReader& reader) {
  return reader.at(TokenKind::string) ? Name{reader.take().text} : reader.expect_name("a column's name");
}

/// `(a, b)` is the text `a,b`.
Expr read_list(TokenReader& reader) {
  const std::size_t first = reader.position();
  Expr list{.form = Expr::Form::string};
  for (const Name& name : reader.list_in_parentheses(read_listed_name)) {
    list.text += (list.text.empty() ? "" : ",") + name.text;
  }
  list.span = reader.span_from(first);
  return list;
}

Option read_option(TokenReader& reader) {
  const std::size_t first = reader.position();
  Option option;
  option.name.text = reader.at(TokenKind::string) ? reader.take().text : reader.expect_name("an option's name").text;
  while (reader.accept(".")) option.name.text += "." + reader.expect_name("an option's name").text;
  option.name.span = reader.span_from(first);
  if (reader.accept("=") || !reader.at_any({",", ")"})) {
    option.value = reader.at("(") ? read_list(reader) : read_constant(reader, "the option's value");
  } else {
    option.value = {Expr::Form::boolean, option.name.span, "true"};
  }
  return option;
}

Name read_view_name(TokenReader& reader) {
  if (reader.at(".", 1)) reader.refuse("a view in a database", "there is no catalog: give the view a plain name");
  return reader.expect_name("a view's name");
}

Name read_view_column(TokenReader& reader) {
  Name name = reader.expect_name("a column's name");
  if (reader.accept("COMMENT")) reader.expect_string();
  return name;
}

void expect_view(TokenReader& reader, std::string_view verb) {
  if (reader.at_any({"TABLE", "EXTERNAL", "FUNCTION", "DATABASE", "SCHEMA", "INDEX", "GLOBAL", "MATERIALIZED"})) {
    reader.refuse(formatted("{} {}", verb, reader.peek().word), known_statements);
  }
  reader.expect("VIEW");
}

CreateView read_create(TokenReader& reader) {
  CreateView view{.replace = reader.accept("OR", "REPLACE")};
  view.temporary = reader.accept("TEMPORARY") || reader.accept("TEMP");
  expect_view(reader, "CREATE");
  view.if_not_exists = !view.replace && reader.accept("IF", "NOT");
  if (view.if_not_exists) reader.expect("EXISTS");
  view.name = read_view_name(reader);
  if (reader.at("(") && reader.at("USING", reader.after_parentheses())) {
    view.schema = reader.list_in_parentheses(read_field);
  }
  if (reader.accept("USING")) {
    view.adapter = reader.expect_name("an adapter's name");
    if (reader.accept("OPTIONS")) view.options = reader.list_in_parentheses(read_option);
    return view;
  }
  if (reader.at("(")) view.columns = reader.list_in_parentheses(read_view_column);
  if (reader.accept("COMMENT")) reader.expect_string();
  if (!reader.accept("AS")) reader.fail("AS or USING");
  view.query = read_query(reader);
  return view;
}

DropView read_drop(TokenReader& reader) {
  expect_view(reader, "DROP");
  const bool if_exists = reader.accept("IF", "EXISTS");
  return {read_view_name(reader), if_exists};
}

Describe read_describe(TokenReader& reader) {
  if (reader.at("FUNCTION") && !reader.at(TokenKind::end, 1)) reader.refuse("DESCRIBE FUNCTION");
  const bool is_query = (!reader.at(TokenKind::end, 1) && reader.accept("QUERY")) || reader.at("(") || at_query(reader);
  return {is_query ? read_query(reader) : select_all_from(read_table(reader))};
}

Copy read_copy(TokenReader& reader) {
  Copy copy{.query = reader.at("(") ? reader.in_parentheses(read_query) : select_all_from(read_table(reader))};
  if (reader.at("FROM")) reader.refuse("COPY FROM", "a query reads files with FROM 'path'");
  reader.expect("TO");
  if (!reader.at(TokenKind::string) && !reader.at(TokenKind::parameter)) reader.fail("a path in apostrophes");
  copy.path = read_constant(reader, "a path");
  if (reader.accept("WITH") || reader.accept("OPTIONS") || reader.at("(")) {
    copy.options = reader.list_in_parentheses(read_option);
  }
  return copy;
}

Explain read_explain(TokenReader& reader) {
  const bool analyze = reader.accept("ANALYZE");
  if (reader.at_any({"EXTENDED", "FORMATTED", "CODEGEN", "COST", "LOGICAL", "COPY", "CREATE"})) {
    reader.refuse("EXPLAIN " + reader.peek().word, "write EXPLAIN query, or EXPLAIN ANALYZE query");
  }
  return {read_query(reader), analyze};
}

StatementForm read_statement(TokenReader& reader) {
  if (reader.accept("CREATE")) return read_create(reader);
  if (reader.accept("DROP")) return read_drop(reader);
  if (reader.accept("DESCRIBE") || reader.accept("DESC")) return read_describe(reader);
  if (reader.accept("COPY")) return read_copy(reader);
  if (reader.accept("EXPLAIN")) return read_explain(reader);
  if (reader.at_any({"UPDATE", "DELETE", "MERGE", "ALTER",   "TRUNCATE", "SET",     "RESET",
                     "USE",    "SHOW",   "CACHE", "UNCACHE", "REFRESH",  "ANALYZE", "LOAD",
                     "GRANT",  "REVOKE", "MSCK",  "ADD",     "BEGIN",    "COMMIT",  "ROLLBACK"})) {
    reader.refuse(reader.peek().word, known_statements);
  }
  return read_query(reader);
}

}  // namespace

std::vector<Statement> parse_statements(const std::shared_ptr<const SourceText>& source, const Dialect& dialect) {
  std::vector<Statement> statements;
  for (std::size_t offset = 0; offset < source->text().size();) {
    TokenReader reader(source, offset, dialect);
    if (!reader.at(TokenKind::end)) statements.push_back({read_statement(reader), reader.span_from(0)});
    reader.expect_end();
    offset = reader.peek().end;
  }
  return statements;
}

Query parse_query(const std::shared_ptr<const SourceText>& source, std::size_t& offset, const Dialect& dialect) {
  TokenReader reader(source, offset, dialect);
  Query query = read_query(reader);
  reader.expect_end();
  offset = reader.peek().begin;
  return query;
}

}  // namespace galley::sql
