#include <algorithm>
#include <utility>

#include "base/unicode.h"
#include "sql/grammar.h"
#include "translate/commands.h"
#include "translate/queries.h"

// INSERT. The query's columns stay in their order. Where the table has another, a list of columns tells Spark.
namespace galley::translate {
namespace {

using sql::Expr;
using sql::Query;
using Form = Expr::Form;

/// A query in FROM, under `SELECT *`. Its WITH stays in front.
Query select_all_of(Query query, std::vector<sql::Name> names = {}) {
  std::vector<sql::CommonTable> with = std::exchange(query.with, {});
  sql::Relation inner = derived_table(std::move(query), "q");
  inner.column_aliases = std::move(names);
  Query outer = select_from(std::move(inner), {{.form = Form::star}});
  outer.with = std::move(with);
  return outer;
}

/// Adds a constant to the rows, with `behind` columns after it.
void add_constant(Context& context, Result& result, Expr constant, std::size_t behind) {
  const auto items = [&]() -> auto& { return std::get<sql::Select>(result.query.body).items; };
  auto* const values = std::get_if<sql::Values>(&result.query.body);
  if (values && !values->alias && constant.form <= Form::typed && result.query.order_by.empty()) {
    for (std::vector<Expr>& row : values->rows) row.insert(row.end() - static_cast<std::ptrdiff_t>(behind), constant);
  } else {
    const auto* const select = std::get_if<sql::Select>(&result.query.body);
    // GROUP BY and ORDER BY may count positions.
    const bool has_room =
        select &&
        (behind == 0 || (select->group_by.empty() && result.query.order_by.empty() && behind <= select->items.size() &&
                         !std::ranges::contains(std::span(select->items).last(behind), Form::star, &Expr::form)));
    if (!has_room && behind > 0) enclose(context, result);
    if (!has_room && behind == 0) result.query = select_all_of(std::move(result.query));
    items().insert(items().end() - static_cast<std::ptrdiff_t>(behind), std::move(constant));
  }
  if (!result.unknown_star)
    result.columns.insert(result.columns.end() - static_cast<std::ptrdiff_t>(behind), {{}, null_of(Kind::null)});
}

/// Writes out the conversion of strings, so that it is done once, for the constant.
void cast_strings(std::span<Expr* const> items, const Type& type) {
  const auto fits = [&](const Expr* item) {
    return item->form == Form::null ||
           (item->form == Form::string && (type.is_time() || std::cmp_less_equal(item->text.size(), type.precision)));
  };
  const bool converts = type.is_time() || (type.is_text() && !type.is(Kind::string));
  if (!converts || !std::ranges::all_of(items, fits)) return;
  for (Expr* const item : items) {
    if (item->form == Form::null) continue;
    const Span span = item->span;
    *item = sql::around(std::move(*item), Form::cast, "CAST");
    item->span = span;
    item->type = declared_name(type);
  }
}

void cast_strings(Query& query, std::span<const Field> columns) {
  std::span<std::vector<Expr>> rows;
  if (auto* const values = std::get_if<sql::Values>(&query.body)) rows = values->rows;
  if (auto* const select = std::get_if<sql::Select>(&query.body)) rows = {&select->items, 1};
  const auto is_aligned = [&](const std::vector<Expr>& row) {
    return row.size() == columns.size() && !std::ranges::contains(row, Form::star, &Expr::form);
  };
  if (!std::ranges::all_of(rows, is_aligned)) return;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    std::vector<Expr*> items;
    for (std::vector<Expr>& row : rows) items.push_back(&row[at]);
    cast_strings(items, columns[at].type);
  }
}

class Insertion {
 public:
  Insertion(Context& context, const sql::Insert& written)
      : context_(context),
        written_(written),
        start_(context.offset),
        entry_(context.catalog.find(written.table)),
        table_(context.catalog.find_complete(written.table)),
        insert_{.overwrite = written.overwrite, .table = written.table} {}

  Translated translate() && {
    if (entry_ && entry_->is_view) context_.reject(formatted("{} is a view", dotted(written_.table)));
    if (entry_ && entry_->storage == Table::Storage::kudu) refuse_kudu(context_);
    if (!table_) context_.assume(Type::unknown(dotted(written_.table) + ".*"));
    for (const sql::Name& hint : written_.hints) {
      if (hint.span) context_.remark(formatted("without Impala's hint {}", hint.text));
    }
    find_columns();
    place_partitions();
    Result rows = translate_rows(Naming::none);
    const bool stages = must_stage();
    if (stages) rows = staged(rows.unknown_star ? translate_rows(Naming::positions) : std::move(rows));
    add_missing_columns(rows);
    if (context_.target.is_3_1() || !written_.with.empty()) insert_.with = std::exchange(rows.query.with, {});
    insert_.query = std::move(rows.query);
    add_settings();
    translated_.statements.push_back({std::move(insert_)});
    if (stages) translated_.statements.push_back({sql::Command{"DROP TABLE", stage_name(), {{"PURGE"}}}});
    return std::move(translated_);
  }

 private:
  /// A partition column, and the value that the statement gives it, if any.
  struct Key {
    Field column;
    const Expr* value = nullptr;
  };

  bool is_iceberg() const { return entry_ && entry_->storage == Table::Storage::iceberg; }
  bool is_dynamic() const { return fixed_keys_ < keys_.size(); }
  bool knows_all_names() const { return table_ || written_.columns; }

  Field mention(const sql::Name& name) {
    if (!mentioned_.insert(lower_cased(name.text)).second)
      context_.reject(formatted("the column {} is named twice", name.text));
    return table_ ? table_->columns[column_index(context_, *table_, name)] : Field{name.text};
  }

  void find_columns() {
    if (written_.columns) {
      for (const sql::Name& name : *written_.columns) supplied_.push_back(mention(name));
    } else if (table_) {
      const std::size_t count = written_.partition.empty() ? table_->columns.size() : table_->data_columns();
      for (const Field& column : std::span(table_->columns).first(count)) supplied_.push_back(mention({column.name}));
    }
    for (const Expr& item : written_.partition) {
      const bool is_static = item.form == Form::operation;
      const sql::Name& name = (is_static ? item.args[0] : item).names.back();
      if (table_ && column_index(context_, *table_, name) < table_->data_columns())
        context_.reject(formatted("{} is not a partition column", name.text));
      keys_.push_back({mention(name), is_static ? &item.args[1] : nullptr});
      if (!is_static) supplied_.push_back(keys_.back().column);
    }
    if (!table_) return;
    const std::vector<Key> written_keys = std::exchange(keys_, {});
    for (const Field& column : std::span(table_->columns).last(table_->partition_columns)) {
      if (!mentioned_.contains(column.name))
        context_.reject(formatted("the partition column {} gets no value", column.name));
      const auto key = std::ranges::find(written_keys, column.name, [](const Key& one) { return one.column.name; });
      keys_.push_back(key == written_keys.end() ? Key{column} : *key);
    }
  }

  /// Spark takes only literals, and none after a dynamic column. The other values will come from the query.
  void place_partitions() {
    for (const Key& key : keys_) {
      Expr name = name_expr({identifier(key.column.name)});
      const bool may_stay = key.value && fixed_keys_ == insert_.partition.size();
      std::optional<Expr> value = may_stay ? partition_literal(context_, *key.value, key.column) : std::nullopt;
      fixed_keys_ += value.has_value();
      insert_.partition.push_back(value ? pair_of(std::move(name), std::move(*value)) : std::move(name));
    }
    context_.offset = start_;
    if (written_.overwrite && is_dynamic() && std::ranges::all_of(keys_, &Key::value)) {
      context_.warn("computed partition",
                    "the partition is computed with the rows: if there are none, Spark leaves it as it is, where "
                    "Impala empties it");
    }
    if (!knows_all_names() && keys_.size() > fixed_keys_ + 1) {
      context_.warn("unknown table",
                    "the rows go to wrong partitions unless PARTITION has its columns in the table's "
                    "order; give the table's CREATE statement with --schema");
    }
  }

  Query whole_query() const {
    Query query = *written_.query;
    if (table_) cast_strings(query, supplied_);
    if (written_.with.empty()) return query;
    if (!query.with.empty()) query = {.body = sql::Box<Query>(std::move(query)), .span = written_.query->span};
    query.with = written_.with;
    return query;
  }

  Result translate_rows(Naming naming) {
    if (!written_.query) {
      if (!table_) context_.need(Type::unknown(dotted(written_.table) + ".*"), "an INSERT without a query");
      return {};
    }
    Result rows = translate_query(context_, whole_query(), naming);
    context_.offset = start_;
    if (rows.unknown_star) return rows;
    if (knows_all_names() ? rows.columns.size() != supplied_.size() : rows.columns.size() < supplied_.size()) {
      context_.reject(
          formatted("the query has {} columns, and the INSERT takes {}", rows.columns.size(), supplied_.size()));
    }
    if (!table_) return rows;
    rewrite_columns(context_, rows,
                    [&](std::size_t at, Value value) { return assigned(context_, std::move(value), supplied_[at]); });
    context_.offset = start_;
    return rows;
  }

  /// Spark's own tables take dynamic partitions by way of new files, and so does Iceberg all rows.
  bool must_stage() const {
    const bool is_safe = is_iceberg() || (is_dynamic() && table_ && !table_->is_in_hive);
    return written_.overwrite && !is_safe && context_.reads.contains(context_.catalog.key_of(written_.table));
  }

  std::vector<sql::Name> stage_name() const {
    std::vector<sql::Name> name = written_.table;
    name.back() = identifier(name.back().text + "__staged");
    return name;
  }

  /// A stage that a failed run has left may hold the only copy of the rows, so none is dropped beforehand.
  Result staged(Result rows) {
    context_.remark("Spark cannot overwrite what it reads, so the rows pass through another table");
    if (!rows.unknown_star) {
      rewrite_columns(context_, rows, [&](std::size_t at, Value value) {
        if (!value.held.is(Kind::null)) return value;
        const Type type = table_ ? supplied_[at].type : Type::unknown(dotted(written_.table) + ".*");
        context_.need(type, "keeping a NULL in another table");
        return exact(null_of(type));
      });
      std::vector<sql::Name> names;
      for (Column& column : rows.columns) {
        column.name = knows_all_names() ? supplied_[names.size()].name : formatted("c{}", names.size() + 1);
        names.push_back(identifier(column.name));
      }
      rows.query = select_all_of(std::move(rows.query), std::move(names));
    }
    translated_ = just({.verb = "CREATE TABLE",
                        .name = stage_name(),
                        .clauses = {{"USING", {{"parquet"}}}},
                        .query = std::move(rows.query)});
    rows.query = select_from({sql::TableName{stage_name()}}, {{.form = Form::star}});
    return rows;
  }

  void add_missing_columns(Result& rows) {
    // Impala gives NULL to what is not named. Spark 3.1 does not, nor 3.5 to a VARCHAR or in every kind of table.
    for (const Field& column : table_ ? std::span(table_->columns) : std::span<const Field>()) {
      if (mentioned_.contains(column.name)) continue;
      add_constant(context_, rows, {}, 0);
      supplied_.push_back(column);
    }
    for (std::size_t at = fixed_keys_; at < keys_.size(); ++at) {
      if (!keys_[at].value) continue;
      const auto is_in_query = [](const Key& key) { return key.value == nullptr; };
      const auto behind = knows_all_names() ? 0 : std::ranges::count_if(std::span(keys_).subspan(at), is_in_query);
      Value value = assigned(context_, translate_constant(context_, *keys_[at].value), keys_[at].column);
      add_constant(context_, rows, named(std::move(value.expr), keys_[at].column.name), behind);
      supplied_.push_back(keys_[at].column);
    }
    context_.offset = start_;
    if (!table_ && written_.columns && context_.target.is_3_1())
      context_.warn("unknown table", "Spark 3.1 fails unless the list names all of the table's columns");
    if (!written_.columns && (!table_ || is_in_table_order())) return;
    insert_.columns.emplace();
    for (const Field& column : supplied_) insert_.columns->push_back(identifier(column.name));
  }

  bool is_in_table_order() const {
    return std::ranges::is_sorted(supplied_, {}, [&](const Field& column) { return table_->index_of({column.name}); });
  }

  void add_settings() {
    if (table_) translated_.settings = calendar_settings(context_.target, *table_);
    // A table that is not known may be partitioned without a word of it in the statement.
    if (written_.overwrite && (is_dynamic() || is_iceberg() || (!table_ && keys_.empty())))
      translated_.settings.push_back({"spark.sql.sources.partitionOverwriteMode", "dynamic"});
    if (is_dynamic() && fixed_keys_ == 0 && (!entry_ || entry_->is_in_hive))
      translated_.settings.push_back({"hive.exec.dynamic.partition.mode", "nonstrict"});
  }

  Context& context_;
  const sql::Insert& written_;
  std::uint32_t start_;
  const Table* entry_;
  /// The same, if all its columns are known.
  const Table* table_;
  std::set<std::string> mentioned_;
  /// Those that the query's columns go to. Only the last of them, unless all names are known.
  std::vector<Field> supplied_;
  /// In the table's order, if that is known.
  std::vector<Key> keys_;
  /// How many of the first keys have a literal in PARTITION.
  std::size_t fixed_keys_ = 0;
  sql::Insert insert_;
  Translated translated_;
};

}  // namespace

Translated translate_insert(Context& context, const sql::Insert& written) {
  return Insertion(context, written).translate();
}

}  // namespace galley::translate
