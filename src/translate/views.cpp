#include "base/unicode.h"
#include "sql/lexer.h"
#include "translate/commands.h"
#include "translate/queries.h"

namespace galley::translate {

sql::Query translate_definition(Context& context, const sql::Query& query, Table& table) {
  Result result = translate_query(context, query, Naming::positions);
  table.is_open = result.unknown_star.has_value();
  if (!table.is_open)
    rewrite_columns(context, result, [](std::size_t, Value value) { return exact(std::move(value)); });
  for (const Column& column : result.columns) {
    const Value& value = column.value;
    // Beside a `*` of unknown width nothing was cast.
    const bool is_exact = !table.is_open || value.held == in_spark(value.type);
    table.columns.push_back({column.name, is_exact ? value.type : Type::unknown(column.name)});
  }
  table.reads = context.reads;
  return std::move(result.query);
}

Translated define_view(Context& context, Catalog& catalog, const sql::Command& written) {
  const std::uint32_t start = context.offset;
  Table view{.is_view = true};
  sql::Command command{written.verb, written.name, written.clauses, written.is_conditional};
  command.query = translate_definition(context, *written.query, view);
  context.offset = start;
  if (const sql::Clause* const list = written.find("")) {
    if (view.is_open) view.columns.assign(list->columns.size(), {{}, Type::unknown(dotted(written.name) + ".*")});
    if (view.columns.size() != list->columns.size())
      context.reject(formatted("the view has {} names for {} columns", list->columns.size(), view.columns.size()));
    view.is_open = false;
    for (std::size_t at = 0; at < view.columns.size(); ++at)
      view.columns[at].name = command.clauses[0].columns[at].field.text = lower_cased(list->columns[at].field.text);
    if (written.verb == "ALTER VIEW") {
      context.remark("ALTER VIEW takes no columns in Spark; the view loses its comment and properties");
      command.verb = "CREATE OR REPLACE VIEW";
    }
  }
  for (sql::Clause& clause : command.clauses) {
    clause.starts_line = !clause.words.empty();
    clause.list = spark_properties(context, std::move(clause.list));
  }
  std::erase_if(command.clauses,
                [](const sql::Clause& clause) { return clause.words == "TBLPROPERTIES" && clause.list.empty(); });
  if (!written.is_conditional || !catalog.find(written.name))
    catalog.tables[catalog.key_of(written.name)] = std::move(view);
  return just(std::move(command));
}

}  // namespace galley::translate
