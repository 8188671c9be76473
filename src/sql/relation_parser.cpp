#include "base/unicode.h"
#include "sql/grammar.h"

// What follows FROM.
namespace galley::sql {
namespace {

using TokenKind = Token::Kind;

bool at_pivot(const TokenReader& reader) {
  return reader.at_any({"PIVOT", "UNPIVOT"}) && reader.at_any({"(", "INCLUDE", "EXCLUDE"}, 1);
}

bool at_join(const TokenReader& reader) {
  return reader.at_any({"JOIN", "NATURAL", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"});
}

void refuse_table_options(const TokenReader& reader) {
  if (reader.at("TABLESAMPLE") && reader.at("(", 1)) reader.refuse("TABLESAMPLE", "use WHERE rand() < share, or LIMIT");
  const std::size_t ahead = reader.at("FOR") ? 1 : 0;
  if (reader.at("AS", ahead + 1) && reader.at("OF", ahead + 2)) {
    reader.refuse(formatted("time travel with {} AS OF", reader.peek(ahead).word));
  }
}

Relation read_unaliased(TokenReader& reader) {
  const bool lateral = reader.accept("LATERAL");
  if (reader.at("(")) {
    if (at_query(reader, 1)) return {Derived{reader.in_parentheses(read_query), lateral}};
    return reader.in_parentheses(read_from);
  }
  if (reader.at("VALUES") && at_query(reader)) {
    const std::size_t first = reader.position();
    Query query{.body = read_values(reader)};
    query.span = reader.span_from(first);
    return {Derived{std::move(query), lateral}};
  }
  if (reader.at_name() && reader.at("(", 1)) return {TableCall{read_call(reader), lateral}};
  return read_table(reader);
}

Relation read_aliased(TokenReader& reader) {
  const std::size_t first = reader.position();
  Relation relation = read_unaliased(reader);
  if (!relation.span) relation.span = reader.span_from(first);
  refuse_table_options(reader);
  Name alias;
  std::vector<Name> columns;
  accept_table_alias(reader, alias, columns);
  if (!alias) return relation;
  if (relation.alias || std::holds_alternative<LateralView>(relation.form) ||
      std::holds_alternative<Pivot>(relation.form)) {
    relation = {Derived{select_all_from(std::move(relation))}, reader.span_from(first)};
  }
  relation.alias = std::move(alias);
  relation.column_aliases = std::move(columns);
  refuse_table_options(reader);
  return relation;
}

Join::Form read_join_form(TokenReader& reader) {
  using enum Join::Form;
  const auto outer = [&](Join::Form form) {
    reader.accept("OUTER");
    return form;
  };
  const bool is_left = reader.accept("LEFT");
  if (reader.accept("SEMI")) return semi;
  if (reader.accept("ANTI")) return anti;
  if (is_left) return outer(left);
  if (reader.accept("RIGHT")) return outer(right);
  if (reader.accept("FULL")) return outer(full);
  if (reader.accept("CROSS")) return cross;
  reader.accept("INNER");
  return inner;
}

Join read_join(TokenReader& reader, Relation left) {
  Join join{.left = std::move(left), .natural = reader.accept("NATURAL")};
  if (join.natural && reader.at("CROSS")) reader.refuse("NATURAL CROSS JOIN");
  join.form = read_join_form(reader);
  reader.expect("JOIN");
  join.right = read_aliased(reader);
  if (join.natural) return join;
  if (reader.accept("ON")) {
    join.on = read_expression(reader);
  } else if (reader.accept("USING")) {
    join.using_columns = read_names(reader);
  }
  return join;
}

LateralView read_lateral_view(TokenReader& reader, Relation input) {
  LateralView view{.input = std::move(input), .outer = reader.accept("OUTER")};
  view.call = read_call(reader);
  const auto at_columns = [&] { return at_bare_alias(reader) && !at_pivot(reader) && !at_join(reader); };
  if (!reader.at("AS")) view.table = reader.expect_name("a name for the view");
  if (reader.accept("AS") || at_columns()) {
    view.columns = reader.comma_list([](TokenReader& list) { return list.expect_name("a column's name"); });
  }
  return view;
}

Expr read_column(TokenReader& reader) {
  const std::size_t first = reader.position();
  Expr column{.form = Expr::Form::name};
  do {
    column.names.push_back(reader.expect_name("a column's name"));
  } while (reader.accept("."));
  column.span = reader.span_from(first);
  return column;
}

std::vector<Expr> read_columns(TokenReader& reader) {
  return reader.at("(") ? reader.list_in_parentheses(read_column) : std::vector{read_column(reader)};
}

Pivot read_pivot(TokenReader& reader, Relation input) {
  Pivot pivot{.input = std::move(input), .aggregates = reader.comma_list(read_named_expression)};
  reader.expect("FOR");
  pivot.columns = read_columns(reader);
  reader.expect("IN");
  pivot.values = reader.list_in_parentheses(read_named_expression);
  reader.expect(")");
  return pivot;
}

Unpivot::Set read_unpivot_set(TokenReader& reader) {
  Unpivot::Set set{.columns = read_columns(reader)};
  if (reader.accept("AS") || reader.at_name()) set.alias = reader.expect_name("an alias");
  return set;
}

Unpivot read_unpivot(TokenReader& reader, Relation input) {
  Unpivot unpivot{.input = std::move(input), .include_nulls = reader.accept("INCLUDE", "NULLS")};
  if (!unpivot.include_nulls) reader.accept("EXCLUDE", "NULLS");
  reader.expect("(");
  unpivot.value_columns = reader.at("(") ? read_names(reader) : std::vector{reader.expect_name("a column's name")};
  reader.expect("FOR");
  unpivot.name_column = reader.expect_name("a column's name");
  reader.expect("IN");
  unpivot.sets = reader.list_in_parentheses(read_unpivot_set);
  reader.expect(")");
  return unpivot;
}

/// Makes `left` the input of what is next, if that takes one. As in Spark, a comma binds as tightly as JOIN.
bool accept_extension(TokenReader& reader, Relation& left) {
  if (reader.accept(",")) {
    left = {Join{.form = Join::Form::cross, .left = std::move(left), .right = read_aliased(reader)}};
  } else if (at_join(reader)) {
    left = {read_join(reader, std::move(left))};
  } else if (reader.accept("LATERAL", "VIEW")) {
    left = {read_lateral_view(reader, std::move(left))};
  } else if (reader.accept("PIVOT", "(")) {
    left = {read_pivot(reader, std::move(left))};
  } else if (reader.accept("UNPIVOT")) {
    left = {read_unpivot(reader, std::move(left))};
    accept_table_alias(reader, left.alias, left.column_aliases);
  } else {
    return false;
  }
  return true;
}

}  // namespace

Relation read_from(TokenReader& reader) {
  TokenReader::Nesting nesting(reader);
  const std::size_t first = reader.position();
  Relation relation = read_aliased(reader);
  while (accept_extension(reader, relation)) {
    relation.span = reader.span_from(first);
    nesting.wrap();
  }
  return relation;
}

Relation read_table(TokenReader& reader) {
  const std::size_t first = reader.position();
  if (reader.at(TokenKind::string) && reader.dialect().paths_as_tables) {
    return {Files{.path = reader.take().text}, reader.span_from(first)};
  }
  if (reader.at(TokenKind::parameter)) reader.refuse("a parameter as a table", "after FROM, write IDENTIFIER($name)");
  if (!at_expression(reader)) reader.fail("a table");
  std::vector<Name> parts;
  do {
    parts.push_back(reader.expect_name("a table"));
  } while (reader.accept("."));
  if (parts.size() == 2 && parts[1].quoted) {
    std::string format = lower_cased(parts[0].text);
    if (std::ranges::contains(Words{"parquet", "csv", "json", "geojson", "geoparquet"}, format)) {
      return {Files{parts[1].text, std::move(format)}, reader.span_from(first)};
    }
  }
  return {TableName{std::move(parts)}, reader.span_from(first)};
}

void accept_table_alias(TokenReader& reader, Name& alias, std::vector<Name>& columns) {
  const bool is_bare =
      at_bare_alias(reader) && !at_join(reader) && !at_pivot(reader) && !reader.at_any({"ON", "USING", "LATERAL"});
  if (!reader.accept("AS") && !is_bare) return;
  alias = reader.expect_name("an alias");
  if (reader.at("(")) columns = read_names(reader);
}

}  // namespace galley::sql
