#include <utility>

#include "sql/grammar.h"

namespace galley::sql {
namespace {

using TokenKind = Token::Kind;

Grouping read_grouping_set(TokenReader& reader) {
  const std::size_t first = reader.position();
  Grouping set;
  if (!reader.at("(") || at_query(reader, 1) || !reader.at_any({",", ")"}, reader.after_parentheses())) {
    set.keys.push_back(read_expression(reader));
  } else if (!reader.accept("(", ")")) {
    set.keys = reader.list_in_parentheses(read_expression);
  }
  set.span = reader.span_from(first);
  return set;
}

std::optional<Grouping> accept_analytics(TokenReader& reader) {
  const TokenReader::Nesting nesting(reader);
  const std::size_t first = reader.position();
  Grouping grouping;
  if (reader.at_any({"ROLLUP", "CUBE"}) && reader.at("(", 1)) {
    grouping.form = reader.take().word == "CUBE" ? Grouping::Form::cube : Grouping::Form::rollup;
    grouping.parts = reader.list_in_parentheses(read_grouping_set);
  } else if (reader.accept("GROUPING", "SETS")) {
    grouping.form = Grouping::Form::grouping_sets;
    grouping.parts = reader.list_in_parentheses([](TokenReader& list) {
      std::optional<Grouping> inner = accept_analytics(list);
      return inner ? std::move(*inner) : read_grouping_set(list);
    });
  } else {
    return std::nullopt;
  }
  grouping.span = reader.span_from(first);
  return grouping;
}

Grouping read_grouping(TokenReader& reader) {
  if (std::optional<Grouping> analytics = accept_analytics(reader)) return std::move(*analytics);
  Grouping key;
  key.span = key.keys.emplace_back(read_expression(reader)).span;
  return key;
}

NamedWindow read_named_window(TokenReader& reader) {
  Name name = reader.expect_name("a window's name");
  reader.expect("AS");
  return {std::move(name), read_window(reader)};
}

void read_select(TokenReader& reader, Select& select) {
  if (reader.at("TRANSFORM") && reader.at("(", 1) && reader.at_any({"USING", "ROW"}, reader.after_parentheses(1))) {
    reader.refuse("SELECT TRANSFORM (...) USING");
  }
  if (reader.at("TOP") && reader.at(TokenKind::number, 1)) reader.refuse("SELECT TOP", "use LIMIT");
  select.distinct = reader.accept("DISTINCT");
  if (select.distinct && reader.at("ON") && reader.at("(", 1)) reader.refuse("DISTINCT ON");
  if (!select.distinct && at_expression(reader, 1)) reader.accept("ALL");
  select.items = reader.comma_list(read_named_expression);
  if (reader.accept("FROM")) select.from = read_from(reader);
  if (reader.accept("WHERE")) select.where = read_expression(reader);
  if (reader.accept("GROUP")) {
    reader.expect("BY");
    select.group_by = read_group_by(reader);
  }
  if (reader.accept("HAVING")) select.having = read_expression(reader);
  if (reader.accept("WINDOW")) select.windows = reader.comma_list(read_named_window);
  if (reader.at("QUALIFY"))
    reader.refuse("QUALIFY", "compute the window function in a subquery, and filter with WHERE");
}

Query read_term(TokenReader& reader) {
  if (reader.at("(")) return reader.in_parentheses(read_query);
  if (reader.accept("TABLE")) return select_all_from(read_table(reader));
  const std::size_t first = reader.position();
  Query query;
  if (reader.at("VALUES")) {
    Values& values = query.body.emplace<Values>(read_values(reader));
    accept_table_alias(reader, values.alias, values.column_aliases);
  } else if (reader.accept("SELECT")) {
    read_select(reader, std::get<Select>(query.body));
  } else {
    if (reader.at("FROM")) reader.refuse("FROM before SELECT");
    if (reader.at("INSERT")) reader.refuse("INSERT", "COPY (query) TO 'path' writes a result");
    reader.fail("a query");
  }
  query.span = reader.span_from(first);
  return query;
}

/// INTERSECT binds more tightly than the others, so there are two levels.
Query read_set_operations(TokenReader& reader, bool intersections) {
  using enum SetOperation::Form;
  TokenReader::Nesting nesting(reader);
  const std::size_t first = reader.position();
  const auto read_input = [&] { return intersections ? read_term(reader) : read_set_operations(reader, true); };
  Query left = read_input();
  SetOperation* run = nullptr;
  while (intersections ? reader.at("INTERSECT") : reader.at_any({"UNION", "EXCEPT", "MINUS"})) {
    const SetOperation::Form form = intersections ? intersect : reader.at("UNION") ? unite : except;
    reader.take();
    const bool all = !reader.accept("DISTINCT") && reader.accept("ALL");
    if (!run || run->form != form || run->all != all) {
      SetOperation operation{form, all};
      operation.inputs.push_back(std::exchange(left, {}));
      run = &left.body.emplace<SetOperation>(std::move(operation));
      nesting.wrap();
    }
    run->inputs.push_back(read_input());
    left.span = reader.span_from(first);
  }
  return left;
}

CommonTable read_common_table(TokenReader& reader) {
  CommonTable table{.name = reader.expect_name("a name for the query")};
  if (reader.at("(") && !at_query(reader, 1)) table.columns = read_names(reader);
  reader.accept("AS");
  table.query = reader.in_parentheses(read_query);
  return table;
}

void read_final_clauses(TokenReader& reader, Query& query, Query& inner) {
  if (reader.accept("ORDER")) {
    reader.expect("BY");
    query.order_by = reader.comma_list(read_sort_item);
  } else if (reader.accept("CLUSTER", "BY")) {
    query.distribute_by = reader.comma_list(read_expression);
    for (const Expr& key : query.distribute_by) query.sort_by.push_back({key});
  } else {
    if (reader.accept("DISTRIBUTE", "BY")) query.distribute_by = reader.comma_list(read_expression);
    if (reader.accept("SORT", "BY")) query.sort_by = reader.comma_list(read_sort_item);
  }
  if (auto* select = std::get_if<Select>(&inner.body); select && select->windows.empty() && reader.accept("WINDOW")) {
    select->windows = reader.comma_list(read_named_window);
  }
  if (reader.accept("LIMIT") && !reader.accept("ALL")) query.limit = read_expression(reader);
  if (reader.accept("OFFSET")) query.offset = read_expression(reader);
  if (reader.at("FETCH")) reader.refuse("FETCH FIRST", "use LIMIT");
}

}  // namespace

bool has_clauses(const Query& query) {
  return !query.with.empty() || !query.order_by.empty() || !query.distribute_by.empty() || !query.sort_by.empty() ||
         query.limit || query.offset;
}

Query read_query(TokenReader& reader) {
  const std::size_t first = reader.position();
  Query query;
  if (reader.accept("WITH")) {
    const TokenReader::Nesting nesting(reader);
    if (reader.at("RECURSIVE") && reader.at_name(1) && !reader.at("AS", 1)) reader.refuse("WITH RECURSIVE");
    query.with = reader.comma_list(read_common_table);
  }
  Query inner = read_set_operations(reader, false);
  read_final_clauses(reader, query, inner);
  if (!has_clauses(query)) return inner;
  if (has_clauses(inner)) {
    query.body = Box<Query>(std::move(inner));
  } else {
    query.body = std::move(inner.body);
  }
  query.span = reader.span_from(first);
  return query;
}

std::vector<Grouping> read_group_by(TokenReader& reader) {
  const std::size_t first = reader.position();
  std::vector<Grouping> elements = reader.comma_list(read_grouping);
  const auto is_key = [](const Grouping& element) { return element.form == Grouping::Form::set; };
  if (!std::ranges::all_of(elements, is_key)) return elements;
  Grouping whole;
  if (reader.accept("WITH", "ROLLUP")) {
    whole = {.form = Grouping::Form::rollup, .parts = std::move(elements)};
  } else if (reader.accept("WITH", "CUBE")) {
    whole = {.form = Grouping::Form::cube, .parts = std::move(elements)};
  } else if (reader.at("GROUPING") && reader.at("SETS", 1)) {
    whole = read_grouping(reader);
    for (Grouping& element : elements) whole.keys.push_back(std::move(element.keys[0]));
  } else {
    return elements;
  }
  whole.span = reader.span_from(first);
  return {std::move(whole)};
}

Values read_values(TokenReader& reader) {
  reader.expect("VALUES");
  return {.rows = reader.comma_list([](TokenReader& list) {
    Expr row = read_expression(list);
    return row.form == Expr::Form::row ? std::move(row.args) : std::vector{std::move(row)};
  })};
}

bool at_query(const TokenReader& reader, std::size_t ahead) {
  // Past the limit the answer does not matter, and looking on would take quadratic time.
  for (int depth = 0; reader.at("(", ahead) && depth <= max_nesting; ++depth, ++ahead) {
    const std::size_t after = reader.after_parentheses(ahead);
    if (!reader.at(")", after) && !at_clause(reader, after)) return false;
  }
  if (reader.at_any({"SELECT", "FROM"}, ahead)) return !reader.at(".", ahead + 1);
  if (reader.at("WITH", ahead)) return reader.at_name(ahead + 1);
  if (reader.at("TABLE", ahead)) return reader.at_name(ahead + 1) || reader.at(TokenKind::string, ahead + 1);
  return reader.at("VALUES", ahead) && at_expression(reader, ahead + 1);
}

bool at_clause(const TokenReader& reader, std::size_t ahead) {
  if (reader.at_any({"SELECT", "FROM", "WHERE", "HAVING", "UNION", "INTERSECT", "EXCEPT", "MINUS"}, ahead)) return true;
  if (reader.at_any({"GROUP", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE"}, ahead)) return reader.at("BY", ahead + 1);
  if (reader.at("WINDOW", ahead)) return reader.at("AS", ahead + 2);
  if (reader.at("FETCH", ahead)) return reader.at_any({"FIRST", "NEXT"}, ahead + 1);
  return reader.at_any({"LIMIT", "OFFSET", "QUALIFY"}, ahead) && at_expression(reader, ahead + 1);
}

Query select_all_from(Relation relation) {
  Query query{.span = relation.span};
  query.body = Select{.items = {{.form = Expr::Form::star, .span = query.span}}, .from = std::move(relation)};
  return query;
}

}  // namespace galley::sql
