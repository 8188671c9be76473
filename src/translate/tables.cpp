#include <algorithm>
#include <utility>

#include "base/unicode.h"
#include "sql/lexer.h"
#include "translate/commands.h"
#include "translate/queries.h"

// CREATE TABLE.
namespace galley::translate {
namespace {

using sql::Clause;
using sql::Command;
using sql::Expr;
using sql::TypeName;
using Form = Expr::Form;

TypeName spark_column(const TypeName& written) {
  TypeName column = declared_name(type_of(written));
  column.members = spark_columns(written.members);
  if (written.field) column.field = identifier(lower_cased(written.field.text));
  column.field.span = written.field.span;
  column.span = written.span;
  column.comment = written.comment;
  return column;
}

/// Spark has the units of time in the plural.
Expr iceberg_transform(Context& context, Expr field) {
  if (field.form == Form::name) return field;
  if (field.form != Form::call || field.args.empty()) context.reject("this is no transform of a column");
  if (field.text == "identity") return std::move(field.args[0]);
  if (field.text == "void")
    context.refuse("Iceberg maintenance", "Spark cannot declare a partition field as void", "leave the field out");
  if (std::ranges::contains(sql::Words{"year", "month", "day", "hour"}, field.text)) field.text += 's';
  return field;
}

/// Impala takes the partition columns from the end of the query.
void check_new_columns(Context& context, const Command& create, const Table& table) {
  std::set<std::string_view> names;
  for (const Field& column : table.columns) {
    if (!names.insert(column.name).second) context.reject(formatted("there are two columns {}", column.name));
    if (column.type.is(Kind::null)) context.reject(formatted("the column {} needs a type: cast its NULL", column.name));
  }
  const Clause* const by = create.find("PARTITIONED BY");
  if (!by || table.is_open) return;
  const auto is_named = [](const Expr& key, const Field& column) {
    return key.form == Form::name && dotted(key.names) == column.name;
  };
  if (by->list.size() >= table.columns.size() ||
      !std::ranges::equal(by->list, std::span(table.columns).last(by->list.size()), is_named))
    context.reject("PARTITIONED BY must name the last columns of the query, in their order");
}

class NewTable {
 public:
  NewTable(Context& context, Catalog& catalog, const Command& written)
      : context_(context),
        catalog_(catalog),
        written_(written),
        like_(written.find("LIKE")),
        format_(stated_format(written)),
        create_{.verb = written.verb, .name = written.name, .is_conditional = written.is_conditional} {}

  Translated translate() && {
    const bool exists = written_.is_conditional && catalog_.find(written_.name);
    describe();
    if (!exists) catalog_.tables[catalog_.key_of(written_.name)] = table_;
    check_clauses();
    const bool copies = like_ && format_.empty();
    const std::vector<Clause> storage =
        copies ? std::vector<Clause>() : format_clauses(context_, written_, format_, table_);
    if (!exists) catalog_.tables[catalog_.key_of(written_.name)].has_other_format = table_.has_other_format;
    if (copies) {
      create_.clauses.push_back(*like_);
    } else if (!query_ || table_.is_external_in_spark) {
      create_.clauses.push_back({.columns = columns()});
    }
    for (const Clause& clause : storage) add(clause);
    if (!copies) add_partitioning();
    const Clause* const comment = written_.find("COMMENT");
    if (comment && !copies) add(*comment);
    add_location();
    add_properties();
    Translated translated = with_rows();
    if (written_.query) translated.settings = calendar_settings(context_.target, table_);
    if (comment && copies)
      translated.statements.push_back(
          {Command{"COMMENT ON TABLE", written_.name, {{.words = "IS", .values = comment->values}}}});
    return translated;
  }

 private:
  void add(Clause clause) { create_.clauses.push_back(on_own_line(std::move(clause))); }

  void describe() {
    const std::uint32_t start = context_.offset;
    if (written_.query) query_ = translate_definition(context_, *written_.query, table_);
    context_.offset = start;
    if (query_) check_new_columns(context_, written_, table_);
    if (like_) {
      const Table* const model = catalog_.find(like_->name);
      table_ = model ? *model : Table{.is_open = true};
      if (table_.is_view && format_.empty()) format_ = catalog_.default_format;
      table_.is_view = false;
    } else if (format_.empty()) {
      format_ = catalog_.default_format;
    }
    table_.reads.clear();
    table_.is_open = table_.is_open || (!like_ && !query_ && !written_.find(""));
    if (!format_.empty()) {
      table_.storage = storage_of(format_);
      table_.is_in_hive = false;
    }
    add_declared_columns(table_, written_, type_of);
    table_.impala_keeps_files = keeps_files(written_);
    const bool is_iceberg = table_.storage == Table::Storage::iceberg;
    table_.is_external_in_spark = !is_iceberg && (table_.impala_keeps_files || written_.find("LOCATION"));
    table_.spark_keeps_files = table_.is_external_in_spark || is_iceberg;
  }

  void check_clauses() {
    if (table_.storage == Table::Storage::kudu || written_.find("PARTITION BY")) refuse_kudu(context_);
    if (format_ == "JDBC" || written_.find("PRODUCED BY DATA SOURCE")) {
      context_.refuse("data source", "Spark cannot use Impala's data sources",
                      "write CREATE TABLE ... USING jdbc OPTIONS (url '...', dbtable '...')");
    }
    if (!like_ && !query_ && !written_.find("")) {
      context_.refuse("columns from a file", "the table's columns are in a file, which is not read here",
                      "write the columns out, or let Spark find them: CREATE TABLE ... USING parquet LOCATION '...'");
    }
    if (query_ && written_.find("")) context_.reject("a table has either a list of columns or a query");
    if (like_ && format_.empty() && table_.storage == Table::Storage::iceberg)
      context_.refuse("LIKE an Iceberg table", "Spark cannot copy an Iceberg table's definition", "write it out");
    check_column_options(context_, written_);
    for (const Clause& clause : written_.clauses) {
      const auto is = [&](sql::Words words) { return std::ranges::contains(words, clause.words); };
      if (is({"USING", "OPTIONS", "ROW FORMAT SERDE", "STORED AS INPUTFORMAT", "OUTPUTFORMAT", "NULL DEFINED AS",
              "COLLECTION ITEMS TERMINATED BY", "MAP KEYS TERMINATED BY"}))
        context_.reject(formatted("CREATE TABLE has no clause {}", clause.words));
      if (clause.words.starts_with("SORT") || is({"CLUSTERED BY", "CACHED IN"}))
        context_.remark(formatted("without {}, which changes no result", clause.words));
      if (is({"HINT"}) && clause.name[0].span)
        context_.remark(formatted("without Impala's hint {}", clause.name[0].text));
    }
    if (like_ && format_.empty() && written_.find("LOCATION")) warn_of_other_format(context_, &table_);
  }

  std::vector<TypeName> columns() const {
    std::vector<TypeName> all;
    if (const Clause* const own = written_.find("")) {
      all = spark_columns(own->columns);
      if (const Clause* const keys = written_.find("PARTITIONED BY")) all.append_range(spark_columns(keys->columns));
      return all;
    }
    if (table_.is_open) context_.need(Type::unknown((like_ ? dotted(like_->name) : "the query") + ".*"), "this table");
    for (const Field& column : table_.columns) {
      context_.need(column.type, "this table");
      all.emplace_back(declared_name(column.type)).field = identifier(column.name);
    }
    return all;
  }

  void add_partitioning() {
    std::vector<Expr> keys;
    if (const Clause* const by = written_.find("PARTITIONED BY")) {
      keys = by->list;
      for (const TypeName& column : spark_columns(by->columns)) keys.push_back(name_expr({column.field}));
    } else if (const Clause* const spec = written_.find("PARTITIONED BY SPEC")) {
      if (table_.storage != Table::Storage::iceberg) context_.reject("PARTITIONED BY SPEC is only for Iceberg tables");
      for (const Expr& field : spec->list) keys.push_back(iceberg_transform(context_, field));
    } else {
      for (const Field& column : std::span(table_.columns).last(table_.partition_columns))
        keys.push_back(name_expr({identifier(column.name)}));
    }
    if (!keys.empty()) add({.words = "PARTITIONED BY", .list = std::move(keys)});
  }

  /// In Spark a table is external exactly if it has a LOCATION.
  void add_location() {
    if (const Clause* const location = written_.find("LOCATION")) {
      add(*location);
      if (table_.is_external_in_spark && !table_.impala_keeps_files)
        context_.remark("with a LOCATION the table is external in Spark");
    } else if (table_.is_external_in_spark) {
      context_.remark("a LOCATION in the database's folder makes the table external");
      const std::string& name = written_.name.back().text;
      add(string_clause("LOCATION", name.contains(sql::variable_start) ? name : lower_cased(name)));
    }
  }

  void add_properties() {
    const Clause* const written = written_.find("TBLPROPERTIES");
    if (!written) return;
    Clause clause = *written;
    // These have become options.
    if (format_ == "TEXTFILE")
      std::erase_if(clause.list, [](const Expr& pair) { return describes_text(pair.args[0].text); });
    clause.list = spark_properties(context_, std::move(clause.list));
    if (!clause.list.empty()) add(std::move(clause));
  }

  /// With a query, Spark would delete the files that are at the LOCATION, or fail. Impala adds to them.
  Translated with_rows() {
    if (!query_ || !table_.is_external_in_spark) {
      create_.query = std::move(query_);
      return just(std::move(create_));
    }
    if (written_.is_conditional) {
      context_.refuse("external table with a query",
                      "Spark cannot both keep the files at a LOCATION and skip the query if the table exists",
                      "write CREATE TABLE IF NOT EXISTS with the columns, and an INSERT");
    }
    context_.remark("in two steps, to keep the files that are at the LOCATION");
    Translated translated = just(std::move(create_));
    std::vector<sql::CommonTable> with = std::exchange(query_->with, {});
    translated.statements.push_back(
        {sql::Insert{.with = std::move(with), .table = written_.name, .query = std::move(query_)}});
    return translated;
  }

  Context& context_;
  Catalog& catalog_;
  const Command& written_;
  const Clause* like_;
  /// Empty if it is that of the table after LIKE.
  std::string format_;
  Table table_;
  sql::Box<sql::Query> query_;
  Command create_;
};

}  // namespace

std::vector<TypeName> spark_columns(std::span<const TypeName> written) {
  std::vector<TypeName> columns;
  for (const TypeName& column : written) columns.push_back(spark_column(column));
  return columns;
}

void check_column_options(Context& context, const Command& written) {
  for (const Clause& clause : written.clauses) {
    const auto is = [&](sql::Words words) { return std::ranges::contains(words, clause.words); };
    if (is({"ENCODING", "COMPRESSION", "DEFAULT", "BLOCK_SIZE", "NON UNIQUE PRIMARY KEY"})) refuse_kudu(context);
    if (is({"COLLATE", "GENERATED ALWAYS AS"})) context.reject(formatted("a column has no option {}", clause.words));
    if (is({"PRIMARY KEY", "FOREIGN KEY"}))
      context.remark(formatted("without the {}, which Impala does not enforce", clause.words));
    if (is({"NOT NULL"})) context.warn("NOT NULL", "NOT NULL is left out, so storing a NULL is no error");
  }
}

void add_declared_columns(Table& table, const Command& create, Type (*type_named)(const TypeName&)) {
  const Clause* const by = create.find("PARTITIONED BY");
  for (const Clause* const clause : {create.find(""), by}) {
    for (const TypeName& column : clause ? std::span(clause->columns) : std::span<const TypeName>())
      table.columns.push_back({lower_cased(column.field.text), type_named(column)});
  }
  if (table.storage != Table::Storage::files) table.partition_columns = 0;
  if (!by || table.storage != Table::Storage::files) return;
  table.partition_columns = by->columns.size();
  for (const Expr& key : by->list) {
    const auto index = key.form == Form::name ? table.index_of(key.names.back()) : std::nullopt;
    if (!index || *index >= table.data_columns()) continue;
    const auto column = table.columns.begin() + static_cast<std::ptrdiff_t>(*index);
    std::rotate(column, column + 1, table.columns.end());
    ++table.partition_columns;
  }
}

Translated create_table(Context& context, Catalog& catalog, const Command& written) {
  return NewTable(context, catalog, written).translate();
}

}  // namespace galley::translate
