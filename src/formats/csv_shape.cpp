#include "formats/csv_shape.h"

#include <algorithm>
#include <tuple>

#include "base/unicode.h"
#include "formats/spellings.h"

namespace galley {
namespace {

using Outcome = CsvSplitter::Outcome;

constexpr std::size_t records_to_see = 100;
constexpr std::size_t blank_rows_to_see = 1000;
constexpr std::size_t longest_title = 20;
/// Of a file whose records are so long, the first must do.
constexpr std::size_t enough_bytes = 1 << 20;

/// A record that has more than blanks and delimiters.
struct Row {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t width = 0;
  std::size_t filled = 0;
  /// The width without the empty fields at the end.
  std::size_t reach = 0;
  bool follows_blank = false;
  /// Whether a quote stands inside a field, as it seems to under a wrong delimiter.
  bool has_stray_quote = false;
  /// Its first number or date.
  std::string_view value;
};

/// A name that was copied from a web page may have no-break spaces around it.
std::string_view trimmed_name(std::string_view name) {
  constexpr std::string_view no_break_space = "\u00A0";
  for (name = trimmed(name); name.starts_with(no_break_space);) name = trimmed(name.substr(no_break_space.size()));
  while (name.ends_with(no_break_space)) name = trimmed(name.substr(0, name.size() - no_break_space.size()));
  return name;
}

/// The width that most rows have, so that a bad one decides nothing. In a tie the `preferred` one wins.
std::size_t usual_width(std::span<const Row> rows, std::size_t preferred) {
  const auto share = [&](std::size_t width) { return std::ranges::count(rows, width, &Row::width); };
  for (const Row& row : rows) {
    if (row.width != preferred && share(row.width) > share(preferred)) preferred = row.width;
  }
  return preferred;
}

/// The start of the file as one delimiter has it.
class Reading {
 public:
  Reading(const CsvText& text, const CsvExpectation& expected, std::string delimiter, char escape)
      : text_(&text), expected_(&expected), dialect_(expected.dialect) {
    dialect_.escape = escape;
    dialect_.delimiter = std::move(delimiter);
    read_rows();
    if (expected.has_header && expected.may_have_title) first_ = find_header();
    if (!expected.has_header && !rows_.empty()) {
      first_ = std::ranges::find(rows_, usual_width(rows_, rows_[0].width), &Row::width) - rows_.begin();
    }
  }

  bool needs_more_text() const {
    return stop_ == Outcome::incomplete && rows_.size() < (text_->bytes.size() < enough_bytes ? 3 : 1);
  }
  bool has_faults() const { return faults_ > 0; }
  bool has_columns() const { return !rows_.empty() && rows_[first_].width > 1; }
  const std::string& delimiter() const { return dialect_.delimiter; }

  /// Greater is likelier. A tab is seldom part of a value.
  auto rank() const {
    return std::tuple(!rows_[first_].has_stray_quote, agreement(first_), -static_cast<int>(first_),
                      delimiter() == "\t");
  }

  CsvShape shape() const {
    CsvShape shape{.layout = {.dialect = dialect_, .is_strict = true}, .first_record = text_->offset};
    CsvLayout& layout = shape.layout;
    if (rows_.empty()) {
      if (fault_ && (expected_->has_header || expected_->columns == 0))
        throw Error(fault_->error)
            .in(place_of(fault_->offset))
            .note("if this line is a title, the option skip_lines passes over it");
      // Only empty rows are left, which are NULLs if a list says how many.
      layout.columns = layout.needed = expected_->has_header ? 0 : expected_->columns;
      return shape;
    }
    const Row& first = rows_[first_];
    layout.columns = layout.needed = expected_->columns > 0 ? expected_->columns : first.width;
    if (expected_->has_trailing_delimiters.value_or(true)) drop_trailing_delimiters(shape);
    if (expected_->has_header) read_header(shape);
    return shape;
  }

 private:
  std::string place_of(std::size_t offset) const { return text_->input->locate(text_->offset + offset); }

  /// Delimiters at the end of the lines make no column.
  void drop_trailing_delimiters(CsvShape& shape) const {
    CsvLayout& layout = shape.layout;
    const auto data = std::span(rows_).subspan(first_ + expected_->has_header);
    const std::size_t spelt = layout.columns;
    std::size_t named = expected_->has_header ? rows_[first_].reach : spelt;
    if (expected_->has_trailing_delimiters) {
      if (!expected_->has_header && expected_->columns == 0) named = std::ranges::max(data, {}, &Row::reach).reach;
      layout.columns = layout.needed = named;
      shape.has_trailing_delimiters = layout.allows_trailing_delimiters = true;
      return;
    }
    const std::size_t width = usual_width(data, spelt);
    const auto overfull =
        std::ranges::count_if(data, [&](const Row& row) { return row.width == width && row.reach > named; });
    // Under an empty name, one value makes a column. Beyond the header, it makes its row a bad one.
    const auto allowed = width > spelt ? (std::ranges::count(data, width, &Row::width) - 1) / 2 : 0;
    if (width < named || overfull > allowed) return;
    layout.columns = width;
    layout.needed = named;
    shape.has_trailing_delimiters = std::max(width, spelt) > named;
  }

  void read_rows() {
    TextArena arena;
    CsvSplitter splitter(dialect_, arena);
    bool follows_blank = false;
    std::size_t blank_rows = 0;
    for (std::size_t at = 0; rows_.size() + faults_ < records_to_see && blank_rows < blank_rows_to_see;
         at += splitter.size()) {
      if (at == text_->bytes.size() && text_->is_final) return;
      stop_ = splitter.split_first(text_->bytes.substr(at), text_->is_final);
      if (stop_ == Outcome::incomplete && text_->bytes.size() > 2 * max_record_bytes) stop_ = Outcome::too_long;
      if (stop_ == Outcome::incomplete) return;
      if (stop_ != Outcome::record) {
        if (faults_++ == 0) fault_ = {splitter.error(stop_), at};
        if (stop_ >= Outcome::too_long || (rows_.empty() && expected_->has_header)) return;
        continue;
      }
      Row row{.begin = at, .end = at + splitter.size(), .follows_blank = follows_blank};
      for (const std::string_view field : splitter.fields()) add_field(row, trimmed(field));
      follows_blank = row.filled == 0;
      blank_rows += follows_blank && !rows_.empty();
      if (row.filled > 0) rows_.push_back(row);
    }
  }

  void add_field(Row& row, std::string_view field) const {
    ++row.width;
    if (field.empty()) return;
    ++row.filled;
    row.reach = row.width;
    if (field.size() > 1 && field.starts_with(dialect_.quote)) {
      field = field.substr(1, field.size() - 2);
    } else {
      row.has_stray_quote |= field.contains(dialect_.quote);
    }
    if (row.value.empty() && rows_.size() <= longest_title + 1 &&
        (spelling_of_number(field) || read_moment(field, DateOrder::day_first))) {
      row.value = field;
    }
  }

  /// The share of the rows after one that have its width.
  double agreement(std::size_t first) const {
    const Row& head = rows_[first];
    const auto others = std::span(rows_).subspan(first + 1);
    const auto alike = std::ranges::count_if(others, [&](const Row& row) {
      return row.width == head.width || (row.width >= head.reach && row.reach <= head.reach);
    });
    const std::size_t count = others.size() + faults_;
    return count == 0 ? 1 : static_cast<double>(alike) / static_cast<double>(count);
  }

  /// Whether the header under a title could also be a value of one column, as `a|b` or `Smith, John` could.
  bool may_be_one_value(std::string_view header) const {
    if (rows_[0].width > 1 || rows_[first_].follows_blank || !rows_[first_ + 1].value.empty()) return false;
    return delimiter() == "|" || header.contains(delimiter() + " ") || agreement(first_) < 1;
  }

  /// Whether it stands above rows that all have numbers or dates.
  bool heads_values(std::size_t header) const {
    const auto below = std::span(rows_).first(std::min(rows_.size(), longest_title + 2)).subspan(header + 1);
    return std::ranges::none_of(below, [](const Row& row) { return row.value.empty(); });
  }

  /// A row of nothing but names is the header if those above it have one field. They may have a few, as the names of
  /// groups of columns are, if a blank row or the values below leave no doubt.
  std::size_t find_header() const {
    std::size_t most_above = 0;
    std::size_t widest_above = 0;
    bool has_gaps = false;
    for (std::size_t at = 1; at < rows_.size() && at <= longest_title; ++at) {
      const Row& above = rows_[at - 1];
      const Row& row = rows_[at];
      if ((fault_ && fault_->offset < row.begin) || (at + 1 == rows_.size() && !row.follows_blank)) break;
      most_above = std::max(most_above, above.filled);
      widest_above = std::max(widest_above, above.width);
      has_gaps |= above.filled < above.reach;
      // An index has no name, as in `,a`.
      if (has_gaps && row.filled < 3) break;
      const bool is_fuller = row.filled >= 2 * most_above || (row.filled > widest_above && heads_values(at));
      const bool is_plain_title = most_above == 1 && !has_gaps;
      // Years and days can be names too.
      const bool has_names = row.value.empty() || (is_plain_title && row.follows_blank && row.filled > 2);
      if (!is_fuller || row.filled < row.reach || !has_names || agreement(at) <= 0.5) continue;
      if (is_plain_title || row.follows_blank || heads_values(at)) return at;
    }
    return 0;
  }

  void read_header(CsvShape& shape) const {
    const Row& row = rows_[first_];
    const std::string_view record = text_->bytes.substr(row.begin, row.end - row.begin);
    if (const std::size_t invalid = find_invalid_utf8(text_->bytes.substr(0, row.end));
        invalid != std::string_view::npos) {
      throw invalid_utf8_error(text_->bytes[invalid]).in(place_of(invalid));
    }
    if (first_ > 0 && may_be_one_value(record)) {
      throw Error(Code::data, "the header could be the first line, or {} below a title", shown(first_line(record)))
          .in(place_of(row.begin))
          .hint("set the option skip_lines to the number of lines above the header, which may be 0");
    }
    TextArena arena;
    CsvSplitter splitter(dialect_, arena);
    splitter.split_first(record, true);
    for (const std::string_view spelt : splitter.fields().first(shape.layout.needed)) {
      const std::string_view field = trimmed(spelt);
      shape.header.emplace_back(
          trimmed_name(field.starts_with(dialect_.quote) ? unquoted(field, dialect_, arena) : field));
    }
    shape.header_offset = text_->offset + row.begin;
    shape.first_record = text_->offset + row.end;
    shape.has_title = first_ > 0;
    shape.value_in_header = row.value;
  }

  const CsvText* text_;
  const CsvExpectation* expected_;
  CsvDialect dialect_;
  std::vector<Row> rows_;
  /// The header, or without one the first record of the usual width.
  std::size_t first_ = 0;
  Outcome stop_ = Outcome::record;
  /// The first of the lines that are no record.
  std::optional<CsvFault> fault_;
  std::size_t faults_ = 0;
};

struct Choice {
  Reading best;
  /// Another delimiter that does as well.
  std::string rival;
};

Choice choose_delimiter(const CsvText& start, const CsvExpectation& expected, char escape) {
  const std::string& given = expected.dialect.delimiter;
  Choice choice{Reading(start, expected, given.empty() ? "," : given, escape)};
  if (!given.empty() || expected.columns == 1) return choice;
  for (const char delimiter : usual_delimiters.substr(1)) {
    Reading reading(start, expected, std::string(1, delimiter), escape);
    if (!reading.has_columns()) continue;
    if (!choice.best.has_columns() || reading.rank() > choice.best.rank()) {
      choice = {std::move(reading)};
    } else if (reading.rank() == choice.best.rank()) {
      choice.rival = reading.delimiter();
    }
  }
  return choice;
}

}  // namespace

std::optional<CsvShape> find_csv_shape(const CsvText& start, const CsvExpectation& expected) {
  Choice choice = choose_delimiter(start, expected, expected.dialect.escape);
  if (choice.best.needs_more_text()) return std::nullopt;
  if (expected.may_have_backslash_escapes && choice.best.has_faults() && start.bytes.contains("\\\"")) {
    Choice escaped = choose_delimiter(start, expected, '\\');
    if (escaped.best.needs_more_text()) return std::nullopt;
    if (!escaped.best.has_faults()) choice = std::move(escaped);
  }
  if (!choice.rival.empty()) {
    throw Error(Code::data, "the fields could be separated by {} or by {}", shown(choice.best.delimiter()),
                shown(choice.rival))
        .in(start.input->locate(start.offset))
        .hint("say which in the option delimiter");
  }
  return choice.best.shape();
}

}  // namespace galley
