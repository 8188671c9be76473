#include "connectors/s3direct.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/file_input.h"
#include "connectors/file_system.h"
#include "connectors/parquet_input.h"
#include "connectors/remote_path.h"
#include "connectors/text_input.h"
#include "spi/rejects.h"

// Data Cooker's adapters for S3. They are those for files under other names, with other defaults.
namespace galley {
namespace {

constexpr std::string_view text_adapter = "s3directText";

/// The scans of several sources, one after the other.
class ChainedScan final : public Scan {
 public:
  void add(std::unique_ptr<Scan> scan) {
    for (std::size_t split = 0; split < scan->splits().size(); ++split) owners_.emplace_back(scan.get(), split);
    splits_.append_range(scan->splits());
    scans_.push_back(std::move(scan));
  }

  const std::vector<Split>& splits() const override { return splits_; }
  std::unique_ptr<BatchReader> open(std::size_t split) override {
    return owners_[split].first->open(owners_[split].second);
  }
  void finish() override { std::ranges::for_each(scans_, &Scan::finish); }

 private:
  std::vector<std::unique_ptr<Scan>> scans_;
  std::vector<Split> splits_;
  std::vector<std::pair<Scan*, std::size_t>> owners_;
};

bool is_parquet(const std::shared_ptr<const InputFile>& file) {
  constexpr std::string_view suffix = ".parquet";
  const std::string_view path = file->path();
  return equal_ignoring_case(path.substr(path.size() - std::min(path.size(), suffix.size())), suffix);
}

/// Each run of Parquet files, and each of text files, is a source of its own. All have the same columns.
class MixedSource final : public FileSource {
 public:
  MixedSource(SourceHandle handle, InputFiles files, Console& console)
      : FileSource(std::move(files)), sets_aside_(sets_records_aside(handle.options)) {
    if (!handle.columns && !handle.options.flag("schema_from_file") && !std::ranges::all_of(files_, is_parquet)) {
      throw Error(Code::script,
                  "s3directColumnar needs a VALUE list of columns, or a header and @schema_from_file=TRUE");
    }
    const auto are_alike = [](const auto& a, const auto& b) { return is_parquet(a) == is_parquet(b); };
    for (const auto& run : files_ | std::views::chunk_by(are_alike)) {
      const auto open = is_parquet(run.front()) ? open_parquet_columns : open_plain_text_columns;
      std::shared_ptr<const Source> source = open(handle, InputFiles(std::from_range, run), console);
      const SourceMetadata& own = source->metadata();
      // Without a list or a header, the files are empty.
      if (own.declared.empty()) continue;
      if (runs_.empty() || is_parquet(run.front())) metadata_.fields = own.fields;
      handle.columns = metadata_.declared = own.declared;
      runs_.push_back(std::move(source));
    }
  }

  /// The verdicts on the text files among these runs.
  MixedSource(InputFiles files, std::span<const std::shared_ptr<const Source>> runs) : FileSource(std::move(files)) {
    metadata_.fields = verdict_fields();
    for (const auto& run : runs) {
      if (std::shared_ptr<const Source> own = run->verdicts()) runs_.push_back(std::move(own));
    }
  }

  std::shared_ptr<const Source> verdicts() const override {
    return sets_aside_ ? std::make_shared<MixedSource>(files_, runs_) : nullptr;
  }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    auto scan = std::make_unique<ChainedScan>();
    for (const auto& run : runs_) scan->add(run->scan(request));
    return scan;
  }

 private:
  std::optional<DividedFiles> divide_files(const ScanRequest& request, const PartSizes& sizes) const override {
    DividedFiles all;
    for (const auto& run : runs_) {
      std::optional<DividedFiles> own = dynamic_cast<const FileSource&>(*run).divide_with_files(request, sizes);
      if (!own) return std::nullopt;
      for (ScanPart& part : own->scan.parts) part.first_split += all.scan.splits;
      all.scan.parts.append_range(own->scan.parts);
      all.scan.splits += own->scan.splits;
      all.files.append_range(own->files);
    }
    return all;
  }

  bool sets_aside_ = false;
  std::vector<std::shared_ptr<const Source>> runs_;
};

void check_path(std::string_view adapter, const std::string& path) {
  if (is_remote_path(path) && !RemotePath(path).is_on_hdfs()) return;
  throw Error(Code::script, "the path of {} is s3d://BUCKET/PREFIX, not {}", adapter, shown(path));
}

void set_default(std::vector<OptionSpec>& options, std::string_view name, Value value) {
  std::ranges::find(options, name, &OptionSpec::name)->fallback = std::move(value);
}

InputAdapter direct_input(InputAdapter adapter, std::string_view name, std::string doc) {
  adapter.name = name;
  adapter.doc = std::move(doc);
  adapter.open = [name, open = std::move(adapter.open)](SourceHandle handle, Console& console) {
    check_path(name, handle.path);
    // Their records are always dealt.
    handle.by_source = false;
    return open(handle, console);
  };
  return adapter;
}

OutputAdapter direct_output(OutputAdapter adapter, std::string_view name, std::string doc, const char* content_type) {
  adapter.name = name;
  adapter.doc = std::move(doc);
  set_default(adapter.options, "content_type", Value(std::string_view(content_type)));
  set_default(adapter.options, "overwrite", Value(true));
  adapter.open = [name, open = std::move(adapter.open)](const SinkHandle& handle) {
    check_path(name, handle.path);
    return open(handle);
  };
  return adapter;
}

}  // namespace

bool hashes_lines_unpadded(const InputAdapter& adapter) { return adapter.name == text_adapter; }

void add_s3direct_adapters(Registry& registry) {
  registry.add(direct_input(text_lines_input(), text_adapter,
                            "Reads each line of the objects whose keys begin with s3d://BUCKET/PREFIX as a PlainText "
                            "record."));
  InputAdapter columnar = text_columnar_input();
  set_default(columnar.options, "schema_from_file", Value(true));
  columnar.open = [](const SourceHandle& handle, Console& console) {
    return std::make_shared<MixedSource>(handle, list_input(handle, console), console);
  };
  registry.add(
      direct_input(std::move(columnar), "s3directColumnar",
                   "Reads the objects whose keys begin with s3d://BUCKET/PREFIX as Columnar records of Strings: "
                   "as Parquet if a key ends in .parquet, and else as delimited text."));
  registry.add(direct_output(*registry.outputs.find("hadoopText"), text_adapter,
                             "Writes a text object for each partition under s3d://BUCKET/PREFIX, as hadoopText does.",
                             "text/csv"));
  registry.add(
      direct_output(*registry.outputs.find("columnarParquet"), "s3directParquet",
                    "Writes a Parquet object for each partition that has records under s3d://BUCKET/PREFIX, as "
                    "columnarParquet does.",
                    "application/vnd.apache.parquet"));
}

}  // namespace galley
