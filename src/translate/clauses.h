#pragma once

#include "translate/result.h"
#include "translate/statements.h"

// Reading and building the clauses of statements.
namespace galley::translate {

sql::Clause on_own_line(sql::Clause clause);
/// One statement, with no settings.
Translated just(sql::Command command);

/// The string after these words.
std::optional<std::string> string_in(const sql::Command& command, std::string_view words);
/// Its last value in any of the command's lists of properties. The key's case does not matter.
std::optional<std::string> property_in(const sql::Command& command, std::string_view key);
bool is_true(const std::optional<std::string>& property);

[[noreturn]] void refuse_kudu(const Context& context);
/// Its place in the table, which must have it.
std::size_t column_index(Context& context, const Table& table, const sql::Name& column);

/// As Impala converts what is stored in a column. A number that only widens is left to Spark.
Value assigned(Context& context, Value value, const Field& column);
/// As it can stand in Spark's PARTITION, unless only Spark can compute it. The column's type may be unknown.
std::optional<sql::Expr> partition_literal(Context& context, const sql::Expr& written, const Field& column);
/// `column = literal` for each of the conditions, unless one cannot be said so. The table may be null.
std::optional<std::vector<sql::Expr>> partition_spec(Context& context, const Table* table,
                                                     std::span<const sql::Expr> conditions);
/// The same, or else it refuses.
sql::Clause partition_clause(Context& context, const Table* table, const sql::Clause& written);

}  // namespace galley::translate
