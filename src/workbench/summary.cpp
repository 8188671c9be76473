// The summary of a data set is two queries of SQL, however many columns it has.
#include <array>

#include "base/joined.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "operations/storage.h"
#include "session/data_statements.h"
#include "session/script_sql.h"
#include "sql/parser.h"
#include "workbench/fitted_table.h"
#include "workbench/previews.h"

namespace galley {
namespace {

constexpr std::size_t bars_in_histogram = 8;

/// A row for each column and bar. Where all values are numbers, or all are times, the bars divide their range.
/// Otherwise they are the most frequent values.
constexpr std::string_view summary_query = R"(
WITH counted AS (
  SELECT place, text, count(*) AS times
  FROM {0} LATERAL VIEW posexplode(array({1})) cells AS place, text GROUP BY place, text),
measured AS (
  SELECT *, CASE WHEN abs(try_cast(text AS DOUBLE)) < 1e300 THEN try_cast(text AS DOUBLE) END AS number,
    CASE WHEN text LIKE '____-__-__%' THEN unix_seconds(try_cast(text AS TIMESTAMP)) END AS moment
  FROM counted),
scaled AS (SELECT *, coalesce(number, moment) AS x FROM measured),
ranges AS (
  SELECT place, sum(times) AS total, coalesce(sum(times) FILTER (WHERE text IS NULL), 0) AS nulls,
    count(text) AS different, count(text) IN (count(number), count(moment)) AS has_scale, min(x) AS low, max(x) AS high,
    min(text) AS first_text, max(text) AS last_text,
    min_by(text, struct(x, try_cast(text AS DECIMAL(38, 9)), text)) AS lowest,
    max_by(text, struct(x, try_cast(text AS DECIMAL(38, 9)), text)) AS highest
  FROM scaled GROUP BY place),
bars AS (
  SELECT place, bar, sum(times) AS height FROM (
    SELECT place, times, CASE WHEN has_scale THEN least(coalesce(floor((x - low) / nullif(high - low, 0) * {2}), 0), {2} - 1)
      ELSE row_number() OVER (PARTITION BY place ORDER BY times DESC) - 1 END AS bar
    FROM scaled JOIN ranges USING (place) WHERE text IS NOT NULL)
  WHERE bar < {2} GROUP BY place, bar)
SELECT CAST(place AS BIGINT), total, nulls, different, if(has_scale, lowest, first_text), if(has_scale, highest, last_text),
  CAST(bar AS BIGINT), height
FROM ranges LEFT JOIN bars USING (place))";

struct ColumnSummary {
  std::int64_t rows = 0, nulls = 0, different = 0;
  std::string least, greatest;
  std::array<std::int64_t, bars_in_histogram> heights{};
};

std::string in_backticks(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + '`';
}

std::vector<Batch> rows_of_query(Session& session, const std::string& query) {
  const auto source = std::make_shared<SourceText>();
  source->append("summary", query);
  std::size_t offset = 0;
  Engine& engine = session.engine();
  ScriptSql tables(session.environment(), session.data().data_sets(), engine, {source});
  return engine.collect(engine.prepare(sql::bind(sql::parse_query(source, offset), tables)));
}

std::string text_unless_absent(const Value& value) { return value.is_null() ? "" : text_of(value); }

std::vector<ColumnSummary> summaries_of(Session& session, const std::string& data_set,
                                        const std::vector<Column>& columns) {
  std::vector<std::string> names, texts, extremes;
  std::vector<std::size_t> typed;
  for (const auto& [place, column] : std::views::enumerate(columns)) {
    names.push_back(formatted("c{}", place));
    texts.push_back(formatted("CAST(c{} AS STRING)", place));
    if (!column.type.sql.is_numeric() && !column.type.sql.is_timestamp()) continue;
    typed.push_back(place);
    extremes.push_back(formatted("CAST(min(c{0}) AS STRING), CAST(max(c{0}) AS STRING)", place));
  }
  const std::string table = formatted("{} AS t({})", in_backticks(data_set), joined(names));
  std::vector<ColumnSummary> summaries(columns.size());
  for (const Batch& batch : rows_of_query(session, formatted(summary_query, table, joined(texts), bars_in_histogram))) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const auto cell = [&](std::size_t column) { return batch.columns[column].borrow(row); };
      ColumnSummary& own = summaries[cell(0).as_long()];
      own = {cell(1).as_long(),           cell(2).as_long(),           cell(3).as_long(),
             text_unless_absent(cell(4)), text_unless_absent(cell(5)), own.heights};
      if (!cell(6).is_null()) own.heights[cell(6).as_long()] = cell(7).as_long();
    }
  }
  if (typed.empty()) return summaries;
  // The scale of the bars is too coarse to tell these.
  const Batch row = rows_of_query(session, formatted("SELECT {} FROM {}", joined(extremes), table)).front();
  for (const auto& [at, place] : std::views::enumerate(typed)) {
    summaries[place].least = text_unless_absent(row.columns[2 * at].borrow(0));
    summaries[place].greatest = text_unless_absent(row.columns[2 * at + 1].borrow(0));
  }
  return summaries;
}

std::string histogram_of(const ColumnSummary& column) {
  static constexpr std::array blocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::int64_t highest = std::max<std::int64_t>(std::ranges::max(column.heights), 1);
  std::string bars;
  for (const std::int64_t height : column.heights) bars += blocks[(height * 8 + highest - 1) / highest];
  return bars;
}

}  // namespace

void preview_summary(Session& session, const std::string& data_set, std::size_t width) {
  const std::vector<Column> columns = table_of(session.data().data_sets().at(data_set))->columns;
  if (columns.empty())
    throw Error(Code::script, "{} declares no attributes", data_set)
        .hint("SELECT those that you want INTO another data set");
  const std::vector<ColumnSummary> summaries = summaries_of(session, data_set, columns);
  FittedTable table;
  for (const std::string_view name : {"column", "type", "nulls", "distinct", "least", "greatest", "histogram"})
    table.columns.push_back({{Cell(name)}, name == "nulls" || name == "distinct"});
  for (const auto& [column, own] : std::views::zip(columns, summaries)) {
    const std::array texts{
        column.name, column.type.sql.name(), std::to_string(own.nulls), std::to_string(own.different),
        own.least,   own.greatest,           histogram_of(own)};
    for (const auto& [shown, text] : std::views::zip(table.columns, texts)) shown.cells.emplace_back(text);
  }
  // A line that wraps is better than a column that is left out.
  FittedTable::Drawn drawn;
  while ((drawn = table.drawn(width)).columns < table.columns.size()) ++width;
  const std::int64_t rows = summaries.front().rows;
  session.environment().console().print(formatted("{}({} {})", drawn.lines, rows, rows == 1 ? "row" : "rows"));
}

}  // namespace galley
