#include "workbench/previews.h"

#include "base/ledger.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "operations/partitioning.h"
#include "operations/selection.h"
#include "operations/storage.h"
#include "session/data_statements.h"
#include "session/results.h"
#include "session/script_sql.h"
#include "sql/parser.h"
#include "workbench/fitted_table.h"

namespace galley {
namespace {

constexpr std::size_t rows_in_preview = 40;

Rel keys_and_records(Stream stream) {
  const Column record = stream.define("record", stream.whole_record());
  return select(stream.plan, {stream.key, record});
}

void print_first_rows(Session& session, const Rel& plan, std::size_t width) {
  FittedTable table{.heading_lines = 2};
  for (const Column& column : plan->columns)
    table.columns.push_back({{Cell(column.name), Cell(column.type.sql.name())}, column.type.sql.is_numeric()});
  std::size_t rows = 0;
  Engine& engine = session.engine();
  std::atomic<bool> is_full = false;
  engine.stream(engine.prepare(plan), [&](const Batch& batch) {
    std::vector<Cell> cells;
    for (std::size_t row = 0; !is_full && row < std::min(batch.rows, rows_in_preview); ++row) {
      for (const auto& [column, vector] : std::views::zip(plan->columns, batch.columns))
        cells.emplace_back(vector.borrow(row), column.type.sql);
    }
    return [&, cells = std::move(cells), count = batch.rows] {
      const std::size_t columns = table.columns.size();
      for (std::size_t at = 0; at < cells.size() && rows + at / columns < rows_in_preview; ++at)
        table.columns[at % columns].cells.push_back(cells[at]);
      rows += count;
      is_full = rows >= rows_in_preview;
    };
  });
  const auto [lines, columns] = table.drawn(width);
  session.environment().console().print(formatted(
      "{}({} {}{}{})", lines, rows, rows == 1 ? "row" : "rows",
      rows > rows_in_preview ? formatted(", {} shown", rows_in_preview) : "",
      columns < table.columns.size() ? formatted("; {} columns, {} shown", table.columns.size(), columns) : ""));
}

void preview_statement(Session& session, const sql::Statement& statement, std::size_t width) {
  session.engine().begin_statement(statement.span);
  ScriptSql names(session.environment(), session.data().data_sets(), session.engine(), statement.span);
  Console& console = session.environment().console();
  if (const auto* query = std::get_if<sql::Query>(&statement.form)) {
    print_first_rows(session, sql::bind(*query, names), width);
  } else if (const auto* describe = std::get_if<sql::Describe>(&statement.form)) {
    print_first_rows(session, description_of(sql::bind(describe->query, names)->columns), width);
  } else if (const auto* explain = std::get_if<sql::Explain>(&statement.form)) {
    console.print(trimmed(session.engine().explain(sql::bind(explain->query, names), {explain->analyze}).text));
  } else {
    throw Error(Code::script, "only a query, DESCRIBE or EXPLAIN of SQL can stand by itself here")
        .hint("CREATE name AS query; names a query, and TDL's COPY writes it");
  }
  close_account(console);
}

}  // namespace

std::vector<std::string> preview_records(Session& session, const std::string& data_set, std::size_t limit,
                                         std::optional<std::size_t> partition) {
  Stream stream = session.data().data_sets().at(data_set);
  if (limit == 0 || (partition && std::cmp_greater_equal(*partition, stream.partitions))) return {};
  if (partition) {
    stream = choose_partitions(stream, {static_cast<std::int32_t>(*partition)});
    stream.order_by_partition();
    stream.apply(op::Limit{.count = limit});
  } else {
    keep_sample(stream, limit);
  }
  std::vector<std::string> lines;
  for (const Batch& batch : session.engine().collect(session.engine().prepare(keys_and_records(stream)))) {
    for (std::size_t row = 0; row < batch.rows; ++row)
      lines.push_back(text_of(batch.columns[0].borrow(row)) + " => " + text_of(batch.columns[1].borrow(row)));
  }
  return lines;
}

void preview_plan(Session& session, const std::string& data_set) {
  const Stream& stream = session.data().data_sets().at(data_set);
  const Rel table = table_of(stream);
  // An engine of its own, so that this is no use of the data set, and all its steps are shown.
  Engine engine(session.engine().settings(), session.environment().console(), session.engine().cancellation());
  session.environment().console().print(
      trimmed(engine.explain(table->columns.empty() ? keys_and_records(stream) : table, {}).text));
}

void preview_queries(Session& session, const std::shared_ptr<const SourceText>& queries, std::size_t width) {
  for (const sql::Statement& statement : sql::parse_statements(queries)) {
    try {
      preview_statement(session, statement, width);
    } catch (Error& error) {
      error.at(statement.span);
      throw;
    }
  }
}

}  // namespace galley
