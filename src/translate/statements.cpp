#include "translate/statements.h"

#include "base/unicode.h"
#include "translate/commands.h"
#include "translate/queries.h"

// Hands each statement to its translation, and has those of the short ones.
namespace galley::translate {
namespace {

using sql::Clause;
using sql::Command;

Translated left_out(Context& context, const Command& written, std::string_view reason) {
  const std::string subject = written.name.empty() ? "" : " " + shown(dotted(written.name));
  context.remark(formatted("{}{} is left out: {}", written.verb, subject, reason));
  return {};
}

Translated create_database(Context& context, Command command) {
  if (std::erase_if(command.clauses, [](const Clause& clause) { return clause.words == "MANAGEDLOCATION"; }) > 0)
    context.warn("MANAGEDLOCATION", "Spark has no MANAGEDLOCATION, and puts managed tables under the LOCATION too");
  return just(std::move(command));
}

Translated create_function(Context& context, const Command& written) {
  const std::string file = *string_in(written, "LOCATION");
  const std::optional<std::string> symbol = string_in(written, "SYMBOL");
  if (!symbol) context.reject("a function needs a SYMBOL");
  if (!lower_cased(file).ends_with(".jar")) {
    context.refuse("native function", "Spark cannot run Impala's native functions",
                   "write it in SQL, or as a function in Java or Scala");
  }
  context.warn("Java function", "this function needs Hive's classes in Spark, and gets all overloads of its class");
  return just({written.verb,
               written.name,
               {string_clause("AS", *symbol), string_clause("USING JAR", file)},
               written.is_conditional});
}

Translated drop_function(Context& context, const Command& written) {
  if (written.find("SIGNATURE")) context.warn("Java function", "Spark drops all overloads of the function");
  return just({written.verb, written.name, {}, written.is_conditional});
}

/// Spark has statistics of columns only for the whole table, and none of nested ones.
Translated compute_statistics(Context& context, const Command& written) {
  const Table* const table = context.catalog.find_complete(written.name);
  if (table && table->storage != Table::Storage::files)
    return left_out(context, written, "Spark does not analyze Iceberg or Kudu tables");
  Command analyze{"ANALYZE TABLE", written.name};
  if (const Clause* const partition = written.find("PARTITION")) {
    if (auto spec = partition_spec(context, table, partition->list)) {
      analyze.clauses.push_back({.words = "PARTITION", .list = std::move(*spec)});
    } else {
      context.remark("for the whole table, as Spark picks no partitions by a condition");
    }
  }
  if (written.find("TABLESAMPLE SYSTEM")) context.remark("of all rows, as Spark takes no sample");
  analyze.clauses.push_back({"COMPUTE STATISTICS"});
  Clause columns{"FOR COLUMNS"};
  if (written.verb.contains("INCREMENTAL")) {
    context.remark("of sizes and rows only, as Spark has no incremental statistics of columns");
  } else if (const Clause* const listed = written.find("FOR COLUMNS")) {
    columns = *listed;
  } else if (!table || std::ranges::none_of(table->columns, &Type::is_complex, &Field::type)) {
    analyze.clauses.push_back({"FOR ALL COLUMNS"});
  } else {
    for (const Field& column : table->columns) {
      if (!column.type.is_complex()) columns.values.push_back(name_expr({identifier(column.name)}));
    }
  }
  if (!columns.values.empty()) analyze.clauses.push_back(std::move(columns));
  return just(std::move(analyze));
}

Translated refresh(Context& context, const Command& written) {
  if (written.name.empty()) return left_out(context, written, "Spark has no such cache of all tables");
  if (written.find("PARTITION")) context.remark("Spark refreshes the whole table");
  return just({"REFRESH TABLE", written.name});
}

Translated listing(Context& context, Command command) {
  if (command.verb.starts_with("DESCRIBE") && command.name.size() > 1) {
    const Table* const parent = context.catalog.find(std::span(command.name).first(1));
    if (command.name.size() > 2 || (parent && parent->index_of(command.name[1]) && !context.catalog.find(command.name)))
      context.refuse("DESCRIBE of a column", "Spark cannot list what a nested column holds", "describe the table");
  }
  if (command.verb == "SHOW FUNCTIONS") {
    if (command.find("IN") && context.target.is_3_1())
      context.refuse("SHOW", "Spark 3.1 lists only the functions of the current database", "USE the database first");
    command.verb = "SHOW USER FUNCTIONS";
  }
  context.warn("SHOW, DESCRIBE or EXPLAIN", "Spark's answer has other columns and rows than Impala's");
  return just(std::move(command));
}

Translated explain(Context& context, const Session& session, const sql::Statement& explained) {
  Session unchanged = session;
  Translated translated = translate_statement(context, unchanged, explained);
  if (translated.statements.empty()) context.reject("this statement has no plan");
  // Any later ones need what the first creates.
  if (translated.statements.size() > 1) context.remark("only the first step is explained");
  translated.statements =
      listing(context, {.verb = "EXPLAIN", .explained = std::move(translated.statements[0])}).statements;
  return translated;
}

Translated translate_command(Context& context, Session& session, const Command& written) {
  Catalog& catalog = session.catalog;
  const std::string& verb = written.verb;
  const auto is = [&](sql::Words verbs) { return std::ranges::contains(verbs, verb); };
  if (verb.ends_with(" VIEW") && written.query) return define_view(context, catalog, written);
  if (is({"CREATE TABLE"})) return create_table(context, catalog, written);
  if (is({"ALTER TABLE", "ALTER VIEW"})) return alter_table(context, catalog, written);
  if (is({"DROP TABLE", "DROP VIEW"})) return drop_table(context, catalog, written);
  if (is({"TRUNCATE TABLE"})) return truncate_table(context, written);
  if (is({"LOAD DATA"})) return load_data(context, written);
  if (is({"UPDATE", "DELETE FROM", "MERGE INTO"})) return change_rows(context, written);
  if (is({"CREATE DATABASE"})) return create_database(context, written);
  if (is({"DROP DATABASE"})) return drop_database(context, catalog, written);
  if (is({"CREATE FUNCTION"})) return create_function(context, written);
  if (is({"DROP FUNCTION"})) return drop_function(context, written);
  if (verb.starts_with("COMMENT ON")) return comment_on(context, written);
  if (verb.starts_with("COMPUTE")) return compute_statistics(context, written);
  if (verb.ends_with("STATS")) return left_out(context, written, "Spark replaces statistics when it computes them");
  if (is({"REFRESH", "INVALIDATE METADATA"})) return refresh(context, written);
  if (verb.starts_with("REFRESH")) return left_out(context, written, "Spark has no such cache");
  if (is({"EXPLAIN"})) return explain(context, session, *written.explained);
  if (is({"SET", "UNSET", "UNSET ALL"})) {
    set_option(context, session, written);
    return {};
  }
  if (!is({"USE"})) return listing(context, written);
  catalog.database = dotted(written.name);
  return just(written);
}

}  // namespace

Translated translate_statement(Context& context, Session& session, const sql::Statement& statement) {
  context.offset = statement.span.begin;
  Translated translated;
  if (const auto* const query = std::get_if<sql::Query>(&statement.form)) {
    translated.statements.push_back({translate_outermost(context, *query).query});
  } else if (const auto* const insert = std::get_if<sql::Insert>(&statement.form)) {
    translated = translate_insert(context, *insert);
  } else {
    translated = translate_command(context, session, std::get<Command>(statement.form));
  }
  for (sql::Statement& one : translated.statements) one.span = statement.span;
  return translated;
}

}  // namespace galley::translate
