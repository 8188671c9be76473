#include "connectors/text_input.h"

#include <algorithm>

#include "connectors/adapters.h"
#include "connectors/file_input.h"
#include "connectors/sifting.h"
#include "connectors/text_header.h"
#include "data/recipes.h"
#include "spi/rejects.h"

namespace galley {
namespace {

/// Hadoop's rule for ranges, which BY SOURCE lets a script see: their greatest size, and how much longer than the
/// others a file's last one may be.
constexpr std::uint64_t max_range_bytes = std::uint64_t{32} << 20;
constexpr double last_range_slop = 1.1;

std::int32_t count_ranges(std::uint64_t file_bytes, std::uint64_t range_bytes) {
  std::int32_t count = 1;
  for (; static_cast<double>(file_bytes) / static_cast<double>(range_bytes) > last_range_slop; ++count) {
    file_bytes -= range_bytes;
  }
  return count;
}

class TextParser final : public RecordParser {
 public:
  explicit TextParser(CsvLayout layout) : layout_(std::move(layout)) {}

  CsvBlock parse(const CsvText& text, std::size_t limit) const override {
    return parse_csv_block(text, limit, layout_);
  }
  bool spans_lines() const override { return layout_.dialect.rules == CsvDialect::Rules::standard; }
  std::optional<std::uint64_t> find_record(const TextBoundary& boundary) const override {
    return find_csv_record(boundary, layout_);
  }

  std::string describe_odd_records(std::uint64_t count) const override {
    return formatted("{} more fields than the header, which were dropped; is a delimiter not quoted?",
                     count == 1 ? "1 record has" : formatted("{} records, first this one, have", count));
  }

 private:
  CsvLayout layout_;
};

StartReading text_reading(const TextFormat& format, Console& console, const std::vector<std::size_t>& fields) {
  return [format, fields, &console](TextWindow& window) {
    return std::make_shared<TextParser>(read_layout(window, format, fields, console));
  };
}

class TextSource final : public FileSource {
 public:
  TextSource(const SourceHandle& handle, InputFiles files, TextFormat format, std::size_t split_bytes, Console& console)
      : FileSource(std::move(files)), format_(std::move(format)), split_bytes_(split_bytes), console_(console) {
    format_.sets_aside = sets_records_aside(handle.options);
    for (const auto& file : files_) ranges_.push_back({.file = std::make_shared<TextFile>(file, format_.encoding)});
    if (format_.columns.empty()) take_columns_from_header();
    for (std::string& name : attribute_names(format_.columns, format_.skips_underscore)) {
      metadata_.fields.push_back({std::move(name), {.kind = Kind::string, .nullable = false}});
    }
    metadata_.declared = format_.columns;
    if (handle.by_source && !format_.has_header) cut_into_partitions(handle.partitions);
  }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    return scan_text(ranges_, reading()(request.fields), split_bytes_, console_);
  }

  std::shared_ptr<const Source> verdicts() const override {
    return format_.sets_aside ? verdicts_of(sieve(), files_, ranges_, split_bytes_, console_) : nullptr;
  }

 private:
  std::optional<DividedFiles> divide_files(const ScanRequest& /*request*/, const PartSizes& sizes) const override {
    return divide_text(ranges_, reading(), split_bytes_, sizes, console_);
  }

  Sieve sieve() const { return {portable<ReadFields>(text_reading, format_, console_)}; }
  Portable<ReadFields> reading() const { return format_.sets_aside ? kept_by(sieve()) : sieve().reading; }

  void take_columns_from_header() {
    format_.takes_all_columns = true;
    for (const TextRanges& ranges : ranges_) {
      format_.columns = read_header_names(ranges.file, format_.dialect);
      if (format_.skips_underscore) std::erase(format_.columns, "_");
      if (!format_.columns.empty()) return;
    }
  }

  void cut_into_partitions(std::int32_t wanted) {
    const std::uint64_t range_bytes = std::clamp<std::uint64_t>(metadata_.bytes / wanted, 1, max_range_bytes);
    std::int32_t partitions = 0;
    for (TextRanges& ranges : ranges_) {
      const std::uint64_t size = ranges.file->input().size();
      if (size == 0) {
        // It has no partition, but if it is filled later, its records must go somewhere.
        ranges.first_partition = std::max(partitions - 1, 0);
        continue;
      }
      ranges.first_partition = partitions;
      ranges.count = ranges.file->is_plain() ? count_ranges(size, range_bytes) : 1;
      ranges.bytes = range_bytes;
      partitions += ranges.count;
    }
    metadata_.own_partitions = std::max(partitions, 1);
  }

  TextFormat format_;
  std::vector<TextRanges> ranges_;
  std::size_t split_bytes_;
  Console& console_;
};

OptionSpec encoding_option() {
  return {
      .name = "encoding", .doc = "The encoding of the files: any name that iconv knows.", .fallback = Value("UTF-8")};
}

std::optional<std::string> encoding_of(const Options& options) {
  std::string name = options.text("encoding");
  if (is_utf8_encoding(name)) return std::nullopt;
  return name;
}

TextFormat lines_format(const SourceHandle& handle) {
  TextFormat format;
  format.encoding = encoding_of(handle.options);
  format.columns = {"_value"};
  return format;
}

TextFormat columnar_format(const SourceHandle& handle) {
  const Options& options = handle.options;
  TextFormat format{
      .dialect = {.rules = options.flag("backslash_escapes") ? CsvDialect::Rules::backslash_escapes
                                                             : CsvDialect::Rules::standard,
                  .delimiter = delimiter_for_reading(options.text("delimiter"))},
      .encoding = encoding_of(options),
      .has_header = options.flag("schema_from_file"),
      .columns = handle.columns.value_or(std::vector<std::string>()),
  };
  if (format.columns.empty() && !format.has_header) {
    throw Error(Code::script, "textColumnar needs a VALUE list of columns, or a header and @schema_from_file=TRUE");
  }
  return format;
}

}  // namespace

InputAdapter text_lines_input(std::size_t split_bytes) {
  InputAdapter adapter{
      .name = "hadoopText",
      .doc = "Reads each line of text files as a PlainText record.",
      .type = RecordType::plain_text,
      .options = with_rejects_options({encoding_option()}),
  };
  return reading_files(
      std::move(adapter), [split_bytes](const SourceHandle& handle, InputFiles files, Console& console) {
        return std::make_shared<TextSource>(handle, std::move(files), lines_format(handle), split_bytes, console);
      });
}

InputAdapter text_columnar_input(std::size_t split_bytes) {
  InputAdapter adapter{
      .name = "textColumnar",
      .doc = "Reads delimited text files, such as CSV, as Columnar records of Strings.",
      .type = RecordType::columnar,
      .options = with_rejects_options(
          {{.name = "delimiter",
            .doc = "Separates the fields. Only its first character counts.",
            .fallback = Value("\t")},
           {.name = "schema_from_file",
            .takes = OptionSpec::Takes::boolean,
            .doc = "Whether each file begins with a header, from which the VALUE list picks by name.",
            .fallback = Value(false)},
           {.name = "backslash_escapes",
            .takes = OptionSpec::Takes::boolean,
            .doc = "Whether a backslash always escapes a quote, a backslash or the delimiter, as in OpenCSV.",
            .fallback = Value(false)},
           encoding_option()}),
  };
  return reading_files(
      std::move(adapter), [split_bytes](const SourceHandle& handle, InputFiles files, Console& console) {
        return std::make_shared<TextSource>(handle, std::move(files), columnar_format(handle), split_bytes, console);
      });
}

std::shared_ptr<const Source> open_plain_text_columns(const SourceHandle& handle, InputFiles files, Console& console) {
  TextFormat format = columnar_format(handle);
  format.skips_underscore = false;
  return std::make_shared<TextSource>(handle, std::move(files), std::move(format), text_split_bytes, console);
}

void add_text_inputs(Registry& registry) {
  registry.add(text_lines_input());
  registry.add(text_columnar_input());
}

}  // namespace galley
