#include "translate/statements.h"

#include "translate/grammar.h"
#include "translate/queries.h"

// FIRST DRAFT, so that functions can be tested: queries, CREATE VIEW and two options.
namespace galley::translate {

sql::Statement read_statement(TokenReader& reader) {
  sql::Statement statement;
  if (reader.accept("CREATE", "VIEW")) {
    sql::CreateView view{read_name(reader, "a name")};
    reader.expect("AS");
    view.query = read_impala_query(reader);
    statement.form = std::move(view);
  } else if (reader.accept("SET")) {
    sql::Name name{reader.take().word};
    reader.expect("=");
    statement.form = sql::Copy{.options = {{name, {.text = sql::lowered(reader.take().text)}}}};
  } else {
    statement.form = read_impala_query(reader);
  }
  reader.expect_end();
  statement.span = reader.span_from(0);
  return statement;
}

Translated translate_statement(Context& context, Session& session, const sql::Statement& statement) {
  if (const auto* set = std::get_if<sql::Copy>(&statement.form)) {
    const auto& [name, value] = set->options[0];
    const bool on = value.text == "true" || value.text == "1";
    if (name.text == "UTF8_MODE") session.options.utf8_mode = on;
    if (name.text == "DECIMAL_V2") session.options.decimal_v2 = on;
    if (name.text == "APPX_COUNT_DISTINCT") session.options.appx_count_distinct = on;
    if (name.text == "USE_LOCAL_TZ_FOR_UNIX_TIMESTAMP_CONVERSIONS") session.options.local_unix_time = on;
    if (name.text == "TIMEZONE") context.reject("not yet");
    return {};
  }
  if (const auto* view = std::get_if<sql::CreateView>(&statement.form)) {
    Result result = translate_query(context, *view->query, Naming::positions);
    Table table{.is_view = true};
    std::vector<Type> types;
    for (const Column& column : result.columns)
      table.columns.push_back({column.name, types.emplace_back(column.value.type)});
    convert_columns(context, result, types);
    session.catalog.tables[session.catalog.key_of({&view->name, 1})] = table;
    return {{{sql::CreateView{.name = view->name, .query = std::move(result.query)}, statement.span}}};
  }
  return {{{translate_outermost(context, std::get<sql::Query>(statement.form)).query, statement.span}}};
}

void read_schema(const std::shared_ptr<const SourceText>& source, Catalog& catalog) {
  for (std::size_t offset = 0; offset < source->text().size();) {
    TokenReader reader(source, offset, impala_dialect);
    offset = reader.peek(source->text().size()).end;
    if (!reader.accept("CREATE", "TABLE")) continue;
    Table& table = catalog.tables[catalog.key_of(read_path(reader, "a name"))];
    for (const sql::TypeName& field : reader.list_in_parentheses(sql::read_field))
      table.columns.push_back({sql::lowered(field.field.text), type_of(field)});
  }
}

}  // namespace galley::translate
