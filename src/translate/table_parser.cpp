#include <array>

#include "translate/statement_grammar.h"

// CREATE and ALTER of tables and views.
namespace galley::translate {
namespace {

using sql::Clause;
using sql::Command;
using sql::TypeName;
using Token = sql::Token::Kind;

constexpr Unsupported about_kudu(std::string_view words) {
  return {words, "Kudu table", "range partitions are Kudu's, which Spark SQL does not have",
          "move the table to Iceberg or Parquet, where partitions appear as rows are written"};
}

constexpr Unsupported about_caching(std::string_view words) {
  return {words, "HDFS caching", "Spark does not manage the cache of HDFS", "remove it: it changes no result"};
}

constexpr Unsupported about_format(std::string_view words) {
  return {words, "change of format", "Spark cannot change how a table's files are read",
          "create a table with the new format at the same LOCATION"};
}

constexpr std::array unsupported_alterations{
    about_kudu("ADD RANGE PARTITION"),
    about_kudu("ADD IF NOT EXISTS RANGE PARTITION"),
    about_kudu("DROP RANGE PARTITION"),
    about_kudu("DROP IF EXISTS RANGE PARTITION"),
    about_caching("SET CACHED"),
    about_caching("SET UNCACHED"),
    about_format("SET FILEFORMAT"),
    about_format("SET ROW FORMAT"),
    about_format("SET SERDEPROPERTIES"),
    about_format("UNSET SERDEPROPERTIES"),
    Unsupported{"SET COLUMN STATS", "SET COLUMN STATS", "Spark cannot be given a column's statistics",
                "compute them with ANALYZE TABLE"},
    Unsupported{"SET OWNER", "owner", "Spark cannot change the owner of a table or a view",
                "change it in the metastore"},
    Unsupported{"SORT BY", "ALTER TABLE SORT BY", "Spark's tables have no order for new files",
                "remove it, or add SORT BY to the queries that insert"},
    Unsupported{"SET PARTITION SPEC", "Iceberg maintenance", "Spark changes Iceberg's partitioning field by field",
                "use ADD PARTITION FIELD and DROP PARTITION FIELD of Iceberg's extensions"},
    Unsupported{"EXECUTE", "Iceberg maintenance", "Spark SQL has no ALTER TABLE EXECUTE",
                "call Iceberg's procedure, such as expire_snapshots or rollback_to_snapshot"},
};

bool accept_column_option(TokenReader& reader, Command& command) {
  return accept_clause(reader, command, "PRIMARY KEY") || accept_clause(reader, command, "NON UNIQUE PRIMARY KEY") ||
         accept_clause(reader, command, "NOT NULL") || reader.accept("NULL") ||
         accept_clause(reader, command, "ENCODING", Takes::name) ||
         accept_clause(reader, command, "COMPRESSION", Takes::name) ||
         accept_clause(reader, command, "COLLATE", Takes::name) ||
         accept_clause(reader, command, "DEFAULT", Takes::expression) ||
         accept_clause(reader, command, "BLOCK_SIZE", Takes::expression) ||
         accept_clause(reader, command, "GENERATED ALWAYS AS", Takes::anything);
}

/// Its options other than COMMENT become clauses of the command.
TypeName read_column(TokenReader& reader, Command& command) {
  const std::size_t first = reader.position();
  sql::Name name = read_column_name(reader);
  TypeName column = sql::read_type(reader);
  column.field = std::move(name);
  do {
    if (reader.accept("COMMENT")) column.comment = reader.expect_string();
  } while (accept_column_option(reader, command));
  column.span = reader.span_from(first);
  return column;
}

bool accept_constraint(TokenReader& reader, Command& command) {
  if (reader.at_any({"PRIMARY", "FOREIGN"}, 2) && reader.accept("CONSTRAINT")) read_name(reader, "a name");
  if (accept_clause(reader, command, "FOREIGN KEY", Takes::anything)) {
    reader.expect("REFERENCES");
    read_table_name(reader);
    skip_parentheses(reader);
  } else if (!accept_clause(reader, command, "PRIMARY KEY", Takes::anything) &&
             !accept_clause(reader, command, "NON UNIQUE PRIMARY KEY", Takes::anything)) {
    return false;
  }
  while (!accept_one_of(reader, {"ENABLE", "DISABLE", "VALIDATE", "NOVALIDATE", "RELY", "NORELY", "NOT ENFORCED"})
              .empty()) {
  }
  return true;
}

void read_columns(TokenReader& reader, Command& command, std::string words) {
  const std::size_t first = reader.position();
  Clause clause{std::move(words)};
  reader.expect("(");
  do {
    if (!accept_constraint(reader, command)) clause.columns.push_back(read_column(reader, command));
  } while (reader.accept(","));
  if (clause.columns.empty()) reader.fail("a column");
  reader.expect(")");
  clause.span = reader.span_from(first);
  command.clauses.push_back(std::move(clause));
}

bool accept_partitioning(TokenReader& reader, Command& create) {
  if (accept_clause(reader, create, "PARTITIONED BY SPEC", Takes::expressions)) return true;
  if (accept_clause(reader, create, "PARTITION BY")) {
    while (!reader.at(Token::end) && !reader.at_any({"COMMENT", "STORED", "TBLPROPERTIES", "AS"}))
      reader.at("(") ? skip_parentheses(reader) : static_cast<void>(reader.take());
    return true;
  }
  // Only new columns have a type after their name.
  if (!reader.at_name(4)) return accept_clause(reader, create, "PARTITIONED BY", Takes::expressions);
  if (!reader.accept("PARTITIONED", "BY")) return false;
  read_columns(reader, create, "PARTITIONED BY");
  return true;
}

bool accept_layout(TokenReader& reader, Command& create) {
  for (const std::string_view words : {"SORT BY LEXICAL", "SORT BY ZORDER", "SORT BY", "SORTED BY", "CLUSTERED BY"}) {
    if (accept_clause(reader, create, words, Takes::anything)) return true;
  }
  if (reader.accept("INTO")) {
    read_expression(reader);
    reader.expect("BUCKETS");
    return true;
  }
  if (accept_clause(reader, create, "CACHED IN", Takes::string)) {
    if (accept_words(reader, "WITH REPLICATION =")) read_expression(reader);
    return true;
  }
  return reader.accept("UNCACHED");
}

bool accept_format(TokenReader& reader, Command& create) {
  for (const std::string_view words :
       {"FIELDS TERMINATED BY", "ESCAPED BY", "LINES TERMINATED BY", "COLLECTION ITEMS TERMINATED BY",
        "MAP KEYS TERMINATED BY", "NULL DEFINED AS", "ROW FORMAT SERDE", "STORED AS INPUTFORMAT", "OUTPUTFORMAT"}) {
    if (accept_clause(reader, create, words, Takes::string)) return true;
  }
  if (reader.accept("STORED", "BY")) {
    // Hive names a class here.
    create.clauses.push_back(
        {"STORED AS", {reader.at(Token::string) ? sql::Name{reader.take().text} : read_name(reader, "a format")}});
    return true;
  }
  return accept_clause(reader, create, "ROW FORMAT DELIMITED") ||
         accept_clause(reader, create, "STORED AS", Takes::name) ||
         accept_clause(reader, create, "WITH SERDEPROPERTIES", Takes::properties) ||
         accept_clause(reader, create, "OPTIONS", Takes::anything);
}

bool accept_table_clause(TokenReader& reader, Command& create) {
  if (reader.accept("USING")) {
    create.clauses.push_back({"USING", read_path(reader, "a format")});
    return true;
  }
  if (accept_clause(reader, create, "PRODUCED BY DATA SOURCE", Takes::name)) {
    if (reader.at("(")) skip_parentheses(reader);
    return true;
  }
  if (reader.at(Token::string, 2) && !reader.at("COMMENT", 1) && reader.at("LIKE")) {
    return accept_clause(reader, create, "LIKE PARQUET", Takes::string) ||
           accept_clause(reader, create, "LIKE ORC", Takes::string);
  }
  return accept_partitioning(reader, create) || accept_layout(reader, create) || accept_format(reader, create) ||
         accept_constraint(reader, create) || accept_clause(reader, create, "LIKE", Takes::name) ||
         accept_clause(reader, create, "COMMENT", Takes::string) ||
         accept_clause(reader, create, "LOCATION", Takes::string) ||
         accept_clause(reader, create, "TBLPROPERTIES", Takes::properties);
}

/// Spark's own dumps have its catalog before the database.
Command read_new_name(TokenReader& reader, std::string verb) {
  const bool is_conditional = accept_words(reader, "IF NOT EXISTS");
  if (reader.at(".", 3)) reader.accept("SPARK_CATALOG", ".");
  return {.verb = std::move(verb), .name = read_table_name(reader), .is_conditional = is_conditional};
}

void accept_view_columns(TokenReader& reader, Command& view) {
  if (!reader.at("(")) return;
  view.clauses.push_back({.columns = reader.list_in_parentheses([](TokenReader& list) {
    TypeName column{.field = read_column_name(list)};
    if (list.accept("COMMENT")) column.comment = list.expect_string();
    return column;
  })});
}

/// What both tables and views have.
bool accept_common_alteration(TokenReader& reader, Command& alter) {
  refuse_any(reader, unsupported_alterations);
  return accept_clause(reader, alter, "RENAME TO", Takes::name) ||
         accept_clause(reader, alter, "SET TBLPROPERTIES", Takes::properties) ||
         accept_clause(reader, alter, "UNSET TBLPROPERTIES IF EXISTS", Takes::expressions) ||
         accept_clause(reader, alter, "UNSET TBLPROPERTIES", Takes::expressions);
}

void read_addition(TokenReader& reader, Command& alter) {
  const bool is_one_column = reader.accept("COLUMN");
  alter.is_conditional = accept_words(reader, "IF NOT EXISTS");
  if (is_one_column) {
    TypeName column = read_column(reader, alter);
    alter.clauses.push_back({.words = "ADD COLUMNS", .columns = {std::move(column)}});
  } else if (reader.accept("COLUMNS")) {
    read_columns(reader, alter, "ADD COLUMNS");
  } else {
    if (!reader.at("PARTITION")) reader.fail("COLUMNS or PARTITION");
    alter.clauses.push_back({"ADD"});
    while (accept_clause(reader, alter, "PARTITION", Takes::assignments)) {
      accept_clause(reader, alter, "LOCATION", Takes::string);
      accept_layout(reader, alter);
    }
  }
}

void read_removal(TokenReader& reader, Command& alter) {
  alter.is_conditional = accept_words(reader, "IF EXISTS");
  if (!alter.is_conditional && !reader.at("PARTITION")) {
    reader.accept("COLUMN");
    alter.clauses.push_back({"DROP COLUMN", {read_column_name(reader)}});
    return;
  }
  alter.clauses.push_back({"DROP"});
  if (!accept_clause(reader, alter, "PARTITION", Takes::expressions)) reader.fail("PARTITION");
  accept_clause(reader, alter, "PURGE");
}

void read_column_change(TokenReader& reader, Command& alter, bool redefines) {
  reader.accept("COLUMN");
  Clause change{redefines ? "CHANGE COLUMN" : "ALTER COLUMN", {read_column_name(reader)}};
  if (redefines) {
    change.columns.push_back(read_column(reader, alter));
  } else if (reader.accept("DROP", "DEFAULT")) {
    alter.clauses.push_back({"DEFAULT"});
  } else {
    reader.expect("SET");
    const auto accept_option = [&] {
      return accept_clause(reader, alter, "COMMENT", Takes::string) || accept_column_option(reader, alter);
    };
    if (!accept_option()) reader.fail("an option of a column");
    while (accept_option()) continue;
  }
  alter.clauses.push_back(std::move(change));
}

}  // namespace

Command read_create_table(TokenReader& reader) {
  Command create = read_new_name(reader, "CREATE TABLE");
  if (reader.at("(")) read_columns(reader, create, "");
  while (accept_table_clause(reader, create)) continue;
  if (reader.accept("AS")) create.query = read_impala_query(reader);
  return create;
}

Command read_alter_table(TokenReader& reader) {
  Command alter{"ALTER TABLE", read_table_name(reader)};
  const bool is_of_partition = accept_clause(reader, alter, "PARTITION", Takes::expressions);
  if (is_of_partition && !reader.at_any({"SET", "UNSET"})) reader.fail("SET");
  if (accept_common_alteration(reader, alter) || accept_clause(reader, alter, "SET LOCATION", Takes::string) ||
      accept_clause(reader, alter, "RECOVER PARTITIONS"))
    return alter;
  if (accept_clause(reader, alter, "CONVERT TO ICEBERG")) {
    accept_clause(reader, alter, "TBLPROPERTIES", Takes::properties);
  } else if (reader.accept("REPLACE", "COLUMNS")) {
    read_columns(reader, alter, "REPLACE COLUMNS");
  } else if (reader.accept("ADD")) {
    read_addition(reader, alter);
  } else if (reader.accept("DROP")) {
    read_removal(reader, alter);
  } else if (reader.at_any({"CHANGE", "ALTER"})) {
    read_column_change(reader, alter, reader.take().word == "CHANGE");
  } else {
    reader.fail("what to alter");
  }
  return alter;
}

Command read_create_view(TokenReader& reader) {
  Command view = read_new_name(reader, "CREATE VIEW");
  accept_view_columns(reader, view);
  accept_clause(reader, view, "COMMENT", Takes::string);
  accept_clause(reader, view, "TBLPROPERTIES", Takes::properties);
  return view;
}

void read_view_query(TokenReader& reader, Command& view) {
  reader.expect("AS");
  view.query = read_impala_query(reader);
}

Command read_alter_view(TokenReader& reader) {
  Command view{"ALTER VIEW", read_table_name(reader)};
  if (accept_common_alteration(reader, view)) return view;
  accept_view_columns(reader, view);
  read_view_query(reader, view);
  return view;
}

}  // namespace galley::translate
