#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "base/joined.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/csv_file.h"
#include "connectors/flat_decisions.h"
#include "connectors/flat_options.h"
#include "connectors/flat_source.h"
#include "connectors/partition_input.h"
#include "formats/type_evidence.h"

namespace galley {
namespace {

using Id = SqlType::Id;

/// An ASCII character, or `none` for an empty text or a NUL.
std::optional<char> character_option(const Options& options, std::string_view name, char none) {
  return text_option(options, name).transform([&](const std::string& text) {
    if (text.empty() || text == std::string(1, '\0')) return none;
    if (text.size() == 1 && text[0] > ' ' && is_ascii(text)) return text[0];
    throw Error(Code::script, "the option {} is one visible ASCII character or none, not {}", name, shown(text));
  });
}

CsvFormat format_of(const Options& options) {
  CsvFormat format;
  CsvDialect& dialect = format.expected.dialect;
  dialect.quote = character_option(options, "quote", '\n').value_or('"');
  dialect.escape = character_option(options, "escape", dialect.quote).value_or(dialect.quote);
  format.expected.may_have_backslash_escapes = !options.has("escape") && dialect.quote == '"';
  dialect.delimiter = delimiter_option(options, dialect.quote).value_or("");
  if (dialect.delimiter.empty() && usual_delimiters.contains(dialect.quote)) {
    throw Error(Code::script, "the quote {} needs the option delimiter", shown({&dialect.quote, 1}));
  }
  format.expected.has_header = flag_option(options, "header").value_or(true);
  if (const std::optional<std::string> lines = text_option(options, "skip_lines")) {
    const std::int64_t count = parse_long(*lines).value_or(-1);
    if (count < 0) throw Error(Code::script, "the option skip_lines is a number of lines, not {}", shown(*lines));
    format.skipped_lines = count;
    format.expected.may_have_title = false;
  }
  format.expected.has_trailing_delimiters = flag_option(options, "trailing_delimiters");
  format.null_text = text_option(options, "null_value", "nullValue").value_or("");
  const bool trims = flag_option(options, "trim").value_or(true);
  format.trims_start = flag_option(options, "ignoreLeadingWhiteSpace").value_or(trims);
  format.trims_end = flag_option(options, "ignoreTrailingWhiteSpace").value_or(trims);
  format.skips_empty_records = flag_option(options, "skip_empty_rows");
  return format;
}

StartReading fields_reading(const CsvFormat& format, const std::vector<JsonType>& columns,
                            const std::vector<std::size_t>& fields) {
  std::vector<JsonType> wanted;
  wanted.reserve(fields.size());
  for (const std::size_t field : fields) wanted.push_back(columns[field]);
  return csv_reading(format, std::move(wanted));
}

/// The row that ends a report, if it is the last of the batch and the only one that begins with such a word.
std::optional<std::size_t> row_of_totals(const Batch& batch) {
  const auto is_label = [](std::string_view text) {
    text.remove_suffix(text.ends_with(':'));
    return std::ranges::any_of(std::array{"total", "totals", "grand total", "sum"},
                               [&](std::string_view word) { return equal_ignoring_case(text, word); });
  };
  if (batch.rows < 2 || batch.columns.empty()) return std::nullopt;
  const std::span texts(batch.columns[0].cells<std::string_view>(), batch.rows);
  return is_label(texts.back()) && std::ranges::count_if(texts, is_label) == 1 ? std::optional(batch.rows - 1)
                                                                               : std::nullopt;
}

class CsvSource final : public FlatSource {
 public:
  CsvSource(const SourceHandle& handle, InputFiles files, const FileModel* model, Console& console)
      : FlatSource(handle, std::move(files), console), format_(format_of(handle.options)) {
    format_.sets_aside = sets_aside_;
    if (const auto mark = text_option(handle.options, "decimal_mark")) spelling_.decimal_mark = mark->front();
    if (!format_.expected.has_header) {
      format_.names = schema_names().size() > 0 ? schema_names().list() : handle.columns.value_or(format_.names);
      format_.expected.columns = format_.names.size();
    }
    std::vector<SqlType::Member> columns = find_columns(handle.options.value("header").is_null(), model);
    apply_column_types(handle.options, columns);
    if (!flag_option(handle.options, "infer_schema", "inferSchema").value_or(true)) {
      for (SqlType::Member& column : columns) column.type = column.type ? column.type : Id::string;
    }
    // A model of a schema has seen no file, and so no spelling.
    if (model && (sets_aside_ || !handle.options.has("schema"))) {
      const auto& settled = static_cast<const CsvSource&>(model->source);
      std::tie(columns_, evidence_, setting_) = std::tie(settled.columns_, settled.evidence_, settled.setting_);
    } else {
      settle_types(columns);
    }
    std::vector<Field> fields;
    fields.reserve(columns_.size());
    for (const JsonType& column : columns_) fields.push_back({column.path, Type::of(column.text.sql)});
    declare(handle, std::move(fields));
    reading_ = portable<ReadFields>(fields_reading, format_, columns_);
  }

  std::vector<std::string> describe(const ScanRequest& request) const override {
    auto lines = decisions_on_files(texts_, [&](TextWindow& window) { return csv_decisions(window, format_); });
    lines.append_range(decisions_on_columns(columns_, request.fields, samples_all_));
    return lines;
  }

 private:
  Portable<ReadFields> reading() const override { return reading_; }

  void warn_of_fields(const std::vector<std::size_t>& fields) const override {
    for (const std::size_t field : fields) {
      if (const std::optional<std::string> doubt = doubt_about(field)) console_.warn(*doubt);
    }
  }

  /// Those that are asked for, or else those of all files.
  std::vector<SqlType::Member> find_columns(bool header_is_assumed, const FileModel* model) {
    FieldNames all;
    std::vector<std::vector<bool>> has_column;
    std::string first_header;
    for (const TextRanges& ranges : texts_) {
      TextWindow window(ranges.file, ranges.file->open(), 0);
      const auto [shape, names] = read_csv_start(window, format_);
      warn_about(shape, *ranges.file, header_is_assumed);
      const std::size_t known = all.size();
      std::vector<bool>& has = has_column.emplace_back();
      for (const std::string& name : names.list()) {
        const std::size_t place = all.find(name).or_else([&] { return std::optional(all.add(name)); }).value();
        has.resize(all.size());
        has[place] = true;
      }
      if (known == 0 && all.size() > 0) first_header = ranges.file->locate(shape.header_offset);
      if (known > 0 && !has.empty() && all.size() > known && !format_.expected.has_header) {
        throw Error(Code::data, "expected {} fields as in {}, found {}", known, first_header, all.size())
            .in(ranges.file->locate(0));
      }
      for (const std::string& name : all.list() | std::views::drop(known)) {
        if (model) model->note_column(name, ranges.file->input().path());
      }
      sampling_.needed_files.push_back(all.size() > known);
      delimiters_[ranges.file.get()] = shape.layout.dialect.delimiter[0];
      setting_.allows_decimal_commas |= shape.layout.dialect.delimiter != ",";
    }

    std::vector<SqlType::Member> columns = asked();
    if (columns.empty()) {
      for (const std::string& name : model ? model->source.metadata().declared : all.list()) columns.push_back({name});
    }
    // The files that were not chosen may have the others.
    const bool may_lack_some =
        model && std::ranges::any_of(columns, [&](const auto& own) { return all.find(own.name).has_value(); });
    for (const SqlType::Member& column : columns) {
      const std::optional<std::size_t> place = all.find(column.name);
      if (!place && all.size() > 0 && !may_lack_some) {
        const std::string list = joined(all.list());
        throw Error(Code::data, "there is no column {} in the header {}", shown(column.name), shown(list))
            .in(first_header)
            .hint("if the first line is no header, set the option header to false")
            .hint(suggestion(column.name, all.list()));
      }
      const auto lacking = std::ranges::find_if(has_column, [&](const std::vector<bool>& has) {
        return !has.empty() && (place.value_or(has.size()) >= has.size() || !has[*place]);
      });
      if (lacking == has_column.end()) continue;
      console_.warn(formatted("{} has no column {}, which is NULL in every file that lacks it",
                              files_[lacking - has_column.begin()]->path(), shown(column.name)));
    }
    return columns;
  }

  void warn_about(const CsvShape& shape, const TextFile& file, bool header_is_assumed) const {
    if (shape.has_title) {
      console_.warn(
          formatted("{}: this is taken as the header, and the lines above it as a title; the option "
                    "skip_lines says how many there are",
                    file.locate(shape.header_offset)));
    }
    const auto unnamed = std::ranges::count(shape.header, "");
    if (format_.expected.may_have_title && 2 * unnamed > std::ssize(shape.header)) {
      console_.warn(
          formatted("{}: this is taken as the header, though most of its names are empty; if it is a title, the "
                    "option skip_lines passes over it",
                    file.locate(shape.header_offset)));
    }
    if (header_is_assumed && !shape.value_in_header.empty()) {
      console_.warn(
          formatted("{}: this is taken as the header, though it holds {}; set the option header to true or false",
                    file.locate(shape.header_offset), shown(shape.value_in_header)));
    }
  }

  /// Declared types need the sample too, for the spelling of their numbers and dates.
  void settle_types(const std::vector<SqlType::Member>& columns) {
    for (const SqlType::Member& column : columns) columns_.push_back(JsonType::of(Id::string, {}, column.name));
    const auto add = [&](std::vector<TypeEvidence>& evidence, const Batch& batch) {
      if (const std::optional<std::size_t> row = row_of_totals(batch)) {
        console_.warn(
            formatted("{}: this looks like a row of totals, but is read as data; a condition on {} can leave it out",
                      batch.place_of(*row), columns[0].name));
      }
      const Origin* const origins = batch.origins[0].cells<Origin>();
      const char delimiter = batch.rows > 0 ? delimiters_.at(origins[0].input) : '\0';
      for (std::size_t place = 0; place < columns.size(); ++place) {
        if (columns[place].type == Id::string) continue;
        const std::string_view* const texts = batch.columns[place].cells<std::string_view>();
        for (std::size_t row = 0; row < batch.rows; ++row)
          evidence[place].add_field(texts[row], origins[row], delimiter);
      }
    };
    evidence_ = sample(csv_reading(format_, columns_), std::vector(columns.size(), TypeEvidence(spelling_)), add);
    for (const auto& [evidence, column] : std::views::zip(evidence_, columns))
      evidence.forget_strays(column.type, sets_aside_);
    setting_.allows_decimal_commas |= std::ranges::any_of(evidence_, &TypeEvidence::proves_decimal_commas);
    setting_.has_decimal_commas =
        setting_.allows_decimal_commas && std::ranges::any_of(evidence_, &TypeEvidence::shows_decimal_commas);
    setting_.has_points_between_semicolons =
        std::ranges::any_of(evidence_, &TypeEvidence::shows_points_between_semicolons);
    for (std::size_t place = 0; place < columns.size(); ++place) {
      const auto& [name, declared] = columns[place];
      if (declared) columns_[place] = JsonType::of(declared, spelling_, name);
      columns_[place].text = evidence_[place].settle(declared, setting_);
    }
  }

  std::optional<std::string> doubt_about(std::size_t field) const {
    const JsonType& column = columns_[field];
    if (column.text.sql.is_numeric() && !column.text.sql.is_integral() && column.text.spelling.decimal_mark != ',')
      return evidence_[field].doubt_about_points(column.path, setting_);
    if (!column.text.is_inferred || !column.text.sql.is(Id::string)) return std::nullopt;
    return evidence_[field].doubt(column.path, setting_);
  }

  CsvFormat format_;
  std::unordered_map<const Locator*, char> delimiters_;
  std::vector<JsonType> columns_;
  std::vector<TypeEvidence> evidence_;
  TypeEvidence::Setting setting_;
  Portable<ReadFields> reading_;
};

}  // namespace

void add_csv_input(Registry& registry) {
  using enum OptionSpec::Takes;
  InputAdapter adapter{
      .name = "csv",
      .doc = "Reads delimited text files as columns with SQL's types.",
      .type = RecordType::columnar,
      .options = FlatSource::with_common_options({
          {.name = "header",
           .takes = boolean,
           .doc = "Whether each file begins with the names, as it does by default."},
          {.name = "delimiter",
           .doc = "What separates the fields. By default it is found among comma, semicolon, tab and bar."},
          other_name("sep", "delimiter"),
          {.name = "quote", .doc = "The character around fields: \" by default, or '' for none."},
          {.name = "escape",
           .doc = "The character before a quote inside quotes. By default the quote is doubled, unless only a "
                  "backslash fits the first records."},
          {.name = "null_value", .doc = "A text that is NULL without quotes, as an empty field is."},
          other_name("nullValue", "null_value"),
          {.name = "infer_schema", .takes = boolean, .doc = "If false, a column without a declared type is a STRING."},
          other_name("inferSchema", "infer_schema", boolean),
          {.name = "decimal_mark",
           .takes = choice,
           .doc = "The decimal mark of all numbers, whose thousands may then be set apart.",
           .choices = {".", ","}},
          {.name = "skip_lines", .doc = "The number of lines above the table. By default a title is looked for."},
          {.name = "skip_empty_rows",
           .takes = boolean,
           .doc = "Whether a row of empty fields is passed over. By default it is, with a warning, but not in a file "
                  "of one column or a part that a job has written."},
          {.name = "trailing_delimiters",
           .takes = boolean,
           .doc = "Whether empty fields after the last column are dropped. By default they are if most lines have the "
                  "same number."},
          {.name = "trim",
           .takes = boolean,
           .doc = "Whether blanks around an unquoted text are dropped, as they are by default."},
          {.name = "ignoreLeadingWhiteSpace", .takes = boolean, .doc = "As trim, for the start of a text."},
          {.name = "ignoreTrailingWhiteSpace", .takes = boolean, .doc = "As trim, for the end of a text."},
      }),
  };
  registry.add(reading_partitions(std::move(adapter), {open_after<CsvSource>, true}));
}

}  // namespace galley
