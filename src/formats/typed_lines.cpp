#include "formats/typed_lines.h"

#include <algorithm>
#include <cmath>

#include "base/number_text.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "formats/base64.h"
#include "formats/csv_record.h"
#include "formats/spellings.h"
#include "formats/sql_json.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using Room = std::array<char, sql_text_room>;

/// A column of a batch, with what a loop needs to know of its type at hand.
class Cells {
 public:
  Cells(const Vector& vector, SqlType sql)
      : vector(vector), type(sql), id(sql.id()), scale_(id == Id::decimal ? sql.scale() : 0) {}

  /// Whether `short_text` can write the cells: they are truth values, numbers or times.
  bool is_short() const { return id <= Id::timestamp_ntz && id != Id::string && id != Id::binary; }

  std::string_view short_text(Room& room, std::size_t row) const {
    if (id <= Id::boolean) return at<bool>(row) ? "true" : "false";
    return {room.data(), write(room.data(), row)};
  }

  template <class Cell>
  Cell at(std::size_t row) const {
    return vector.cells<Cell>()[row];
  }

  const Vector& vector;
  const SqlType type;
  const Id id;

 private:
  char* write(char* out, std::size_t row) const {
    switch (id) {
      case Id::bigint:
        return write_number(out, at<std::int64_t>(row));
      case Id::real:
        return write_number(out, static_cast<float>(at<double>(row)));
      case Id::double_precision:
        return write_number(out, at<double>(row));
      case Id::decimal:
        return write_decimal(out, vector.kind() == Kind::int128 ? at<Int128>(row) : at<std::int64_t>(row), scale_);
      case Id::date:
        return write_date(out, at<std::int32_t>(row));
      case Id::timestamp:
      case Id::timestamp_ntz:
        return write_timestamp(out, at<std::int64_t>(row));
      default:
        return write_number(out, at<std::int32_t>(row));
    }
  }

  int scale_;
};

std::vector<Cells> cells_of(const Batch& batch, const std::vector<SqlType::Member>& columns) {
  std::vector<Cells> cells;
  cells.reserve(columns.size());
  for (const SqlType::Member& column : columns) cells.emplace_back(batch.columns[cells.size()], column.type);
  return cells;
}

/// Unlike `append_json_string`, it leaves invalid bytes for the caller to find.
void append_string(std::string& out, std::string_view text) {
  bool has_special = false;
  for (const unsigned char c : text) has_special |= c < ' ' || c == '"' || c == '\\';
  out += '"';
  if (has_special) {
    append_json_escaped(out, text);
  } else {
    out += text;
  }
  out += '"';
}

/// As `sql_text`, but a BINARY in Base64.
std::string text_for_files(const Value& value, SqlType type) {
  if (!type.is(Id::binary)) return sql_text(value, type);
  TextArena arena;
  return std::string(encode_base64(value.as_string(), arena));
}

const SqlJsonWriter json_writer{.spell = text_for_files};

void append_csv_quoted(std::string& out, std::string_view text) {
  out += '"';
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos; text.remove_prefix(quote + 1)) {
    out.append(text.substr(0, quote + 1)) += '"';
  }
  out.append(text) += '"';
}

bool is_number_with(std::string_view text, char decimal_mark) {
  std::string room;
  return without_groups(text, decimal_mark, room).and_then(spelling_of_number).has_value();
}

/// Spreadsheets may drop spaces in front, and some take the signs in full width too.
bool looks_like_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (text.empty()) return false;
  if (text[0] == '+' || text[0] == '-') return !is_number_with(text, '.') && !is_number_with(text, ',');
  return std::string_view("=@\t\r\n").contains(text[0]) || text.starts_with("\uFF1D") || text.starts_with("\uFF0B") ||
         text.starts_with("\uFF0D") || text.starts_with("\uFF20");
}

}  // namespace

void append_json_for_files(std::string& out, const Value& value, SqlType type) { json_writer.append(out, value, type); }

JsonLines::JsonLines(const std::vector<SqlType::Member>& columns) {
  for (const auto& [name, type] : columns) {
    std::string before = columns_.empty() ? "" : ",";
    append_string(before, name);
    columns_.push_back({before + ':', type});
  }
}

void JsonLines::append(std::string& out, const Batch& batch) const {
  const std::vector<Cells> columns = cells_of(batch, columns_);
  Room room;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    out += '{';
    for (std::size_t place = 0; place < columns.size(); ++place) {
      const Cells& cells = columns[place];
      out += columns_[place].name;
      if (cells.vector.is_null(row)) {
        out += "null";
      } else if (cells.id == Id::string) {
        append_string(out, cells.at<std::string_view>(row));
      } else if (!cells.is_short()) {
        json_writer.append(out, cells.vector.borrow(row), cells.type);
      } else if (cells.id >= Id::date ||
                 (cells.vector.kind() == Kind::float64 && !std::isfinite(cells.at<double>(row)))) {
        (out += '"').append(cells.short_text(room, row)) += '"';
      } else {
        out += cells.short_text(room, row);
      }
    }
    out += "}\n";
  }
}

CsvLines::CsvLines(std::vector<SqlType::Member> columns, Style style)
    : columns_(std::move(columns)), style_(std::move(style)) {
  std::string special = {'"', '\r', '\n', style_.delimiter[0]};
  // Where no line has the true delimiter, another could be taken for it. A spreadsheet may do so anyway, and would
  // then find new cells, which can begin with a sign.
  if (style_.escapes_formulas || (style_.reads_back && columns_.size() == 1)) special += usual_delimiters;
  for (const unsigned char byte : special) is_special_[byte] = true;
}

bool CsvLines::needs_quotes(std::string_view text) const {
  bool has_special = text.empty() || text == style_.null_text;
  for (const unsigned char byte : text) has_special |= is_special_[byte];
  return has_special || (style_.reads_back && (is_field_blank(text.front()) || is_field_blank(text.back()) ||
                                               text.starts_with(byte_order_mark)));
}

void CsvLines::append_field(std::string& out, std::string_view text) const {
  if (style_.escapes_formulas && looks_like_formula(text)) return append_csv_quoted(out, "'" + std::string(text));
  if (needs_quotes(text)) return append_csv_quoted(out, text);
  out += text;
}

std::string CsvLines::header() const {
  std::string line;
  for (const SqlType::Member& column : columns_) {
    if (&column != columns_.data()) line += style_.delimiter;
    if (style_.reads_back && !style_.escapes_formulas &&
        column.name.find_first_of(usual_delimiters) != std::string::npos) {
      append_csv_quoted(line, column.name);
    } else {
      append_field(line, column.name);
    }
  }
  return line + '\n';
}

void CsvLines::append(std::string& out, const Batch& batch) const {
  const std::vector<Cells> columns = cells_of(batch, columns_);
  const bool short_texts_are_bare = style_.null_text.empty() && usual_delimiters.contains(style_.delimiter[0]);
  Room room;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    for (const Cells& cells : columns) {
      if (&cells != columns.data()) style_.delimiter.size() == 1 ? out += style_.delimiter[0] : out += style_.delimiter;
      if (cells.vector.is_null(row)) {
        out += style_.null_text;
      } else if (cells.id == Id::string) {
        append_field(out, cells.at<std::string_view>(row));
      } else if (cells.is_short() && short_texts_are_bare) {
        out += cells.short_text(room, row);
      } else if (cells.is_short()) {
        const std::string_view text = cells.short_text(room, row);
        needs_quotes(text) ? append_csv_quoted(out, text) : void(out += text);
      } else {
        const Value value = cells.vector.borrow(row);
        std::string text;
        if (style_.reads_back && cells.type.is_nested()) {
          json_writer.append(text, value, cells.type);
        } else {
          text = style_.reads_back ? text_for_files(value, cells.type) : sql_text(value, cells.type);
        }
        append_field(out, text);
      }
    }
    out += '\n';
  }
}

}  // namespace galley
