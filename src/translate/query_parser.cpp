#include <utility>

#include "base/unicode.h"
#include "translate/comments.h"
#include "translate/grammar.h"

namespace galley::translate {
namespace {

using sql::Expr;
using sql::Query;
using sql::Relation;
using Token = sql::Token::Kind;

/// Skips `(5)` after a hint's name.
sql::Name read_hint(TokenReader& reader) {
  sql::Name hint = read_name(reader, "a hint");
  hint.text = upper_cased(hint.text);
  if (reader.at("(")) reader.list_in_parentheses(read_expression);
  return hint;
}

bool at_star(const TokenReader& reader) {
  std::size_t ahead = 0;
  while (reader.at_name(ahead) && reader.at(".", ahead + 1)) ahead += 2;
  return reader.at("*", ahead);
}

Expr read_item(TokenReader& reader) {
  const std::size_t first = reader.position();
  Expr item{.form = Expr::Form::star};
  if (at_star(reader)) {
    while (!reader.accept("*")) {
      item.names.push_back(read_name(reader, "a name"));
      reader.expect(".");
    }
  } else {
    item = read_expression(reader);
    sql::Name alias = accept_alias(reader);
    if (!alias) return item;
    item = sql::around(std::move(item), Expr::Form::alias);
    item.names.push_back(std::move(alias));
  }
  item.span = reader.span_from(first);
  return item;
}

sql::Select read_select(TokenReader& reader) {
  sql::Select select{.distinct = !reader.accept("ALL") && reader.accept("DISTINCT")};
  for (sql::Name& hint : accept_hints(reader)) {
    if (hint.span) select.hints.push_back({Expr::Form::call, hint.span, std::move(hint.text)});
  }
  select.items = reader.comma_list(read_item);
  if (reader.accept("FROM")) select.from = read_impala_from(reader);
  if (reader.accept("WHERE")) {
    accept_hints(reader);
    select.where = read_expression(reader);
  }
  if (reader.accept("GROUP")) {
    reader.expect("BY");
    select.group_by = sql::read_group_by(reader);
  }
  if (reader.accept("HAVING")) select.having = read_expression(reader);
  return select;
}

/// Says whether there were any.
bool accept_order_and_limit(TokenReader& reader, Query& query) {
  const std::size_t first = reader.position();
  if (reader.accept("ORDER")) {
    reader.expect("BY");
    query.order_by = reader.comma_list(sql::read_sort_item);
  }
  if (reader.accept("LIMIT")) query.limit = read_expression(reader);
  if (reader.accept("OFFSET")) query.offset = read_expression(reader);
  return reader.position() > first;
}

/// `VALUES ((1), (2))` has two rows, and `VALUES ((1) + 1, (2))` one.
bool at_rows_in_parentheses(const TokenReader& reader) {
  for (std::size_t ahead = 1; reader.at("(", ahead) && !at_impala_query(reader, ahead + 1); ++ahead) {
    ahead = reader.after_parentheses(ahead);
    if (!reader.at(",", ahead)) return reader.at_any({")", "ORDER", "LIMIT", "OFFSET"}, ahead);
  }
  return false;
}

void read_values(TokenReader& reader, Query& query) {
  const bool is_enclosed = at_rows_in_parentheses(reader) && reader.accept("(");
  query.body = sql::Values{reader.comma_list([](TokenReader& list) { return list.list_in_parentheses(read_item); })};
  accept_order_and_limit(reader, query);
  if (is_enclosed) reader.expect(")");
}

/// A SELECT with FROM takes the ORDER BY and LIMIT after it, even as the last input of a union.
Query read_input(TokenReader& reader) {
  if (reader.at("(")) return reader.in_parentheses(read_impala_query);
  const std::size_t first = reader.position();
  Query query;
  if (reader.accept("VALUES")) {
    read_values(reader, query);
  } else if (!reader.accept("SELECT")) {
    reader.fail("a query");
  } else if (query.body.emplace<sql::Select>(read_select(reader)).from) {
    accept_order_and_limit(reader, query);
  }
  query.span = reader.span_from(first);
  return query;
}

/// All set operators bind alike, from left to right.
Query read_set_operations(TokenReader& reader) {
  using enum sql::SetOperation::Form;
  TokenReader::Nesting nesting(reader);
  const std::size_t first = reader.position();
  Query left = read_input(reader);
  for (sql::SetOperation* run = nullptr; reader.at_any({"UNION", "INTERSECT", "EXCEPT", "MINUS"});) {
    const std::string& word = reader.take().word;
    const sql::SetOperation::Form form = word == "UNION" ? unite : word == "INTERSECT" ? intersect : except;
    const bool all = !reader.accept("DISTINCT") && form == unite && reader.accept("ALL");
    if (!run || run->form != form || run->all != all) {
      Query earlier = std::exchange(left, {});
      run = &left.body.emplace<sql::SetOperation>(form, all);
      run->inputs.push_back(std::move(earlier));
      nesting.wrap();
    }
    run->inputs.push_back(read_input(reader));
    left.span = reader.span_from(first);
  }
  return left;
}

sql::CommonTable read_common_table(TokenReader& reader) {
  sql::CommonTable table{reader.at(Token::string) ? accept_alias(reader) : read_name(reader, "a name for the query")};
  if (reader.at("(")) {
    table.columns = reader.list_in_parentheses(read_column_name);
  }
  reader.expect("AS");
  table.query = reader.in_parentheses(read_impala_query);
  return table;
}

void accept_time_travel(TokenReader& reader, sql::TableName& table) {
  if (!reader.accept("FOR")) return;
  const bool by_time = reader.accept("SYSTEM_TIME");
  if (!by_time) reader.expect("SYSTEM_VERSION");
  reader.expect("AS");
  reader.expect("OF");
  (by_time ? table.timestamp_as_of : table.version_as_of) = read_expression(reader);
}

void accept_sample(TokenReader& reader, sql::TableName& table) {
  if (!reader.accept("TABLESAMPLE")) return;
  reader.expect("SYSTEM");
  table.sample_percent = reader.in_parentheses(read_expression);
  if (reader.accept("REPEATABLE")) reader.in_parentheses(read_expression);
}

std::optional<sql::Join::Form> accept_join_words(TokenReader& reader) {
  using enum sql::Join::Form;
  if (!reader.at_any({"JOIN", "INNER", "CROSS", "FULL", "LEFT", "RIGHT"})) return std::nullopt;
  const std::string& word = reader.take().word;
  if (word == "JOIN") return inner;
  sql::Join::Form form = word == "INNER"   ? inner
                         : word == "CROSS" ? cross
                         : word == "FULL"  ? full
                         : word == "LEFT"  ? left
                                           : right;
  if ((form == left || form == right) && reader.at_any({"SEMI", "ANTI"})) {
    const bool is_semi = reader.take().word == "SEMI";
    form = form == left ? (is_semi ? semi : anti) : (is_semi ? right_semi : right_anti);
  } else if (form != inner && form != cross) {
    reader.accept("OUTER");
  }
  reader.expect("JOIN");
  return form;
}

std::optional<sql::Join> accept_join(TokenReader& reader) {
  if (reader.accept(","))
    return sql::Join{.form = sql::Join::Form::cross, .right = read_relation(reader), .comma = true};
  const std::optional<sql::Join::Form> form = accept_join_words(reader);
  if (!form) return std::nullopt;
  sql::Join join{.form = *form, .hints = accept_hints(reader)};
  join.right = read_relation(reader);
  if (reader.accept("ON")) {
    join.on = read_expression(reader);
  } else if (reader.accept("USING")) {
    join.using_columns = reader.list_in_parentheses(read_column_name);
  }
  return join;
}

}  // namespace

std::vector<sql::Name> accept_hints(TokenReader& reader) {
  std::vector<sql::Name> hints;
  for (std::string& word : hints_in_comments(reader.gap())) hints.push_back({std::move(word)});
  if (reader.at("STRAIGHT_JOIN")) hints.push_back(read_hint(reader));
  if (reader.accept("[")) {
    hints.append_range(reader.comma_list(read_hint));
    reader.expect("]");
  }
  return hints;
}

Relation read_relation(TokenReader& reader) {
  const std::size_t first = reader.position();
  Relation relation;
  if (reader.at("(")) {
    relation.form = sql::Derived{reader.in_parentheses(read_impala_query)};
  } else if (reader.at("UNNEST") && reader.at("(", 1)) {
    Expr call{.form = Expr::Form::call, .text = lower_cased(reader.take().word)};
    call.args = reader.list_in_parentheses(read_expression);
    relation.form = sql::TableCall{std::move(call)};
  } else {
    accept_time_travel(reader, relation.form.emplace<sql::TableName>(read_path(reader, "a table")));
  }
  if (std::holds_alternative<sql::TableCall>(relation.form) && reader.accept("AS", "(")) {
    relation.column_aliases = reader.comma_list([](TokenReader& list) { return read_name(list, "a name"); });
    reader.expect(")");
  } else {
    relation.alias = accept_alias(reader);
  }
  if (auto* table = std::get_if<sql::TableName>(&relation.form)) accept_sample(reader, *table);
  relation.span = reader.span_from(first);
  accept_hints(reader);
  return relation;
}

Relation read_impala_from(TokenReader& reader) {
  TokenReader::Nesting nesting(reader);
  const std::size_t first = reader.position();
  Relation relation = read_relation(reader);
  while (std::optional<sql::Join> join = accept_join(reader)) {
    join->left = std::move(relation);
    relation = {std::move(*join), reader.span_from(first)};
    nesting.wrap();
  }
  return relation;
}

std::vector<sql::CommonTable> read_common_tables(TokenReader& reader) {
  const TokenReader::Nesting nesting(reader);
  return reader.comma_list(read_common_table);
}

Query read_impala_query(TokenReader& reader) {
  const std::size_t first = reader.position();
  Query query;
  if (reader.accept("WITH")) query.with = read_common_tables(reader);
  Query inner = read_set_operations(reader);
  const bool orders_again = accept_order_and_limit(reader, query);
  if (!sql::has_clauses(query)) return inner;
  if (!orders_again && inner.with.empty()) {
    inner.with = std::move(query.with);
    query = std::move(inner);
  } else if (sql::has_clauses(inner)) {
    query.body = sql::Box<Query>(std::move(inner));
  } else {
    query.body = std::move(inner.body);
  }
  query.span = reader.span_from(first);
  return query;
}

bool at_impala_query(const TokenReader& reader, std::size_t ahead) {
  // Past the limit the answer does not matter, and looking on would take quadratic time.
  for (int depth = 0; reader.at("(", ahead) && depth <= sql::max_nesting; ++depth, ++ahead) {
    if (!reader.at_any({")", "", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "LIMIT", "OFFSET"},
                       reader.after_parentheses(ahead)))
      return false;
  }
  return reader.at_any({"SELECT", "WITH", "VALUES"}, ahead);
}

}  // namespace galley::translate
