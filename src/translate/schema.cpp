#include "base/unicode.h"
#include "translate/commands.h"
#include "translate/statement_grammar.h"

// Learning tables from the DDL of Impala, Hive or Spark.
namespace galley::translate {
namespace {

using sql::Command;
using sql::TypeName;

Type type_or_unknown(const TypeName& column) {
  try {
    return type_of(column);
  } catch (const Error&) {
    return Type::unknown(column.field.text);
  }
}

void respell_for_impala(TypeName& type) {
  for (const auto& [spark, impala] : {std::pair{"BYTE", "TINYINT"},
                                      {"SHORT", "SMALLINT"},
                                      {"LONG", "BIGINT"},
                                      {"REAL", "FLOAT"},
                                      {"DEC", "DECIMAL"},
                                      {"NUMERIC", "DECIMAL"},
                                      {"TIMESTAMP_LTZ", "TIMESTAMP"}}) {
    if (type.name == spark) type.name = impala;
  }
  if (type.name == "DECIMAL" && type.parameters.empty()) type.parameters = {10};
  for (TypeName& member : type.members) respell_for_impala(member);
}

Type type_in_spark(const TypeName& column) {
  TypeName type = column;
  respell_for_impala(type);
  return type_or_unknown(type);
}

/// The table exists, so Spark has it as it is declared. Impala prints a LOCATION for managed tables too.
Table declared_table(const Command& create) {
  const bool is_sparks = create.find("USING") != nullptr;
  const std::string format = stated_format(create) + upper_cased(property_in(create, "table_type").value_or(""));
  Table table{.storage = storage_of(format), .is_in_hive = !is_sparks};
  add_declared_columns(table, create, is_sparks ? type_in_spark : type_or_unknown);
  table.is_external_in_spark =
      table.storage == Table::Storage::files && (create.find("EXTERNAL") || (is_sparks && create.find("LOCATION")));
  table.impala_keeps_files = table.spark_keeps_files = is_sparks ? table.is_external_in_spark : keeps_files(create);
  return table;
}

class SchemaReader {
 public:
  explicit SchemaReader(Catalog catalog) : session_{std::move(catalog)} {}

  /// Dumps often have no semicolon between tables.
  void read(TokenReader& reader) {
    try {
      if (reader.at("USE") || reader.at("ALTER") || reader.at("DROP")) apply(read_statement(reader));
      while (reader.accept("CREATE")) read_create(reader);
    } catch (const Error& error) {
      if (!first_error_) first_error_ = error;
    } catch (const Refusal&) {
      // Such a statement says nothing about columns.
      return;
    }
  }

  /// A view may come before what it reads.
  Catalog finish() && {
    if (first_error_ && !has_understood_any_) throw Error(*first_error_);
    const auto is_learnt_now = [&](const Unfinished& view) {
      session_.catalog.database = view.database;
      return apply({view.definition}) && has_all_types(view.definition.name);
    };
    while (std::erase_if(unfinished_, is_learnt_now) > 0) continue;
    return std::move(session_.catalog);
  }

 private:
  struct Unfinished {
    std::string database;
    Command definition;
  };

  /// What a translation would refuse does not matter here. Says whether there was nothing of the kind.
  bool apply(const sql::Statement& statement) {
    const Target target;
    Context context(target, session_.options, session_.catalog);
    try {
      translate_statement(context, session_, statement);
      return true;
    } catch (const Refusal&) {
      return false;
    } catch (const Error&) {
      return false;
    }
  }

  bool has_all_types(std::span<const sql::Name> name) const {
    const Table* const table = session_.catalog.find_complete(name);
    return table && !std::ranges::contains(table->columns, Type(), &Field::type);
  }

  Table& entry(const Command& create) { return session_.catalog.tables[session_.catalog.key_of(create.name)]; }

  void read_create(TokenReader& reader) {
    accept_words(reader, "OR REPLACE");
    accept_one_of(reader, {"GLOBAL TEMPORARY", "TEMPORARY", "TEMP", "TRANSACTIONAL", "MATERIALIZED"});
    const bool is_external = reader.accept("EXTERNAL");
    if (reader.accept("VIEW")) return read_view(reader);
    if (!reader.accept("TABLE")) return;
    Command create = read_create_table(reader);
    if (is_external) create.clauses.push_back({"EXTERNAL"});
    if (create.find("")) {
      // What is not understood may hide partition columns.
      (entry(create) = declared_table(create)).is_open = !reader.at(sql::Token::Kind::end) && !reader.at("CREATE");
    } else {
      apply({create});
      if (session_.catalog.find(create.name)) entry(create).is_in_hive = !create.find("USING");
    }
    has_understood_any_ = true;
  }

  void read_view(TokenReader& reader) {
    Command view = read_create_view(reader);
    view.is_conditional = false;
    Table& unknown = entry(view) = {.is_open = !view.find(""), .is_view = true};
    for (const TypeName& column : unknown.is_open ? std::span<const TypeName>() : view.clauses[0].columns)
      unknown.columns.push_back(
          {lower_cased(column.field.text), Type::unknown(dotted({{view.name.back(), column.field}}))});
    read_view_query(reader, view);
    reader.expect_end();
    has_understood_any_ = true;
    if (!apply({view}) || !has_all_types(view.name))
      unfinished_.push_back({session_.catalog.database, std::move(view)});
  }

  Session session_;
  std::vector<Unfinished> unfinished_;
  std::optional<Error> first_error_;
  bool has_understood_any_ = false;
};

}  // namespace

void read_schema(const std::shared_ptr<const SourceText>& source, Catalog& catalog) {
  SchemaReader schema(catalog);
  for (std::size_t offset = 0; offset < source->text().size();) {
    TokenReader reader(source, offset, impala_dialect);
    offset = reader.peek(source->text().size()).end;
    schema.read(reader);
  }
  catalog.tables = std::move(schema).finish().tables;
}

}  // namespace galley::translate
