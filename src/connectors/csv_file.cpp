#include "connectors/csv_file.h"

#include <algorithm>

#include "base/unicode.h"
#include "connectors/line_counter.h"
#include "connectors/path_pieces.h"
#include "connectors/paths.h"
#include "connectors/text_header.h"

namespace galley {
namespace {

constexpr std::size_t start_bytes = 32 << 10;

void skip_line(TextWindow& window) {
  const CsvText& text = window.text();
  while (true) {
    window.move_to(text.offset + first_line(text.bytes).size());
    if (text.bytes.size() > 1 || text.is_final) break;
    window.read_more(start_bytes);
  }
  window.move_to(text.offset + past_line_end(text.bytes, 0));
}

void skip_empty_lines(TextWindow& window) {
  const CsvText& text = window.text();
  while (true) {
    window.move_to(text.offset + (std::ranges::find_if_not(text.bytes, [](char c) { return is_line_break(c); }) -
                                  text.bytes.begin()));
    if (!text.bytes.empty() || text.is_final) return;
    window.read_more(start_bytes);
  }
}

/// People leave rows of empty fields, which mean nothing. But they are also how a row of NULLs is written.
bool may_have_rows_of_nulls(const TextFile& file, const CsvLayout& layout) {
  return layout.columns == 1 || part_suffix(last_name_of(file.input().path()));
}

class CsvParser final : public RecordParser {
 public:
  CsvParser(const CsvStart& start, std::shared_ptr<const CsvFormat> format,
            std::shared_ptr<const std::vector<JsonType>> columns)
      : layout_(start.shape.layout), format_(std::move(format)), columns_(std::move(columns)) {
    for (const JsonType& column : *columns_) {
      const std::optional<std::size_t> place = start.names.find(column.path);
      is_present_.push_back(place.has_value());
      if (place) layout_.wanted.push_back(*place);
    }
  }

  CsvBlock parse(const CsvText& text, std::size_t limit) const override {
    return parse_csv_block(text, limit, layout_);
  }
  bool spans_lines() const override { return true; }
  std::optional<std::uint64_t> find_record(const TextBoundary& boundary) const override {
    return find_csv_record(boundary, layout_);
  }

  Batch convert(Batch records) const override {
    const std::vector<Vector> fields = std::exchange(records.columns, {});
    auto field = fields.begin();
    try {
      for (const JsonType& column : *columns_) {
        if (!is_present_[records.columns.size()]) {
          records.columns.push_back(Vector::repeating(column.text.sql.kind(), {}, records.rows));
          continue;
        }
        const Vector texts = contents_of(*field++, column.text.sql);
        records.columns.push_back(column.text.sql.is_nested() ? read_json_values(texts, column)
                                                              : read_exactly(texts, column.text, column.path));
      }
    } catch (Error& error) {
      if (error.row()) error.in(records.place_of(*error.row())).on_row(std::nullopt);
      throw;
    }
    return records;
  }

  std::string describe_odd_records(std::uint64_t count) const override {
    if (format_->skips_empty_records) return {};
    return formatted("{} only empty fields, and {} {}; set the option skip_empty_rows to true or false",
                     count == 1 ? "1 row has" : formatted("{} rows, first this one, have", count),
                     count == 1 ? "is" : "are", layout_.skips_empty_records ? "skipped" : "read as NULLs");
  }

 private:
  /// Without blanks and quotes around them.
  Vector contents_of(const Vector& spelt, SqlType type) const {
    const std::span fields(spelt.cells<std::string_view>(), spelt.size());
    const char quote = layout_.dialect.quote;
    const std::string_view null_text = format_->null_text;
    const auto is_bare = [&](std::string_view field) {
      return !field.empty() && field.front() != quote && !is_field_blank(field.front()) &&
             !is_field_blank(field.back()) && field != null_text;
    };
    if (std::ranges::all_of(fields, is_bare)) return spelt;

    VectorWriter<std::string_view> texts(fields.size());
    texts.keep_texts_of(spelt);
    const bool is_text = type.kind() == Kind::string;
    for (std::size_t row = 0; row < fields.size(); ++row) {
      std::string_view field = fields[row];
      if (field.starts_with(quote)) {
        texts[row] = unquoted(field, layout_.dialect, texts.arena());
        continue;
      }
      while ((format_->trims_start || !is_text) && !field.empty() && is_field_blank(field.front()))
        field.remove_prefix(1);
      while ((format_->trims_end || !is_text) && !field.empty() && is_field_blank(field.back())) field.remove_suffix(1);
      texts[row] = field;
      if (field.empty() || field == null_text) texts.set_null(row);
    }
    return texts.finish();
  }

  CsvLayout layout_;
  std::shared_ptr<const CsvFormat> format_;
  std::shared_ptr<const std::vector<JsonType>> columns_;
  std::vector<bool> is_present_;
};

}  // namespace

CsvStart read_csv_start(TextWindow& window, const CsvFormat& format) {
  start_reading(window);
  refuse_utf16(window.text());
  for (std::uint64_t line = 0; line < format.skipped_lines && !window.is_exhausted(); ++line) skip_line(window);
  if (format.expected.has_header) skip_empty_lines(window);
  if (!window.text().is_final) window.read_more(start_bytes);
  CsvExpectation expected = format.expected;
  // Excel's way to name the delimiter.
  const std::string_view line = first_line(window.text().bytes);
  if (line.size() == 5 && equal_ignoring_case(line.substr(0, 4), "sep=") && line[4] != expected.dialect.quote) {
    if (expected.dialect.delimiter.empty()) expected.dialect.delimiter = line.substr(4);
    skip_line(window);
  }
  std::optional<CsvShape> shape;
  while (!(shape = find_csv_shape(window.text(), expected))) window.read_more(start_bytes);
  window.move_to(shape->first_record);
  CsvLayout& layout = shape->layout;
  layout.skips_empty_records = format.skips_empty_records.value_or(!may_have_rows_of_nulls(*window.file(), layout));
  layout.sets_aside = format.sets_aside;
  std::vector<std::string> names = expected.has_header ? shape->header : format.names;
  names.resize(shape->layout.needed);
  return {*std::move(shape), FieldNames::distinct(names)};
}

std::string csv_decisions(TextWindow& window, const CsvFormat& format) {
  const CsvShape shape = read_csv_start(window, format).shape;
  const CsvDialect& dialect = shape.layout.dialect;
  const std::string escape = dialect.escape == dialect.quote ? "" : formatted("escape '{}', ", dialect.escape);
  const bool has_header = format.expected.has_header;
  const std::uint64_t line =
      LineWalk(window.file()->open()).advance(has_header ? shape.header_offset : shape.first_record).line;
  return formatted("delimiter {}, {}header {}, skip_lines {}, trailing_delimiters {}, skip_empty_rows {}",
                   shown(dialect.delimiter), escape, has_header, line - 1, shape.has_trailing_delimiters,
                   shape.layout.skips_empty_records);
}

StartReading csv_reading(CsvFormat format, std::vector<JsonType> columns) {
  return [format = std::make_shared<const CsvFormat>(std::move(format)),
          columns = std::make_shared<const std::vector<JsonType>>(std::move(columns))](TextWindow& window) {
    return std::make_shared<CsvParser>(read_csv_start(window, *format), format, columns);
  };
}

}  // namespace galley
