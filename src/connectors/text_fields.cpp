#include "connectors/text_fields.h"

#include <algorithm>

#include "base/number_text.h"
#include "data/recipes.h"
#include "formats/csv_record.h"

namespace galley {
namespace {

class DelimitedReader final : public FieldReader {
 public:
  DelimitedReader(CsvDialect dialect, const std::vector<std::string>& names) : dialect_(std::move(dialect)) {
    for (const std::string& name : names) {
      const std::int64_t position = parse_long(name).value_or(-1);
      require(position >= 0, "a delimited field is not named by its position");
      wanted_.push_back(position);
      leading_.resize(std::max(leading_.size(), wanted_.back() + 1));
    }
  }

  std::vector<Vector> read(const Vector& texts) override {
    const auto arena = std::make_shared<TextArena>();
    CsvSplitter splitter(dialect_, *arena);
    std::vector<VectorWriter<std::string_view>> columns;
    columns.reserve(wanted_.size());
    while (columns.size() < wanted_.size()) columns.emplace_back(texts.size());

    for (std::size_t row = 0; row < texts.size(); ++row) {
      const std::string_view text = texts.cells<std::string_view>()[row];
      const auto fields = text.contains('"') ? split_quoted(splitter, text, row) : split_unquoted(text);
      if (fields.size() < leading_.size()) {
        throw short_record_error(text, fields.size(), leading_.size(), leading_.size(), dialect_.delimiter).on_row(row);
      }
      for (std::size_t column = 0; column < columns.size(); ++column) columns[column][row] = fields[wanted_[column]];
    }

    std::vector<Vector> vectors;
    vectors.reserve(columns.size());
    for (VectorWriter<std::string_view>& column : columns) {
      column.keep_texts_of(texts);
      if (!arena->empty()) column.keep(arena);
      vectors.push_back(column.finish());
    }
    return vectors;
  }

 private:
  static std::span<const std::string_view> split_quoted(CsvSplitter& splitter, std::string_view text, std::size_t row) {
    const CsvSplitter::Outcome outcome = splitter.split_whole(text);
    if (outcome != CsvSplitter::Outcome::record) throw splitter.error(outcome).on_row(row);
    return splitter.fields();
  }

  /// Without quotes nothing can be wrong further on, so this stops at the last field that is wanted.
  std::span<const std::string_view> split_unquoted(std::string_view text) {
    const std::string_view delimiter = dialect_.delimiter;
    std::size_t count = 0;
    while (count < leading_.size()) {
      const std::size_t end = delimiter.size() == 1 ? text.find(delimiter[0]) : text.find(delimiter);
      leading_[count++] = text.substr(0, end);
      if (end == std::string_view::npos) break;
      text.remove_prefix(end + delimiter.size());
    }
    return {leading_.data(), count};
  }

  CsvDialect dialect_;
  std::vector<std::size_t> wanted_;
  /// Room for the fields up to the last that is wanted.
  std::vector<std::string_view> leading_;
};

}  // namespace

FieldParserPtr delimited_fields(std::string_view delimiter) {
  const CsvDialect dialect{.rules = CsvDialect::Rules::standard, .delimiter = delimiter_for_reading(delimiter)};
  const auto made = std::make_shared<const FieldParser>(FieldParser{
      .name = formatted("fields separated by {}", shown(dialect.delimiter)),
      .type = {.kind = Kind::string, .nullable = false},
      .make_reader =
          [dialect](const std::vector<std::string>& fields) {
            return std::make_unique<DelimitedReader>(dialect, fields);
          },
  });
  return with_recipe(made, delimited_fields, delimiter);
}

}  // namespace galley
