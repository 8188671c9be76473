#include <algorithm>
#include <utility>

#include "base/unicode.h"
#include "translate/commands.h"

// ALTER TABLE, ALTER VIEW without a query, and COMMENT ON.
namespace galley::translate {
namespace {

using sql::Clause;
using sql::Command;
using sql::Expr;
using sql::TypeName;

Command column_comment(Context& context, std::vector<sql::Name> path, const sql::Name& column, std::string text) {
  if (const Table* const table = context.catalog.find_complete(path)) {
    if (table->is_view || column_index(context, *table, column) >= table->data_columns()) {
      context.refuse("column comment", "Spark cannot change the comment of a partition column, or of a view's",
                     "give the comment in the CREATE statement");
    }
  }
  return {"ALTER TABLE", std::move(path), {{"ALTER COLUMN", {column}}, string_clause("COMMENT", std::move(text))}};
}

class Alteration {
 public:
  Alteration(Context& context, Catalog& catalog, const Command& written)
      : context_(context), catalog_(catalog), written_(written), key_(catalog.key_of(written.name)) {
    if (const auto found = catalog.tables.find(key_); found != catalog.tables.end()) table_ = &found->second;
  }

  Translated translate() {
    if (const Clause* const to = written_.find("RENAME TO")) return rename(*to);
    if (const Clause* const list = written_.find("ADD COLUMNS")) return add_columns(*list);
    if (const Clause* const list = written_.find("REPLACE COLUMNS")) replace_columns(*list);
    if (const Clause* const column = written_.find("DROP COLUMN")) return drop_column(*column);
    if (const Clause* const change = written_.find("CHANGE COLUMN")) return change_column(*change);
    if (written_.find("CONVERT TO ICEBERG")) convert_to_iceberg();
    check_options();
    if (const Clause* const column = written_.find("ALTER COLUMN")) {
      const std::optional<std::string> comment = string_in(written_, "COMMENT");
      if (!comment) refuse_kudu(context_);
      return just(column_comment(context_, written_.name, column->name[0], *comment));
    }
    if (written_.clauses.back().words.contains("TBLPROPERTIES")) return change_properties();
    return change_partitions();
  }

 private:
  bool is_iceberg() const { return table_ && table_->storage == Table::Storage::iceberg; }
  const Table* complete() const { return catalog_.find_complete(written_.name); }
  Command alter(std::vector<Clause> clauses) const { return {written_.verb, written_.name, std::move(clauses)}; }

  void check_options() {
    if (table_ && table_->storage == Table::Storage::kudu) refuse_kudu(context_);
    check_column_options(context_, written_);
  }

  /// Where the column is, if the table is known to have it.
  std::optional<std::size_t> find(const sql::Name& column) {
    return complete() ? column_index(context_, *table_, column) : table_ ? table_->index_of(column) : std::nullopt;
  }

  [[noreturn]] void refuse_change() const {
    context_.refuse("change of columns", "Spark can drop, rename or retype a column only in a table such as Iceberg's",
                    "create a table with the new columns, and copy the rows");
  }

  Translated rename(const Clause& to) {
    const std::string key = catalog_.key_of(to.name);
    if (auto entry = catalog_.tables.extract(key_)) catalog_.tables[key] = std::move(entry.mapped());
    // A name without a database is in the current one for Impala, and in the table's own for Spark.
    if (key.substr(0, key.find('.')) != key_.substr(0, key_.find('.'))) {
      context_.refuse("move to another database", "Spark cannot move a table or a view to another database",
                      "create it there and drop this one, or name the same database on both sides");
    }
    return just(alter({to}));
  }

  Translated add_columns(const Clause& list) {
    std::vector<TypeName> added;
    for (const TypeName& column : list.columns) {
      if (written_.is_conditional && table_ && table_->index_of(column.field)) {
        context_.remark(formatted("the table has the column {} already", shown(column.field.text)));
        continue;
      }
      added.push_back(column);
      // A schema may show the table as it is after the script.
      if (!table_ || table_->index_of(column.field)) continue;
      table_->columns.insert(table_->columns.end() - static_cast<std::ptrdiff_t>(table_->partition_columns),
                             {lower_cased(column.field.text), type_of(column)});
    }
    check_options();
    if (written_.is_conditional && !complete())
      context_.warn("IF NOT EXISTS", "Spark has no IF NOT EXISTS here, and fails if the table has such a column");
    return added.empty() ? Translated() : just(alter({{.words = list.words, .columns = spark_columns(added)}}));
  }

  [[noreturn]] void replace_columns(const Clause& list) {
    if (table_) {
      std::vector<Field> columns;
      columns.reserve(list.columns.size() + table_->partition_columns);
      for (const TypeName& column : list.columns) columns.push_back({lower_cased(column.field.text), type_of(column)});
      columns.append_range(std::span(table_->columns).last(table_->partition_columns));
      table_->columns = std::move(columns);
    }
    refuse_change();
  }

  Translated drop_column(const Clause& column) {
    if (const auto index = find(column.name[0])) {
      if (*index >= table_->data_columns()) context_.reject("a partition column cannot be dropped");
      table_->columns.erase(table_->columns.begin() + static_cast<std::ptrdiff_t>(*index));
    }
    check_options();
    if (!is_iceberg()) refuse_change();
    return just(alter({column}));
  }

  Translated change_column(const Clause& change) {
    const sql::Name& name = change.name[0];
    const TypeName column = spark_columns(change.columns)[0];
    const Field after{column.field.text, type_of(change.columns[0])};
    const std::optional<std::size_t> index = find(name);
    const Field before = index ? std::exchange(table_->columns[*index], after) : Field{lower_cased(name.text)};
    const bool retypes = before.type != after.type || after.type.is_complex();
    check_options();
    if ((retypes || before.name != after.name) && !is_iceberg()) refuse_change();
    Translated translated;
    const auto add = [&](Command command) { translated.statements.push_back({std::move(command)}); };
    if (before.name != after.name) add(alter({{"RENAME COLUMN", {name}}, {"TO", {column.field}}}));
    if (retypes) {
      if (after.type.is_complex()) refuse_change();
      add(alter({{"ALTER COLUMN", {column.field}}, {"TYPE " + name_of(in_spark(after.type))}}));
    }
    if (column.comment) add(column_comment(context_, written_.name, column.field, *column.comment));
    if (translated.statements.empty()) context_.remark("the column stays as it is");
    return translated;
  }

  [[noreturn]] void convert_to_iceberg() {
    if (table_) {
      table_->storage = Table::Storage::iceberg;
      table_->partition_columns = 0;
    }
    context_.refuse("Iceberg maintenance", "Spark SQL has no CONVERT TO ICEBERG", "call Iceberg's procedure migrate");
  }

  /// A later DROP TABLE must know what Impala would keep.
  [[noreturn]] void change_ownership() {
    if (!table_) table_ = &(catalog_.tables[key_] = {.is_open = true});
    const auto external = property_in(written_, "EXTERNAL");
    const auto purges = property_in(written_, "external.table.purge");
    table_->impala_keeps_files = !is_true(purges) && (!external || is_true(external));
    context_.refuse("EXTERNAL property", "Spark cannot change whether DROP TABLE deletes a table's files",
                    "create the table with a LOCATION to keep its files, or change the property in Hive");
  }

  Translated change_properties() {
    if (written_.find("PARTITION"))
      context_.refuse("properties of a partition", "Spark's partitions have no properties", "set them on the table");
    Clause change = written_.clauses.back();
    for (const Expr& item : change.list) {
      const Expr& key = item.args.empty() ? item : item.args[0];
      if (key.form != Expr::Form::string) context_.reject("a property's name must be a string");
      if (equal_ignoring_case(key.text, "EXTERNAL") || equal_ignoring_case(key.text, "external.table.purge"))
        change_ownership();
      if (describes_text(key.text)) {
        context_.refuse("change of format", formatted("Spark does not follow the property {}", shown(key.text)),
                        "give it in the CREATE statement");
      }
    }
    change.list = spark_properties(context_, std::move(change.list));
    return change.list.empty() ? Translated() : just(alter({std::move(change)}));
  }

  Clause partition(const Clause& written) {
    const Table* const table = complete();
    Clause clause = partition_clause(context_, table, written);
    if (table && table->is_in_hive && written_.find("DROP")) return clause;
    if (table && clause.list.size() < table->partition_columns) {
      context_.refuse("partition by condition", "Spark needs a value for each partition column here",
                      "write each partition out, with its values");
    }
    return clause;
  }

  Translated change_partitions() {
    if (is_iceberg() && written_.find("PARTITION"))
      context_.refuse("Iceberg maintenance", "Spark has no statements for Iceberg's partitions", "DELETE the rows");
    if (table_ && written_.find("DROP")) check_files(context_, key_, *table_);
    Command command = alter({});
    for (const Clause& clause : written_.clauses) {
      if (clause.words.ends_with("LOCATION")) warn_of_other_format(context_, table_);
      if (clause.words == "CACHED IN") {
        context_.remark("without CACHED IN, which changes no result");
      } else {
        command.clauses.push_back(clause.words == "PARTITION" ? partition(clause) : clause);
      }
    }
    if (written_.is_conditional) command.clauses[0].words += written_.find("ADD") ? " IF NOT EXISTS" : " IF EXISTS";
    return just(std::move(command));
  }

  Context& context_;
  Catalog& catalog_;
  const Command& written_;
  std::string key_;
  Table* table_ = nullptr;
};

}  // namespace

Translated alter_table(Context& context, Catalog& catalog, const Command& written) {
  return Alteration(context, catalog, written).translate();
}

Translated comment_on(Context& context, const Command& written) {
  const std::string& text = written.clauses[0].values[0].text;
  if (written.verb.ends_with("COLUMN"))
    return just(column_comment(context, {written.name.begin(), written.name.end() - 1}, written.name.back(), text));
  if (!written.verb.ends_with("VIEW")) return just(written);
  const Expr comment = pair_of(string_expr("comment"), string_expr(text));
  return just({"ALTER VIEW", written.name, {{.words = "SET TBLPROPERTIES", .list = {comment}}}});
}

}  // namespace galley::translate
