#include "session/results.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "formats/csv_index.h"
#include "formats/sql_text.h"
#include "formats/typed_lines.h"
#include "session/cell.h"

namespace galley {
namespace {

void print_lines(Engine& engine, const Rel& plan, const std::vector<Field>& fields, bool as_csv, Console& console) {
  std::vector<SqlType::Member> columns;
  columns.reserve(fields.size());
  for (const Field& field : fields) columns.push_back({field.name, field.type.sql});
  const CsvLines csv(columns, {});
  const JsonLines json(columns);
  const auto print = [&](std::string_view lines) { console.print(lines.substr(0, lines.size() - 1)); };
  bool owes_header = as_csv;
  const auto begin = [&] {
    if (std::exchange(owes_header, false)) print(csv.header());
  };
  engine.stream(plan, [&](const Batch& batch) {
    std::string lines;
    as_csv ? csv.append(lines, batch) : json.append(lines, batch);
    if (!as_csv && !is_valid_utf8(lines)) lines = from_utf8_lossy(lines);
    return [&, lines = std::move(lines)] {
      begin();
      print(lines);
    };
  });
  begin();
}

class TablePrinter {
 public:
  TablePrinter(const std::vector<Field>& columns, Console& console) : columns_(columns), console_(console) {
    for (const Field& column : columns) widths_.push_back(held_.emplace_back(column.name).width);
  }

  /// Cells row by row.
  void add(std::vector<Cell> cells, std::size_t rows) {
    for (std::size_t at = 0; at < cells.size(); ++at) {
      std::size_t& width = widths_[at % widths_.size()];
      width = std::max(width, std::min(cells[at].width, widest_column));
      bytes_ += sizeof(Cell) + cells[at].text.size();
    }
    held_.append_range(cells | std::views::as_rvalue);
    rows_ += rows;
    if (rows_ >= rows_to_measure || bytes_ >= bytes_to_measure) flush();
  }

  void finish() {
    flush();
    console_.print(formatted("({} {})", rows_, rows_ == 1 ? "row" : "rows"));
  }

 private:
  static constexpr std::size_t rows_to_measure = 10'000;
  static constexpr std::size_t bytes_to_measure = 16 << 20;
  /// A wider value sticks out, so that one long text does not pad every row.
  static constexpr std::size_t widest_column = 200;

  void flush() {
    std::string text;
    for (std::size_t first = 0; first < held_.size(); first += columns_.size()) {
      append_row(text, std::span(held_).subspan(first, columns_.size()));
      if (std::exchange(owes_rule_, false)) append_rule(text);
    }
    held_.clear();
    if (!text.empty()) console_.print(std::string_view(text).substr(0, text.size() - 1));
  }

  void append_row(std::string& text, std::span<const Cell> row) const {
    for (std::size_t place = 0; place < row.size(); ++place) {
      const std::size_t padding = widths_[place] - std::min(widths_[place], row[place].width);
      const bool is_number = columns_[place].type.sql.is_numeric();
      text.append(is_number ? padding : 0, ' ').append(row[place].text);
      if (place + 1 < row.size()) text.append(is_number ? 0 : padding, ' ').append(" | ");
    }
    text += '\n';
  }

  void append_rule(std::string& text) const {
    for (const std::size_t& width : widths_) text.append(&width == widths_.data() ? "" : "-+-").append(width, '-');
    text += '\n';
  }

  const std::vector<Field>& columns_;
  Console& console_;
  std::vector<std::size_t> widths_;
  std::vector<Cell> held_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
  bool owes_rule_ = true;
};

void print_table(Engine& engine, const Rel& plan, const std::vector<Field>& columns, Console& console) {
  TablePrinter table(columns, console);
  engine.stream(plan, [&](const Batch& batch) {
    std::vector<Cell> cells;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (const auto& [column, vector] : std::views::zip(columns, batch.columns)) {
        cells.emplace_back(vector.borrow(row), column.type.sql);
      }
    }
    return [&, cells = std::move(cells), rows = batch.rows] mutable { table.add(std::move(cells), rows); };
  });
  table.finish();
}

}  // namespace

void print_result(Engine& engine, const Rel& plan, const std::vector<Field>& columns, ResultFormat format,
                  Console& console) {
  if (format == ResultFormat::table) {
    print_table(engine, plan, columns, console);
  } else {
    print_lines(engine, plan, columns, format == ResultFormat::csv, console);
  }
}

Rel description_of(const std::vector<Column>& columns) {
  const Type text = Type::of(SqlType::Id::string, false);
  std::vector<Value> names, types;
  for (const Column& column : columns) {
    names.emplace_back(std::string_view(column.name));
    types.emplace_back(std::string_view(column.type.sql.name()));
  }
  const op::Values values{.columns = {new_column("col_name", text), new_column("data_type", text)},
                          .rows = {columns.size(), {vector_of(text.kind, names), vector_of(text.kind, types)}}};
  return make_node(values, {}, values.columns);
}

}  // namespace galley
