#include <array>

#include "translate/nodes.h"
#include "translate/statement_grammar.h"
#include "translate/statements.h"

// Tells the statements apart, and reads INSERT and the short ones.
namespace galley::translate {
namespace {

using sql::Command;
using Token = sql::Token::Kind;

constexpr Unsupported about_access(std::string_view words) {
  return {words, "authorization", "Spark has no roles or privileges", "manage access in Ranger, or in the storage"};
}

constexpr Unsupported about_data_source(std::string_view words) {
  return {words, "data source", "Spark cannot load Impala's data sources",
          "use a connector of Spark: CREATE TABLE ... USING jdbc"};
}

constexpr Unsupported about_daemon(std::string_view words) {
  return {words, "administration", "this statement is for Impala's own servers", "remove it"};
}

constexpr Unsupported about_aggregate(std::string_view words) {
  return {words, "native function", "Spark cannot run Impala's native aggregate functions",
          "write it as an Aggregator in Java or Scala"};
}

constexpr Unsupported about_listing(std::string_view words, std::string_view suggestion) {
  return {words, words, "Spark has no statement that lists this", suggestion};
}

constexpr std::array unsupported_statements{
    Unsupported{"UPSERT", "Kudu table", "UPSERT is for Kudu tables, which Spark SQL does not have",
                "move the table to Iceberg, and use MERGE"},
    Unsupported{"OPTIMIZE", "Iceberg maintenance", "Spark SQL has no OPTIMIZE TABLE",
                "call Iceberg's procedure rewrite_data_files"},
    Unsupported{"ALTER DATABASE", "owner", "Spark cannot change a database's owner", "change it in the metastore"},
    about_access("GRANT"),
    about_access("REVOKE"),
    about_access("CREATE ROLE"),
    about_access("DROP ROLE"),
    about_access("SHOW ROLES"),
    about_access("SHOW ROLE"),
    about_access("SHOW CURRENT ROLES"),
    about_access("SHOW GRANT"),
    about_data_source("CREATE DATA SOURCE"),
    about_data_source("DROP DATA SOURCE"),
    about_data_source("SHOW DATA SOURCES"),
    about_daemon("COPY TESTCASE"),
    about_daemon("KILL QUERY"),
    about_daemon(":"),
    about_aggregate("CREATE AGGREGATE FUNCTION"),
    about_aggregate("DROP AGGREGATE FUNCTION"),
    about_listing("SHOW FILES", "select DISTINCT input_file_name() from the table"),
    about_listing("SHOW TABLE STATS", "use DESCRIBE EXTENDED with the table"),
    about_listing("SHOW COLUMN STATS", "use DESCRIBE EXTENDED with the table and a column"),
    about_listing("SHOW RANGE PARTITIONS", "ask Kudu's own tools"),
    about_listing("SHOW HASH SCHEMA", "ask Kudu's own tools"),
    about_listing("SHOW METADATA TABLES", "see Iceberg's manual for their names"),
    about_listing("SHOW CREATE FUNCTION", "use DESCRIBE FUNCTION EXTENDED"),
    about_listing("SHOW CREATE AGGREGATE FUNCTION", "use DESCRIBE FUNCTION EXTENDED"),
    about_listing("DESCRIBE HISTORY", "select from Iceberg's metadata table: db.t.history"),
};

sql::Insert read_insert(TokenReader& reader, std::vector<sql::CommonTable> with) {
  sql::Insert insert{.with = std::move(with), .hints = accept_hints(reader)};
  insert.overwrite = reader.accept("OVERWRITE");
  if (!insert.overwrite) reader.expect("INTO");
  reader.accept("TABLE");
  insert.table = read_table_name(reader);
  if (reader.accept("(", ")")) {
    insert.columns.emplace();
  } else if (reader.at("(") && !at_impala_query(reader)) {
    insert.columns = reader.list_in_parentheses(read_column_name);
  }
  if (reader.accept("PARTITION")) insert.partition = reader.list_in_parentheses(read_assignment);
  insert.hints.append_range(accept_hints(reader));
  if (!insert.columns || !insert.columns->empty() || !reader.at(Token::end)) insert.query = read_impala_query(reader);
  return insert;
}

/// Looks past the tables of a WITH.
bool at_with_before_insert(const TokenReader& reader) {
  if (!reader.at("WITH")) return false;
  std::size_t ahead = 0;
  do {
    ahead += 2;
    if (reader.at("(", ahead)) ahead = reader.after_parentheses(ahead);
    if (!reader.at("(", ahead + 1)) return false;
    ahead = reader.after_parentheses(ahead + 1);
  } while (reader.at(",", ahead));
  return reader.at_any({"INSERT", "UPSERT"}, ahead);
}

/// The value is any text up to the end of the statement.
Command read_set(TokenReader& reader) {
  Command set{"SET"};
  if (reader.at(Token::end) || reader.accept("ALL")) return set;
  set.name = read_path(reader, "a query option");
  reader.expect("=");
  if (reader.at(Token::end)) reader.fail("a value");
  std::string value;
  if ((reader.at(Token::string) || reader.at(Token::quoted_name)) && reader.at(Token::end, 1)) {
    value = reader.take().text;
  } else {
    const std::size_t first = reader.position();
    while (!reader.at(Token::end)) reader.take();
    const Span span = reader.span_from(first);
    value = span.text();
  }
  set.clauses.push_back(string_clause("=", std::move(value)));
  return set;
}

/// `[IF [NOT] EXISTS] name`.
Command read_subject(TokenReader& reader, std::string_view verb) {
  const bool is_conditional = accept_words(reader, verb.starts_with("CREATE") ? "IF NOT EXISTS" : "IF EXISTS");
  return {.verb = std::string(verb), .name = read_table_name(reader), .is_conditional = is_conditional};
}

Command read_create_database(TokenReader& reader) {
  Command create = read_subject(reader, "CREATE DATABASE");
  for (const std::string_view words : {"COMMENT", "LOCATION", "MANAGEDLOCATION"})
    accept_clause(reader, create, words, Takes::string);
  return create;
}

Command read_function(TokenReader& reader, std::string_view verb) {
  Command function = read_subject(reader, verb);
  if (reader.at("(")) {
    skip_parentheses(reader);
    function.clauses.push_back({"SIGNATURE"});
  }
  if (verb == "DROP FUNCTION") return function;
  if (reader.accept("RETURNS")) sql::read_type(reader);
  if (!accept_clause(reader, function, "LOCATION", Takes::string)) reader.fail("LOCATION");
  while (reader.at(Token::word)) {
    const std::string& key = reader.take().word;
    reader.expect("=");
    function.clauses.push_back(string_clause(key, reader.expect_string()));
  }
  return function;
}

Command read_drop(TokenReader& reader, std::string_view verb) {
  Command drop = read_subject(reader, verb == "DROP SCHEMA" ? "DROP DATABASE" : verb);
  if (drop.verb == "DROP TABLE") accept_clause(reader, drop, "PURGE");
  if (drop.verb == "DROP DATABASE" && !accept_clause(reader, drop, "CASCADE")) accept_clause(reader, drop, "RESTRICT");
  return drop;
}

Command read_statistics(TokenReader& reader, std::string_view verb) {
  Command command{std::string(verb), read_table_name(reader)};
  accept_clause(reader, command, "PARTITION", Takes::expressions);
  if (reader.accept("(", ")")) {
    command.clauses.push_back({"FOR COLUMNS"});
  } else if (reader.at("(")) {
    command.clauses.push_back({.words = "FOR COLUMNS", .values = reader.list_in_parentheses(read_assignment)});
  }
  if (accept_clause(reader, command, "TABLESAMPLE SYSTEM", Takes::expressions))
    accept_clause(reader, command, "REPEATABLE", Takes::expressions);
  return command;
}

Command read_refresh(TokenReader& reader) {
  Command refresh{"REFRESH", read_table_name(reader)};
  while (accept_clause(reader, refresh, "PARTITION", Takes::assignments)) continue;
  return refresh;
}

Command read_load(TokenReader& reader) {
  Command load{"LOAD DATA"};
  if (!accept_clause(reader, load, "INPATH", Takes::string)) reader.fail("INPATH");
  accept_clause(reader, load, "OVERWRITE");
  if (!accept_clause(reader, load, "INTO TABLE", Takes::name)) reader.fail("INTO TABLE");
  accept_clause(reader, load, "PARTITION", Takes::assignments);
  return load;
}

Command read_comment(TokenReader& reader) {
  const std::string_view what = accept_one_of(reader, {"DATABASE", "TABLE", "VIEW", "COLUMN"});
  if (what.empty()) reader.fail("DATABASE, TABLE, VIEW or COLUMN");
  Command comment{formatted("COMMENT ON {}", what), read_table_name(reader)};
  if (what == "COLUMN" && (comment.name.size() == 1 || reader.at("."))) {
    reader.expect(".");
    comment.name.push_back(read_column_name(reader));
  }
  reader.expect("IS");
  comment.clauses.push_back({.words = "IS", .values = {reader.accept("NULL") ? sql::Expr() : read_string(reader)}});
  return comment;
}

Command read_show(TokenReader& reader) {
  if (const auto what = accept_one_of(reader, {"PARTITIONS", "CREATE TABLE", "CREATE VIEW"}); !what.empty())
    return {what == "PARTITIONS" ? "SHOW PARTITIONS" : "SHOW CREATE TABLE", read_table_name(reader)};
  accept_one_of(reader, {"AGGREGATE", "ANALYTIC"});
  const std::string_view what = accept_one_of(reader, {"TABLES", "VIEWS", "DATABASES", "SCHEMAS", "FUNCTIONS"});
  if (what.empty()) reader.fail("what to show, such as TABLES");
  Command show{formatted("SHOW {}", what == "SCHEMAS" ? "DATABASES" : what)};
  accept_clause(reader, show, "IN", Takes::name);
  if (reader.accept("LIKE") || reader.at(Token::string))
    show.clauses.push_back(string_clause("LIKE", reader.expect_string()));
  return show;
}

Command read_describe(TokenReader& reader) {
  const bool is_database = !accept_one_of(reader, {"DATABASE", "SCHEMA"}).empty();
  const bool is_extended = !accept_one_of(reader, {"FORMATTED", "EXTENDED"}).empty();
  return {formatted("DESCRIBE{}{}", is_database ? " DATABASE" : "", is_extended ? " EXTENDED" : ""),
          read_path(reader, "a name")};
}

Command read_create(TokenReader& reader) {
  const std::vector<sql::Name> hints = accept_hints(reader);
  if (!accept_one_of(reader, {"DATABASE", "SCHEMA"}).empty()) return read_create_database(reader);
  if (reader.accept("FUNCTION")) return read_function(reader, "CREATE FUNCTION");
  if (reader.accept("VIEW")) {
    Command view = read_create_view(reader);
    read_view_query(reader, view);
    return view;
  }
  const bool is_external = reader.accept("EXTERNAL");
  if (!reader.accept("TABLE")) reader.fail("TABLE, VIEW, DATABASE or FUNCTION");
  Command create = read_create_table(reader);
  if (is_external) create.clauses.push_back({"EXTERNAL"});
  for (const sql::Name& hint : hints) create.clauses.push_back({"HINT", {hint}});
  return create;
}

Command read_command(TokenReader& reader) {
  std::string_view verb;
  const auto accept = [&](sql::Words verbs) { return !(verb = accept_one_of(reader, verbs)).empty(); };
  if (accept({"CREATE"})) return read_create(reader);
  if (accept({"ALTER TABLE"})) return read_alter_table(reader);
  if (accept({"ALTER VIEW"})) return read_alter_view(reader);
  if (accept({"DROP TABLE", "DROP VIEW", "DROP DATABASE", "DROP SCHEMA"})) return read_drop(reader, verb);
  if (accept({"DROP FUNCTION"})) return read_function(reader, verb);
  if (accept({"TRUNCATE TABLE", "TRUNCATE"})) return read_subject(reader, "TRUNCATE TABLE");
  if (accept({"UPDATE"})) return read_update(reader);
  if (accept({"DELETE"})) return read_delete(reader);
  if (accept({"MERGE"})) return read_merge(reader);
  if (accept({"LOAD DATA"})) return read_load(reader);
  if (accept({"COMMENT ON"})) return read_comment(reader);
  if (accept({"COMPUTE STATS", "COMPUTE INCREMENTAL STATS", "DROP STATS", "DROP INCREMENTAL STATS"}))
    return read_statistics(reader, verb);
  if (accept({"REFRESH AUTHORIZATION", "UNSET ALL"})) return {std::string(verb)};
  if (accept({"USE", "REFRESH FUNCTIONS", "UNSET"})) return {std::string(verb), {read_name(reader, "a name")}};
  if (accept({"REFRESH"})) return read_refresh(reader);
  if (accept({"INVALIDATE METADATA"}))
    return {std::string(verb), reader.at(Token::end) ? std::vector<sql::Name>() : read_table_name(reader)};
  if (accept({"SET"})) return read_set(reader);
  if (accept({"SHOW"})) return read_show(reader);
  if (accept({"DESCRIBE", "DESC"})) return read_describe(reader);
  // So that it is suggested for a misspelling.
  reader.accept("SELECT");
  reader.fail("a statement");
}

sql::Statement read_unexplained(TokenReader& reader) {
  const std::size_t first = reader.position();
  std::vector<sql::CommonTable> with;
  if (at_with_before_insert(reader) && reader.accept("WITH")) with = read_common_tables(reader);
  sql::Statement statement;
  if (reader.at_any({"SELECT", "WITH", "VALUES", "("})) {
    statement.form = read_impala_query(reader);
  } else if (reader.accept("INSERT")) {
    statement.form = read_insert(reader, std::move(with));
  } else {
    refuse_any(reader, unsupported_statements);
    statement.form = read_command(reader);
  }
  reader.expect_end();
  statement.span = reader.span_from(first);
  return statement;
}

}  // namespace

sql::Statement read_statement(TokenReader& reader) {
  const std::size_t first = reader.position();
  if (!reader.accept("EXPLAIN")) return read_unexplained(reader);
  return {Command{.verb = "EXPLAIN", .explained = read_unexplained(reader)}, reader.span_from(first)};
}

}  // namespace galley::translate
