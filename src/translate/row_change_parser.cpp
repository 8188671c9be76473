#include "translate/statement_grammar.h"

// UPDATE, DELETE and MERGE. The first clause is the target, and has no words.
namespace galley::translate {
namespace {

using sql::Command;

Command read_target(TokenReader& reader, std::string verb) {
  const std::size_t first = reader.position();
  sql::Relation target{.form = sql::TableName{read_table_name(reader)}, .alias = accept_alias(reader)};
  target.span = reader.span_from(first);
  return {.verb = std::move(verb), .clauses = {{.relation = std::move(target)}}};
}

sql::Expr read_new_value(TokenReader& reader) {
  sql::Expr assignment = read_assignment(reader);
  if (assignment.args.empty()) reader.fail("'='");
  return assignment;
}

void accept_from_and_where(TokenReader& reader, Command& command) {
  if (reader.accept("FROM")) command.clauses.push_back({.words = "FROM", .relation = read_impala_from(reader)});
  accept_clause(reader, command, "WHERE", Takes::expression);
}

/// A `*` is an empty list.
void read_action(TokenReader& reader, Command& merge) {
  reader.expect("THEN");
  if (reader.accept("DELETE")) {
    merge.clauses.push_back({"THEN DELETE"});
  } else if (reader.accept("UPDATE", "SET")) {
    sql::Clause& update = merge.clauses.emplace_back("THEN UPDATE SET");
    if (!reader.accept("*")) update.values = reader.comma_list(read_new_value);
  } else {
    reader.expect("INSERT");
    sql::Clause& insert = merge.clauses.emplace_back("THEN INSERT");
    if (reader.accept("*")) return;
    if (reader.at("(")) {
      insert.list = reader.list_in_parentheses([](TokenReader& list) {
        return sql::Expr{.form = sql::Expr::Form::name, .names = {read_column_name(list)}};
      });
    }
    reader.expect("VALUES");
    insert.values = reader.list_in_parentheses(read_expression);
  }
}

}  // namespace

Command read_update(TokenReader& reader) {
  Command update = read_target(reader, "UPDATE");
  reader.expect("SET");
  update.clauses.push_back({.words = "SET", .values = reader.comma_list(read_new_value)});
  accept_from_and_where(reader, update);
  return update;
}

Command read_delete(TokenReader& reader) {
  reader.accept("FROM");
  Command command = read_target(reader, "DELETE FROM");
  accept_from_and_where(reader, command);
  return command;
}

Command read_merge(TokenReader& reader) {
  reader.expect("INTO");
  Command merge = read_target(reader, "MERGE INTO");
  reader.expect("USING");
  merge.clauses.push_back({.words = "USING", .relation = read_relation(reader)});
  if (!accept_clause(reader, merge, "ON", Takes::expression)) reader.fail("ON");
  do {
    if (accept_words(reader, "WHEN NOT MATCHED BY TARGET")) {
      merge.clauses.push_back({"WHEN NOT MATCHED"});
    } else if (!accept_clause(reader, merge, "WHEN MATCHED") &&
               !accept_clause(reader, merge, "WHEN NOT MATCHED BY SOURCE") &&
               !accept_clause(reader, merge, "WHEN NOT MATCHED")) {
      reader.fail("WHEN MATCHED or WHEN NOT MATCHED");
    }
    accept_clause(reader, merge, "AND", Takes::expression);
    read_action(reader, merge);
  } while (reader.at("WHEN"));
  return merge;
}

}  // namespace galley::translate
