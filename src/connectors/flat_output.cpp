#include "connectors/flat_output.h"

#include <algorithm>
#include <array>

#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/file_sink.h"
#include "connectors/flat_options.h"
#include "connectors/partition_output.h"
#include "connectors/text_sink.h"
#include "formats/csv_index.h"
#include "formats/csv_record.h"
#include "formats/field_names.h"
#include "formats/typed_lines.h"

namespace galley {
namespace {

using enum OptionSpec::Takes;

/// `Format` is `CsvLines` or `JsonLines`.
template <class Format>
class TypedLines final : public LineBuffer {
 public:
  explicit TypedLines(std::shared_ptr<const Format> format) : format_(std::move(format)) {}

  void add(const Batch& batch) override {
    const std::size_t start = text_.size();
    format_->append(text_, batch);
    make_well_formed(text_, start);
  }

  std::string_view text() const override { return text_; }
  std::size_t capacity() const override { return text_.capacity(); }
  void clear() override { std::string().swap(text_); }

 private:
  std::shared_ptr<const Format> format_;
  std::string text_;
};

std::vector<SqlType::Member> columns_of(const SinkHandle& handle) {
  if (handle.columns.empty())
    throw Error(Code::script, "there are no columns to write").hint("name them in a VALUE list");
  std::vector<SqlType::Member> columns;
  FieldNames names;
  for (const Field& field : handle.columns) {
    if (names.find(field.name)) throw Error(Code::script, "two of the columns are named {}", field.name);
    names.add(field.name);
    columns.push_back({well_formed(field.name), field.type.sql});
  }
  return columns;
}

template <class Format>
std::unique_ptr<const Sink> sink_of(const SinkHandle& handle, Format format, const std::string& extension,
                                    const std::string& header) {
  const auto shared = std::make_shared<const Format>(std::move(format));
  return text_sink(
      handle, {.extension = extension, .codec = codec_of(handle.options), .header = header, .make_lines = [shared] {
                 return std::make_unique<TypedLines<Format>>(shared);
               }});
}

std::unique_ptr<const Sink> open_csv(const SinkHandle& handle) {
  const CsvLines::Style style{.delimiter = delimiter_option(handle.options, '"').value_or(","),
                              .null_text = text_option(handle.options, "null_value", "nullValue").value_or(""),
                              .reads_back = true,
                              .escapes_formulas = handle.options.flag("escape_formulas")};
  if (style.null_text.find_first_of({'"', '\r', '\n', style.delimiter[0]}) != std::string::npos ||
      trimmed(style.null_text) != style.null_text) {
    throw Error(Code::script, "null_value cannot be {}, which would need quotes", shown(style.null_text));
  }
  const CsvLines lines(columns_of(handle), style);
  return sink_of(handle, lines, ".csv", flag_option(handle.options, "header").value_or(true) ? lines.header() : "");
}

}  // namespace

Codec codec_of(const Options& options) {
  using Word = std::pair<std::string_view, std::string_view>;
  static constexpr auto long_words =
      std::to_array<Word>({{"GZIP", "GZ"}, {"BZIP2", "BZ2"}, {"ZSTD", "ZST"}, {"UNCOMPRESSED", "NONE"}});
  const auto named = [&](std::string_view option) {
    return text_option(options, option).transform([&](std::string_view spelt) {
      const std::string word = upper_cased(spelt);
      const auto* const longer = std::ranges::find(long_words, word, &Word::first);
      if (const std::optional<Codec> codec = codec_named(longer == long_words.end() ? word : longer->second))
        return *codec;
      throw Error(Code::script, "the {} cannot be {}: it is one of none, gzip, zstd, bzip2, snappy and lz4", option,
                  shown(options.text(option)));
    });
  };
  const std::optional<Codec> codec = named("codec");
  const std::optional<Codec> compression = named("compression");
  if (codec && compression && codec != compression) {
    throw Error(Code::script, "the codec is {}, but compression is {}", shown(options.text("codec")),
                shown(options.text("compression")))
        .hint("they are two names of one option, which the extension of a file sets too");
  }
  return codec.value_or(compression.value_or(Codec::none));
}

std::vector<OptionSpec> with_output_options(std::vector<OptionSpec> options) {
  options.push_back(
      {.name = "codec", .doc = "How the files are compressed: none (the default), gzip, zstd, bzip2, snappy or lz4."});
  options.push_back(other_name("compression", "codec"));
  options.push_back(
      {.name = "overwrite",
       .takes = boolean,
       .doc = "Whether parts of this format that are already there are replaced. If not, they are an error.",
       .fallback = Value(true)});
  return with_upload_options(std::move(options));
}

void make_well_formed(std::string& text, std::size_t start) {
  const auto added = [&] { return std::string_view(text).substr(start); };
  if (is_valid_utf8(added())) return;
  // TDL's texts may hold halves of surrogate pairs, and SQL's any bytes that were cast.
  text.replace(start, std::string::npos, well_formed(added()));
  const std::size_t invalid = find_invalid_utf8(added());
  if (invalid == std::string_view::npos) return;
  const std::string_view line = first_line(std::string_view(text).substr(text.rfind('\n', start + invalid) + 1));
  throw Error(Code::data, "a text is not valid UTF-8 in the row {}", shown(from_utf8_lossy(line)))
      .hint("cast it to BINARY, which is written in Base64");
}

void add_flat_outputs(Registry& registry) {
  registry.add(writing_partitions({
      .name = "csv",
      .doc = "Writes a CSV file for each partition, in which NULL is nothing and the empty text is \"\".",
      .takes = {RecordType::columnar},
      .options = with_output_options({
          {.name = "header",
           .takes = boolean,
           .doc = "Whether each file begins with the names.",
           .fallback = Value(true)},
          {.name = "delimiter", .doc = "What separates the fields: a comma by default."},
          other_name("sep", "delimiter"),
          {.name = "null_value", .doc = "What is written for NULL."},
          other_name("nullValue", "null_value"),
          {.name = "escape_formulas",
           .takes = boolean,
           .doc =
               "Whether a text that a spreadsheet would take for a formula, such as =1+1, gets an apostrophe in front.",
           .fallback = Value(false)},
      }),
      .open = open_csv,
      .values = OutputAdapter::Values::of_sql,
  }));
  registry.add(writing_partitions({
      .name = "json",
      .doc = "Writes a file for each partition, with a JSON object on each line.",
      .takes = {RecordType::columnar},
      .options = with_output_options({}),
      .open = [](const SinkHandle& handle) { return sink_of(handle, JsonLines(columns_of(handle)), ".json", ""); },
      .values = OutputAdapter::Values::of_sql,
  }));
}

}  // namespace galley
