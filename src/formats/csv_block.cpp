#include "formats/csv_block.h"

#include <algorithm>

#include "base/unicode.h"
#include "formats/csv_index.h"

namespace galley {
namespace {

using Rules = CsvDialect::Rules;

/// No record within so few bytes can pass a limit, so only the splitter has to check them.
constexpr std::size_t max_block_bytes = std::min(max_record_bytes, max_record_fields) - 1;

/// The whole lines whose line breaks begin within the first `limit` bytes.
std::string_view whole_lines(const CsvText& text, std::size_t limit) {
  std::string_view bytes = text.bytes;
  if (!text.is_final && bytes.ends_with('\r')) bytes.remove_suffix(1);
  const std::size_t last_break = bytes.substr(0, limit).find_last_of("\r\n");
  return bytes.substr(0, last_break == std::string_view::npos ? 0 : past_line_end(bytes, last_break));
}

CsvIndex index_of(std::string_view lines, const CsvDialect& dialect) {
  return {lines, dialect.delimiter.size() == 1 ? dialect.delimiter[0] : '\n',
          dialect.rules == Rules::whole_lines ? '\n' : dialect.quote};
}

/// Takes each record by the fastest of three ways that suits it: all at once if the lines are alike, one by one from
/// the index if its quotes are well formed, or else through the splitter.
class BlockParser {
 public:
  BlockParser(const CsvText& text, std::size_t limit, const CsvLayout& layout)
      : text_(text),
        layout_(layout),
        limit_(std::min({limit, text.bytes.size(), max_block_bytes})),
        lines_(whole_lines(text, limit_)),
        index_(index_of(lines_, layout.dialect)),
        next_mark_(index_.marks().data()),
        origins_(most_rows()) {
    const std::size_t columns = layout.wanted.size() + layout.sets_aside;
    columns_.reserve(columns);
    while (columns_.size() < columns) columns_.emplace_back(most_rows());
  }

  CsvBlock parse() && {
    const bool indexed = index_shows_fields();
    if (indexed) take_regular_lines();
    while (at_ < limit_ && !block_.fault) {
      if (indexed && at_ < lines_.size() && take_indexed_record()) continue;
      if (!take_split_record()) break;
    }
    const std::size_t invalid = find_invalid_byte();
    if (invalid != std::string_view::npos && !layout_.sets_aside) end_before(invalid);
    finish_batch();
    if (invalid != std::string_view::npos && layout_.sets_aside) set_invalid_rows_aside();
    return std::move(block_);
  }

 private:
  /// One record may begin after the last line break. Each takes a byte for every field but its last, which keeps
  /// blank lines from costing a cell in each of many columns.
  std::size_t most_rows() const {
    const std::size_t line_breaks = index_.counts().line_feeds + index_.counts().returns;
    return std::min(line_breaks, lines_.size() / std::max(layout_.needed, 1UZ)) + 1;
  }

  bool index_shows_fields() const {
    const CsvDialect& dialect = layout_.dialect;
    if (dialect.delimiter.size() > 1) return false;
    if (dialect.escape != dialect.quote && index_.counts().has_quote && lines_.contains(dialect.escape)) return false;
    return dialect.rules != Rules::backslash_escapes || !(index_.counts().has_quote || lines_.contains('\\'));
  }

  /// Where spaces separate the fields, just the right number of them is a record of empty fields.
  bool may_be_blank(std::size_t fields) const {
    return fields != layout_.columns && layout_.columns != 1 && (fields == 1 || layout_.dialect.delimiter == " ");
  }

  bool may_have_surplus(std::size_t fields) const { return layout_.counts_surplus && fields > layout_.columns; }

  /// The number of marks in each line, if all have the same number, the same line end and no quote. Otherwise 0.
  std::size_t regular_stride() const {
    const CsvIndex::Counts& counts = index_.counts();
    const std::size_t rows = counts.line_feeds;
    const bool crlf = counts.returns > 0;
    if (counts.has_quote || rows == 0 || counts.marks % rows != 0 || (crlf && counts.returns != rows)) return 0;
    // If every line break is found where it is expected, none is left to be elsewhere.
    const std::size_t stride = counts.marks / rows;
    const std::span<const std::uint32_t> marks = index_.marks();
    for (std::size_t last = stride - 1; last < marks.size(); last += stride) {
      const std::size_t end = marks[last];
      if (lines_[end] != '\n' || (crlf && (end == 0 || lines_[end - 1] != '\r'))) return 0;
    }
    return stride;
  }

  /// Whether regular lines have the right width, nothing beyond the needed fields, and something within them.
  bool are_plainly_strict(const std::uint32_t* before_first, std::size_t stride, std::size_t fields) const {
    if (fields != layout_.columns) return false;
    const std::size_t needed = layout_.needed;
    const auto is_filler = [delimiter = layout_.dialect.delimiter[0]](char c) {
      return c == delimiter || is_field_blank(c);
    };
    bool all = true;
    for (std::size_t row = 0; row < index_.counts().line_feeds; ++row) {
      const std::uint32_t* const around = before_first + row * stride;
      all &= around[needed] - around[0] > needed && around[fields] - around[needed] == fields - needed;
      const std::uint32_t begin = around[0] + 1;
      if (is_filler(lines_[begin]))
        all &= !std::ranges::all_of(lines_.substr(begin, around[fields] - begin), is_filler);
    }
    return all;
  }

  void take_regular_lines() {
    const std::size_t stride = regular_stride();
    if (stride == 0) return;
    const std::size_t fields = stride - (index_.counts().returns > 0);
    if (fields < layout_.needed || may_be_blank(fields) || may_have_surplus(fields)) return;

    const std::size_t rows = index_.counts().line_feeds;
    const std::uint32_t* const before_first = index_.marks().data() - 1;
    if (layout_.is_strict && !are_plainly_strict(before_first, stride, fields)) return;
    const char* const bytes = lines_.data();
    for (std::size_t column = 0; column < layout_.wanted.size(); ++column) {
      std::string_view* const cells = columns_[column].cells();
      const std::uint32_t* const around = before_first + layout_.wanted[column];
      for (std::size_t row = 0; row < rows; ++row) {
        const std::uint32_t begin = around[row * stride] + 1;
        cells[row] = {bytes + begin, around[row * stride + 1] - begin};
      }
    }
    for (std::size_t row = 0; layout_.sets_aside && row < rows; ++row) {
      const std::uint32_t begin = before_first[row * stride] + 1;
      columns_.back()[row] = {bytes + begin, before_first[row * stride + fields] - begin};
    }
    const Origin first{text_.input.get(), text_.offset};
    Origin* const origins = origins_.cells();
    for (std::size_t row = 0; row < rows; ++row) {
      origins[row] = {first.input, first.position + (before_first[row * stride] + 1U)};
    }
    rows_ = rows;
    at_ = lines_.size();
  }

  /// False if the record is not RFC 4180, or leaves the indexed lines. Those end in a line break, so outside quotes
  /// there is always a next mark.
  bool take_indexed_record() {
    const char* const bytes = lines_.data();
    const std::uint32_t* const last_mark = &index_.marks().back();
    const char quote = layout_.dialect.quote;
    const bool keeps_quotes = layout_.dialect.rules == Rules::as_spelt;
    const std::uint32_t* mark = next_mark_;
    while (*mark < at_) ++mark;
    next_mark_ = mark;

    std::size_t count = 0;
    for (std::size_t begin = at_;; begin = *mark++ + 1) {
      if (count == fields_.size()) fields_.resize(2 * count + 1);
      if (bytes[*mark] != quote || quote == '\n') {
        fields_[count++] = {bytes + begin, *mark - begin};
      } else {
        if (*mark != begin) return false;
        bool doubled = false;
        for (;; doubled = true) {
          do {
            if (++mark == last_mark) return false;
          } while (bytes[*mark] != quote);
          if (mark[1] != mark[0] + 1) return false;
          if (bytes[*++mark] != quote) break;
        }
        std::string_view& field = fields_[count++];
        field = {bytes + begin, *mark - begin};
        if (!keeps_quotes) field = {field.data() + 1, field.size() - 2};
        if (doubled && !keeps_quotes) field = with_quotes_undoubled(field, *arena_);
      }
      if (is_line_break(bytes[*mark])) break;
    }
    next_mark_ = mark + 1;
    add_record({fields_.data(), count}, past_line_end(lines_, *mark));
    return true;
  }

  /// False if the text does not hold the whole record.
  bool take_split_record() {
    const CsvSplitter::Outcome outcome = splitter_.split_first(text_.bytes.substr(at_), text_.is_final);
    if (outcome == CsvSplitter::Outcome::incomplete) return false;
    if (outcome == CsvSplitter::Outcome::record) {
      add_record(splitter_.fields(), at_ + splitter_.size());
    } else {
      refuse_record(splitter_.error(outcome), at_ + splitter_.size());
    }
    return true;
  }

  void add_record(std::span<const std::string_view> fields, std::size_t end) {
    if (layout_.is_strict ? !check_strictly(fields, end)
                          : fields.size() != layout_.columns && !check_width(fields, end)) {
      return;
    }
    for (std::size_t column = 0; column < layout_.wanted.size(); ++column) {
      columns_[column][rows_] = fields[layout_.wanted[column]];
    }
    if (layout_.sets_aside) columns_.back()[rows_] = record_until(end);
    origins_[rows_++] = {text_.input.get(), text_.offset + at_};
    at_ = end;
  }

  /// Whether a record of an unexpected width becomes a row. If not, it has been passed over or refused.
  bool check_width(std::span<const std::string_view> fields, std::size_t end) {
    const std::string_view record = text_.bytes.substr(at_, end - at_);
    if (may_be_blank(fields.size()) && starts_with_blank_line(record)) {
      at_ = end;
      return false;
    }
    if (fields.size() < layout_.needed) {
      refuse_record(
          short_record_error(record, fields.size(), layout_.needed, layout_.columns, layout_.dialect.delimiter), end);
      return false;
    }
    if (may_have_surplus(fields.size()) &&
        !std::ranges::all_of(fields.subspan(layout_.columns), &std::string_view::empty)) {
      if (layout_.sets_aside) {
        refuse_record(width_error(layout_.columns, fields.size(), end), end);
        return false;
      }
      count_odd_record();
    }
    return true;
  }

  /// The same for any record of a strict layout.
  bool check_strictly(std::span<const std::string_view> fields, std::size_t end) {
    const bool has_width =
        fields.size() == layout_.columns || (layout_.allows_trailing_delimiters && fields.size() > layout_.columns);
    if (std::ranges::all_of(fields,
                            [](std::string_view field) { return std::ranges::all_of(field, is_field_blank); })) {
      if (has_width) count_odd_record();
      if (has_width && !layout_.skips_empty_records) return true;
      at_ = end;
      return false;
    }
    const auto has_text = [](std::string_view field) { return !trimmed(field).empty(); };
    const bool has_empty_rest =
        fields.size() >= layout_.needed && std::ranges::none_of(fields.subspan(layout_.needed), has_text);
    if (has_width && has_empty_rest) return true;
    refuse_record(width_error(has_width ? layout_.needed : layout_.columns, fields.size(), end)
                      .hint(formatted("fields are separated by {}, so a value that holds it needs quotes; the options "
                                      "delimiter and skip_lines say otherwise, and pass over a title",
                                      shown(layout_.dialect.delimiter)))
                      .hint(has_empty_rest ? "the option trailing_delimiters allows empty fields at the end" : ""),
                  end);
    return false;
  }

  Error width_error(std::size_t expected, std::size_t found, std::size_t end) const {
    return {Code::data, "expected {} fields, found {} in {}", expected, found,
            shown(from_utf8_lossy(first_line(record_until(end))))};
  }

  /// The next record, without its line end.
  std::string_view record_until(std::size_t end) const {
    std::string_view record = text_.bytes.substr(at_, end - at_);
    if (record.ends_with('\n')) record.remove_suffix(1);
    if (record.ends_with('\r')) record.remove_suffix(1);
    return record;
  }

  void count_odd_record() {
    if (block_.odd_records++ == 0) block_.first_odd_offset = text_.offset + at_;
  }

  /// A line whose end is not in sight cannot be passed over.
  void refuse_record(Error error, std::size_t end) {
    if (layout_.sets_aside && end > at_) {
      block_.bad_records.push_back(bad_record(text_.offset + at_, record_until(end), error.what()));
    } else {
      block_.fault = {std::move(error), text_.offset + at_};
    }
    at_ = end;
  }

  /// A refused record is checked too, since a wrong encoding may be what is wrong with it.
  std::size_t find_invalid_byte() const {
    const std::size_t ascii = index_.counts().is_ascii ? std::min(lines_.size(), at_) : 0;
    const std::string_view unchecked = text_.bytes.substr(ascii, at_ - ascii);
    return is_valid_utf8(unchecked) ? std::string_view::npos : ascii + find_invalid_utf8(unchecked);
  }

  void end_before(std::size_t invalid) {
    const std::uint64_t offset = text_.offset + invalid;
    if (!block_.fault || offset < block_.fault->offset) {
      const std::span<const Origin> origins(origins_.cells(), rows_);
      rows_ = std::ranges::upper_bound(origins, offset, {}, &Origin::position) - origins.begin() - 1;
    }
    block_.fault = {invalid_utf8_error(text_.bytes[invalid]), offset};
  }

  void set_invalid_rows_aside() {
    Batch& batch = block_.batch;
    std::vector<std::uint32_t> valid;
    for (std::uint32_t row = 0; row < batch.rows; ++row) {
      const std::string_view record = batch.columns.back().cells<std::string_view>()[row];
      if (is_valid_utf8(record)) {
        valid.push_back(row);
      } else {
        block_.bad_records.push_back(bad_record(batch.origins[0].cells<Origin>()[row].position, record, ""));
      }
    }
    batch = take(batch, valid);
  }

  void finish_batch() {
    block_.size = at_;
    block_.batch.rows = rows_;
    block_.batch.columns.reserve(columns_.size());
    for (VectorWriter<std::string_view>& column : columns_) {
      column.keep(text_.backing);
      if (!arena_->empty()) column.keep(arena_);
      block_.batch.columns.push_back(column.finish(rows_));
    }
    origins_.keep(text_.input);
    block_.batch.origins.push_back(origins_.finish(rows_));
  }

  const CsvText& text_;
  const CsvLayout& layout_;
  std::size_t limit_;
  /// The part of the text that is indexed.
  std::string_view lines_;
  CsvIndex index_;
  std::shared_ptr<TextArena> arena_ = std::make_shared<TextArena>();
  CsvSplitter splitter_{layout_.dialect, *arena_};

  /// Where the next record begins, and a mark that is not past its first.
  std::size_t at_ = 0;
  const std::uint32_t* next_mark_;
  /// Room for the fields of a record that is taken from the index.
  std::vector<std::string_view> fields_;

  std::size_t rows_ = 0;
  std::vector<VectorWriter<std::string_view>> columns_;
  VectorWriter<Origin> origins_;
  CsvBlock block_;
};

}  // namespace

BadRecord bad_record(std::uint64_t offset, std::string_view text, std::string reason) {
  const std::size_t invalid = find_invalid_utf8(text);
  if (invalid == std::string_view::npos) return {offset, std::string(text), std::move(reason)};
  return {offset, from_utf8_lossy(text), invalid_utf8_error(text[invalid]).what()};
}

CsvBlock parse_csv_block(const CsvText& text, std::size_t limit, const CsvLayout& layout) {
  return BlockParser(text, limit, layout).parse();
}

}  // namespace galley
