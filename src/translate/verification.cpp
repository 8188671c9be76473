#include "translate/verification.h"

#include <algorithm>

#include "base/error.h"
#include "data/value_text.h"
#include "sql/printer.h"
#include "translate/output.h"

namespace galley::translate {
namespace {

std::string quoted_name(const std::string& name) {
  return sql::print(sql::Expr{.form = sql::Expr::Form::name, .names = {{name, {}, true}}});
}

std::string setting_for_check(const Setting& setting) { return formatted("SET {}={}", setting.name, setting.value); }

/// What follows the name in a CREATE TABLE. Empty unless all columns and their types are known.
std::string definition_of(const Table& table) {
  const auto is_vague = [](const Field& column) { return column.type.is(Kind::unknown) || column.type.is(Kind::null); };
  if (table.is_open || table.columns.empty() || std::ranges::any_of(table.columns, is_vague)) return {};
  std::string columns;
  std::string partitions;
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    const std::string name = quoted_name(table.columns[at].name);
    columns += formatted("{}{} {}", at > 0 ? ", " : "", name, sql::print(spark_name(table.columns[at].type)));
    if (at + table.partition_columns >= table.columns.size()) partitions += (partitions.empty() ? "" : ", ") + name;
  }
  return formatted("({}) USING parquet{}", columns, partitions.empty() ? "" : " PARTITIONED BY (" + partitions + ")");
}

/// Of a statement that defines something only the query, as the rest may need a metastore, a plug-in or a path.
std::string part_to_analyze(const sql::Statement& statement) {
  return std::visit(
      [&]<class Form>(const Form& form) -> std::string {
        if constexpr (std::is_same_v<Form, sql::Query>) {
          return sql::print(statement);
        } else if constexpr (requires { *form.query; }) {
          return form.query ? sql::print(*form.query) : "";
        } else {
          return {};
        }
      },
      statement.form);
}

}  // namespace

Verification::Verification(const Target& target) {
  for (const Setting& setting : basic_settings(target)) setup_.push_back(setting_for_check(setting));
}

void Verification::update_stand_in(const std::string& key, const Catalog& catalog) {
  const auto table = catalog.tables.find(key);
  const std::string definition = table == catalog.tables.end() ? "" : definition_of(table->second);
  std::string& made = stand_ins_[key];
  if (made == definition) return;
  const std::string database = quoted_name(key.substr(0, key.find('.')));
  const std::string name = database + "." + quoted_name(key.substr(key.find('.') + 1));
  setup_.push_back(made.empty() ? "CREATE DATABASE IF NOT EXISTS " + database : "DROP TABLE " + name);
  if (!definition.empty()) setup_.push_back(formatted("CREATE TABLE {} {}", name, definition));
  made = definition;
}

void Verification::add(const Outcome& outcome, const Catalog& catalog) {
  if (catalog.database != database_) {
    database_ = catalog.database;
    setup_.push_back("CREATE DATABASE IF NOT EXISTS " + quoted_name(database_));
    setup_.push_back("USE " + quoted_name(database_));
  }
  for (const Setting& setting : outcome.translated.settings) setup_.push_back(setting_for_check(setting));
  for (const std::string& key : outcome.reads) update_stand_in(key, catalog);
  for (const sql::Statement& statement : outcome.translated.statements) {
    text_ +=
        formatted(R"({{"place": {}, "setup": {}, "parse": {}, "analyze": {}}})"
                  "\n",
                  json_string(outcome.place), json_strings(setup_),
                  json_string(sql::print(statement, outcome.comments, "")), json_string(part_to_analyze(statement)));
    setup_.clear();
  }
}

}  // namespace galley::translate
