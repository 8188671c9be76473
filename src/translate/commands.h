#pragma once

#include "translate/clauses.h"

// The translations of the kinds of statements. Each changes the catalog before it refuses, where it can: a person will
// do what the statement does, and the later ones rely on that.
namespace galley::translate {

Translated translate_insert(Context& context, const sql::Insert& written);
/// UPDATE, DELETE and MERGE.
Translated change_rows(Context& context, const sql::Command& written);

Translated create_table(Context& context, Catalog& catalog, const sql::Command& written);
Translated alter_table(Context& context, Catalog& catalog, const sql::Command& written);
/// CREATE VIEW, and ALTER VIEW with a query.
Translated define_view(Context& context, Catalog& catalog, const sql::Command& written);
Translated comment_on(Context& context, const sql::Command& written);

// What deletes or moves files.
Translated drop_table(Context& context, Catalog& catalog, const sql::Command& written);
Translated drop_database(Context& context, Catalog& catalog, const sql::Command& written);
Translated truncate_table(Context& context, const sql::Command& written);
Translated load_data(Context& context, const sql::Command& written);

/// SET and UNSET.
void set_option(Context& context, Session& session, const sql::Command& written);

// The parts that these share.

/// Translates the query of a view or a new table, and gives the table its columns. Spark has them in the very types.
sql::Query translate_definition(Context& context, const sql::Query& query, Table& table);
/// Adds the columns that CREATE TABLE declares to any that the table has, and moves its partition columns to the end.
void add_declared_columns(Table& table, const sql::Command& create, Type (*type_named)(const sql::TypeName&));
/// As Spark declares them.
std::vector<sql::TypeName> spark_columns(std::span<const sql::TypeName> written);
/// Refuses those of Kudu, and says which others are left out.
void check_column_options(Context& context, const sql::Command& written);
/// Where the table's files, or some of them, are deleted. Refuses if Impala would keep them.
void check_files(Context& context, const std::string& name, const Table& table);
/// Where a table gets files that Spark has not written.
void warn_of_other_format(Context& context, const Table* table);

/// In upper case: `PARQUET`. Empty if CREATE TABLE names none.
std::string stated_format(const sql::Command& create);
Table::Storage storage_of(std::string_view format);
/// Whether DROP TABLE leaves the files in Impala.
bool keeps_files(const sql::Command& create);
/// USING and OPTIONS.
std::vector<sql::Clause> format_clauses(Context& context, const sql::Command& create, std::string_view format,
                                        Table& table);
/// What Spark needs to write the table's dates and timestamps.
std::vector<Setting> calendar_settings(const Target& target, const Table& table);
/// Whether the property of a table says how its text files are read.
bool describes_text(std::string_view key);
/// The list without what Spark reserves for itself.
std::vector<sql::Expr> spark_properties(Context& context, std::vector<sql::Expr> properties);

}  // namespace galley::translate
