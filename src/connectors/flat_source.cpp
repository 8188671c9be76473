#include "connectors/flat_source.h"

#include <algorithm>

#include "connectors/flat_options.h"
#include "connectors/sorted_by.h"
#include "connectors/text_header.h"
#include "connectors/text_input.h"
#include "spi/rejects.h"

namespace galley {

void Wire<FieldNames>::put(Encoder& out, const FieldNames& names) { out.put(names.list()); }

void Wire<FieldNames>::fill(Decoder& in, FieldNames& names) { names = FieldNames(in.get<std::vector<std::string>>()); }

std::vector<OptionSpec> FlatSource::with_common_options(std::vector<OptionSpec> options) {
  using enum OptionSpec::Takes;
  options.append_range(std::vector<OptionSpec>{
      {.name = "schema", .doc = "The columns and their types, as in 'id INT, name STRING'."},
      {.name = "column_types", .doc = "The types of some columns, as in 'zip STRING'. The others are still found."},
      {.name = "sample",
       .takes = choice,
       .doc = "Whether types are settled from places spread over a large input, or from all of it. Without a schema, "
              "the default is all for json, and with rejects.",
       .choices = {"spread", "all"}},
      {.name = "date_order",
       .takes = choice,
       .doc = "Whether 01/02/2024 has its day or its month first, where the column leaves doubt.",
       .choices = {"DMY", "MDY"}},
      {.name = "encoding", .doc = "The encoding of the files: UTF-8, or any name that iconv knows."},
      other_name("charset", "encoding"),
      sorted_by_option(),
      {.name = "multiLine",
       .takes = boolean,
       .doc = "Spark's option. It changes nothing, as a record can always span lines."},
      {.name = "mode",
       .takes = choice,
       .doc = "Spark's option. A bad record is an error, unless rejects or max_rejects is given.",
       .choices = {"FAILFAST"}},
  });
  return with_rejects_options(std::move(options));
}

FlatSource::FlatSource(const SourceHandle& handle, InputFiles files, Console& console)
    : FileSource(std::move(files)), console_(console), sets_aside_(sets_records_aside(handle.options)) {
  const Options& options = handle.options;
  std::optional<std::string> encoding = text_option(options, "encoding", "charset");
  if (encoding && is_utf8_encoding(*encoding)) encoding.reset();
  for (const auto& file : files_) texts_.push_back({.file = std::make_shared<TextFile>(file, encoding)});
  // No row should be rejected because a sample has missed its like.
  samples_all_ = options.has("sample") ? options.text("sample") == "all" : sets_aside_ && !options.has("schema");
  if (const std::optional<std::string> order = text_option(options, "date_order")) {
    spelling_.date_order = order == "DMY" ? DateOrder::day_first : DateOrder::month_first;
  }
  read_asked(handle);
}

void FlatSource::read_asked(const SourceHandle& handle) {
  asked_ = columns_option(handle.options, "schema");
  for (const SqlType::Member& column : asked_) schema_names_.add(column.name);
  if (!handle.columns) return;
  std::vector<SqlType::Member> listed;
  FieldNames names;
  for (const std::string& name : attribute_names(*handle.columns)) {
    if (names.find(name)) throw Error(Code::script, "the VALUE list has {} in two letter cases", name);
    names.add(name);
    const std::optional<std::size_t> place = schema_names_.find(name);
    if (!place && !asked_.empty()) {
      throw Error(Code::script, "the VALUE list has {}, but the schema does not", name)
          .hint(suggestion(name, schema_names_.list()));
    }
    listed.push_back({name, place ? asked_[*place].type : SqlType()});
  }
  asked_ = std::move(listed);
}

void FlatSource::apply_column_types(const Options& options, std::vector<SqlType::Member>& columns) {
  FieldNames names;
  for (const SqlType::Member& column : columns) names.add(column.name);
  for (const auto& [name, type] : columns_option(options, "column_types")) {
    const std::optional<std::size_t> place = names.find(name);
    if (!place) {
      throw Error(Code::script, "column_types has {}, which is no column of the input", name)
          .hint(suggestion(name, names.list()));
    }
    columns[*place].type = type;
  }
}

void FlatSource::sample_pieces(const StartReading& start, const std::function<SamplePiece()>& begin) {
  if (samples_all_) {
    rows_ = sample_all_text(texts_, start, console_, begin);
    return;
  }
  const SamplePiece piece = begin();
  rows_ = sample_text(texts_, start, sampling_, piece.take);
  piece.finish();
}

Sieve FlatSource::sieve() const {
  Sieve sieve{reading()};
  for (std::size_t field = 0; field < metadata_.fields.size(); ++field) {
    if (!metadata_.fields[field].type.sql.is(SqlType::Id::string)) sieve.fallible.push_back(field);
  }
  return sieve;
}

std::shared_ptr<const Source> FlatSource::verdicts() const {
  return sets_aside_ ? verdicts_of(sieve(), files_, texts_, text_split_bytes, console_) : nullptr;
}

void FlatSource::declare(const SourceHandle& handle, std::vector<Field> fields) {
  if (fields.empty()) {
    throw Error(Code::data, "{} has no columns: it is empty", files_.size() == 1 ? files_[0]->path() : handle.path)
        .hint("with the option schema, an empty input is a table without rows");
  }
  metadata_.fields = std::move(fields);
  for (const Field& field : metadata_.fields) metadata_.declared.push_back(field.name);
  metadata_.order = declared_order(handle.options, metadata_.fields);
  statistics_.resize(metadata_.fields.size());
}

std::unique_ptr<Scan> FlatSource::scan(const ScanRequest& request) const {
  warn_of_fields(request.fields);
  return scan_text(texts_, reading_of_rows()(request.fields), text_split_bytes, console_);
}

std::optional<DividedFiles> FlatSource::divide_files(const ScanRequest& request, const PartSizes& sizes) const {
  warn_of_fields(request.fields);
  return divide_text(texts_, reading_of_rows(), text_split_bytes, sizes, console_);
}

FieldStatistics FlatSource::statistics(std::size_t field) const {
  // Each sample reads whole records, so a plan that asks for many fields gets them all at once.
  constexpr std::size_t most_single_samples = 8;
  const std::scoped_lock lock(mutex_);
  if (statistics_[field]) return *statistics_[field];
  std::vector fields{field};
  if (++samples_for_statistics_ > most_single_samples) fields.assign_range(std::views::iota(0UZ, statistics_.size()));
  sample_statistics(fields);
  return *statistics_[field];
}

void FlatSource::sample_statistics(const std::vector<std::size_t>& fields) const {
  constexpr std::size_t most_cells = 4 << 20;
  std::vector<Batch> pieces;
  std::size_t rows = 0;
  try {
    sample_text(texts_, reading_of_rows()(fields), sampling_, [&](const Batch& batch) {
      if (batch.rows == 0 || rows * fields.size() > most_cells) return;
      pieces.push_back(batch);
      rows += batch.rows;
    });
  } catch (const Error&) {
    // The scan reports the fault, if it gets there.
    pieces.clear();
  }
  const Batch all = pieces.empty() ? Batch() : concatenate(pieces);
  for (std::size_t place = 0; place < fields.size(); ++place) {
    std::optional<FieldStatistics>& known = statistics_[fields[place]];
    if (known) continue;
    known = all.rows == 0 ? FieldStatistics()
                          : statistics_of_sample(all.columns[place], metadata_.fields[fields[place]].type.sql, rows_);
  }
}

}  // namespace galley
