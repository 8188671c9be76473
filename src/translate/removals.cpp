#include "translate/commands.h"

// The statements that delete or move files. None may delete what Impala would keep.
namespace galley::translate {

using sql::Command;

void check_files(Context& context, const std::string& name, const Table& table) {
  if (table.impala_keeps_files && !table.spark_keeps_files) {
    context.refuse("EXTERNAL property", formatted("Impala keeps the files of {}, which Spark would delete", name),
                   "make the table external in the metastore first");
  }
  if (table.is_external_in_spark && table.spark_keeps_files && !table.impala_keeps_files) {
    context.warn("managed table with a LOCATION",
                 formatted("Spark leaves the files of {}, which Impala deletes: a new table or partition in their "
                           "place will have the old rows",
                           name));
  }
}

Translated drop_table(Context& context, Catalog& catalog, const Command& written) {
  const auto entry = catalog.tables.extract(catalog.key_of(written.name));
  if (!entry) return just(written);
  const Table& table = entry.mapped();
  if (table.is_view != (written.verb == "DROP VIEW")) {
    const std::string_view kind = table.is_view ? "view" : "table";
    catalog.tables[entry.key()] = table;
    if (!written.is_conditional) context.reject(formatted("{} is a {}", dotted(written.name), kind));
    context.remark(formatted("nothing is dropped, as this is a {}", kind));
    return {};
  }
  if (table.storage == Table::Storage::kudu) refuse_kudu(context);
  check_files(context, entry.key(), table);
  Command drop = written;
  if (table.storage == Table::Storage::iceberg) {
    context.remark("Iceberg deletes the files exactly if there is a PURGE");
    drop.clauses.assign(table.impala_keeps_files ? 0 : 1, {"PURGE"});
  }
  return just(std::move(drop));
}

Translated drop_database(Context& context, Catalog& catalog, const Command& written) {
  if (!written.find("CASCADE")) return just(written);
  const std::string start = dotted(written.name) + ".";
  std::map<std::string, Table> dropped;
  for (auto at = catalog.tables.lower_bound(start); at != catalog.tables.end() && at->first.starts_with(start);)
    dropped.insert(catalog.tables.extract(at++));
  for (const auto& [name, table] : dropped) check_files(context, name, table);
  return just(written);
}

Translated truncate_table(Context& context, const Command& written) {
  const Table* const table = context.catalog.find(written.name);
  if (table && table->storage == Table::Storage::kudu) refuse_kudu(context);
  if (written.is_conditional) {
    constexpr std::string_view lack = "Spark has no IF EXISTS here, and fails if the table does not exist";
    table ? context.remark(lack) : context.warn("TRUNCATE IF EXISTS", lack);
  }
  if (!table || !table->is_external_in_spark) return just({written.verb, written.name});
  if (table->partition_columns > 0 || table->is_open) {
    context.refuse("TRUNCATE of an external table", "Spark does not truncate an external table",
                   "overwrite each of its partitions with no rows");
  }
  context.remark("Spark does not truncate an external table");
  sql::Select nothing{.items = std::vector<sql::Expr>(table->columns.size()), .where = truth(false).expr};
  return {{{sql::Insert{.overwrite = true, .table = written.name, .query = sql::Query{.body = std::move(nothing)}}}}};
}

Translated load_data(Context& context, const Command& written) {
  const std::vector<sql::Name>& name = written.find("INTO TABLE")->name;
  if (const Table* const table = context.catalog.find(name);
      table && (!table->is_in_hive || table->storage != Table::Storage::files)) {
    context.refuse("LOAD DATA", "Spark loads files only into Hive's tables, and this is not one",
                   "create a table with the files' folder as its LOCATION, and INSERT from it");
  }
  context.warn("LOAD DATA", "this fails unless Spark has the table from a Hive metastore");
  Command load = written;
  if (sql::Clause& last = load.clauses.back(); last.words == "PARTITION")
    last = partition_clause(context, context.catalog.find_complete(name), last);
  return just(std::move(load));
}

}  // namespace galley::translate
