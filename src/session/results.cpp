#include "session/results.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "formats/csv_index.h"
#include "formats/sql_text.h"
#include "formats/typed_lines.h"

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

/// A text of a table, in which nothing can move a terminal's cursor or turn the direction of writing.
struct Cell {
  explicit Cell(std::string_view bytes) {
    const std::string valid = from_utf8_lossy(bytes);
    for (std::size_t at = 0; at < valid.size();) {
      const char32_t c = next_code_point(valid, at);
      if (c == '\n' || c == '\r' || c == '\t') {
        text += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
      } else if (c < ' ' || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069)) {
        text += formatted("\\u{:04X}", static_cast<std::uint32_t>(c));
      } else {
        append_code_point(text, c);
      }
    }
    // fmt pads by the width on a screen, which is never more than the bytes.
    width = is_ascii(text) ? text.size() : 2 * text.size() - formatted("{:{}}", text, text.size()).size();
  }

  std::string text;
  std::size_t width;
};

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

/// Bytes need not be a text, so they are shown as their literal.
std::string text_for_table(const Value& value, SqlType type) {
  return value.is_null() || type.is(SqlType::Id::binary) ? sql_literal(value, type) : sql_text(value, type);
}

void print_table(Engine& engine, const Rel& plan, const std::vector<Field>& columns, Console& console) {
  TablePrinter table(columns, console);
  engine.stream(plan, [&](const Batch& batch) {
    std::vector<Cell> cells;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (const auto& [column, vector] : std::views::zip(columns, batch.columns)) {
        cells.emplace_back(text_for_table(vector.borrow(row), column.type.sql));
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

}  // namespace galley
