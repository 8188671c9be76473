#include <algorithm>
#include <atomic>
#include <deque>
#include <ranges>

#include "base/error.h"
#include "connectors/file_input.h"
#include "connectors/file_system.h"
#include "connectors/paths.h"
#include "data/recipes.h"
#include "plugins/connectors.h"
#include "plugins/file_stream.h"
#include "plugins/options.h"
#include "plugins/row_gatherer.h"

namespace galley {
namespace {

struct ListedFiles {
  ListedFiles(const SourceHandle& handle, Console& console) : files(list_input(handle, console)) {
    for (const auto& file : files) {
      by_path.emplace(file->path(), file.get());
      bytes += file->size();
    }
  }

  InputFiles files;
  std::unordered_map<std::string, const InputFile*> by_path;
  std::uint64_t bytes = 0;
};

class GivenInput final : public GivenOptions<plugin::Input> {
 public:
  GivenInput(const SourceHandle& handle, Console& console)
      : GivenOptions(handle.options), handle_(handle), console_(console) {}

  const std::string& path() const override { return handle_.path; }

  std::vector<std::string> files() const override {
    const std::scoped_lock lock(mutex_);
    if (!listed_) listed_.emplace(handle_, console_);
    return {std::from_range, listed_->files | std::views::transform([](const auto& file) { return file->path(); })};
  }

  /// Null if the plug-in has not asked for files.
  const ListedFiles* listed() const {
    const std::scoped_lock lock(mutex_);
    return listed_ ? &*listed_ : nullptr;
  }

 private:
  SourceHandle handle_;
  Console& console_;
  mutable std::mutex mutex_;
  mutable std::optional<ListedFiles> listed_;
};

/// An input that the plug-in has opened.
struct OpenInput {
  OpenInput(std::string name, const plugin::InputAdapter& adapter, const SourceHandle& handle, Console& console)
      : owner(std::move(name)), given(handle, console), table(guarded(owner, [&] { return adapter.open(given); })) {}

  std::string owner;
  GivenInput given;
  plugin::Table table;
  /// For each field of the source, its place among the table's columns.
  std::vector<std::size_t> columns;
};

/// What a scan wants of a column of the table.
struct Wanted {
  bool is_read = false;
  ValueSet values = ValueSet::all();
};

std::string place_in_split(const std::string& name, std::uint64_t position) {
  return formatted("{}, row {}", name, position + 1);
}

class RowsOfSplit final : public Locator {
 public:
  explicit RowsOfSplit(std::string name) : name_(std::move(name)) {}
  std::string locate(std::uint64_t position) const override { return place_in_split(name_, position); }
  Portable<std::string(std::uint64_t)> locate_elsewhere() const override {
    return portable<std::string(std::uint64_t)>(place_in_split, name_);
  }

 private:
  std::string name_;
};

class SplitReader final : public BatchReader, private plugin::Split {
 public:
  SplitReader(const OpenInput& input, const ScanRequest& request, const std::vector<Wanted>& wanted, std::size_t index,
              std::atomic<std::size_t>& skipped)
      : input_(input),
        request_(request),
        wanted_(wanted),
        index_(index),
        skipped_(skipped),
        locator_(std::make_shared<const RowsOfSplit>(name())),
        rows_(input.owner, input.table.columns, default_batch_rows, std::bind_front(&SplitReader::take, this)) {}

  // The plug-in is first called here, as a worker opens splits that it does not read.
  std::optional<Batch> next() override try {
    if (!std::exchange(has_started_, true)) {
      reader_ = guarded(input_.owner, [&] { return input_.table.read(*this); });
      skipped_ += !reader_;
    }
    while (reader_ && ready_.empty()) {
      request_.check();
      bool has_more = false;
      rows_.call({}, [&] { has_more = reader_(rows_); });
      if (has_more) continue;
      reader_ = nullptr;
      rows_.flush();
    }
    if (ready_.empty()) return std::nullopt;
    Batch batch = std::move(ready_.front());
    ready_.pop_front();
    return batch;
  } catch (Error& error) {
    error.in(name());
    throw;
  }

 private:
  std::size_t index() const override { return index_; }
  const std::string& name() const override { return input_.table.splits[index_]; }

  std::istream& file() const override {
    if (file_) return *file_;
    const ListedFiles* const listed = input_.given.listed();
    if (!listed || !listed->by_path.contains(name()))
      throw Error(Code::data, "{} asks for the file of a split that is none of its files", input_.owner);
    return file_.emplace(listed->by_path.at(name())->open());
  }

  bool reads(std::size_t column) const override { return wanted_.at(column).is_read; }
  bool wants_null(std::size_t column) const override { return wanted_.at(column).values.has_null(); }

  std::vector<plugin::Range> ranges(std::size_t column) const override {
    std::vector<plugin::Range> ranges;
    for (const auto& [low, high, has_low, has_high] : wanted_.at(column).values.intervals()) {
      const plugin::Type type = input_.table.columns[column].type;
      ranges.push_back({to_plugin(low, type), to_plugin(high, type), has_low, has_high});
    }
    return ranges;
  }

  bool wants(std::size_t column, const plugin::Range& range) const override {
    const auto& [title, type] = input_.table.columns.at(column);
    const std::optional<Value> low = from_plugin(range.low, type);
    const std::optional<Value> high = from_plugin(range.high, type);
    if (!low || !high) {
      throw Error(Code::data, "{} asks about a range that does not fit the column {}, which is {}", input_.owner, title,
                  sql_type_of(type).name());
    }
    return wanted_[column].values.overlaps({*low, *high, range.has_low, range.has_high});
  }

  void take(const std::vector<Vector>& columns, Rows sources) {
    request_.check();
    Batch& batch = ready_.emplace_back(sources.size());
    for (const std::size_t field : request_.fields) batch.columns.push_back(columns[input_.columns[field]]);
    if (!request_.wants_origins) return;
    VectorWriter<Origin> origins(batch.rows);
    for (std::size_t row = 0; row < batch.rows; ++row) origins[row] = {locator_.get(), position_++};
    origins.keep(locator_);
    batch.origins.push_back(origins.finish());
  }

  const OpenInput& input_;
  const ScanRequest& request_;
  const std::vector<Wanted>& wanted_;
  std::size_t index_;
  std::atomic<std::size_t>& skipped_;
  std::shared_ptr<const Locator> locator_;
  mutable std::optional<FileStream> file_;
  RowGatherer rows_;
  plugin::Reader reader_;
  std::deque<Batch> ready_;
  std::uint64_t position_ = 0;
  bool has_started_ = false;
};

class PluginScan final : public Scan {
 public:
  PluginScan(const OpenInput& input, ScanRequest request)
      : input_(input), request_(std::move(request)), wanted_(input.table.columns.size()) {
    for (const std::string& name : input.table.splits) splits_.push_back({name});
    for (const std::size_t field : request_.fields) wanted_[input.columns[field]].is_read = true;
    for (const auto& [field, values] : request_.ranges) {
      ValueSet& known = wanted_[input.columns[field]].values;
      known = known & values;
    }
  }

  const std::vector<Split>& splits() const override { return splits_; }

  std::unique_ptr<BatchReader> open(std::size_t split) override {
    return std::make_unique<SplitReader>(input_, request_, wanted_, split, skipped_);
  }

  std::string report() const override {
    return skipped_ == 0 ? "" : formatted("{} of {} splits skipped", skipped_.load(), splits_.size());
  }

 private:
  const OpenInput& input_;
  ScanRequest request_;
  std::vector<Wanted> wanted_;
  std::vector<Split> splits_;
  std::atomic<std::size_t> skipped_ = 0;
};

class PluginSource final : public Source {
 public:
  PluginSource(const std::string& owner, const plugin::InputAdapter& adapter, const SourceHandle& handle,
               Console& console)
      : input_(owner, adapter, handle, console) {
    if (!input_.table.read) throw Error(Code::script, "{} gave a table without `read`", owner);
    if (const ListedFiles* const listed = input_.given.listed()) metadata_.bytes = listed->bytes;
    metadata_.summary = formatted("{} split(s)", input_.table.splits.size());
    metadata_.has_definite_order = input_.table.has_definite_order;
    choose_fields(fields_of(owner, input_.table.columns), handle.columns);
  }

  const SourceMetadata& metadata() const override { return metadata_; }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    return std::make_unique<PluginScan>(input_, request);
  }

  double estimated_rows() const override {
    // To take a table of unknown size for a small one would put it into a join's hash table.
    constexpr double rows_in_a_split = 1e6;
    if (input_.table.estimated_rows) return *input_.table.estimated_rows;
    return input_.given.listed() ? Source::estimated_rows() : rows_in_a_split * input_.table.splits.size();
  }

  void hold_files_in(const std::string& folder) const override {
    const ListedFiles* const listed = input_.given.listed();
    if (!listed) return;
    for (const auto& file : listed->files) file->hold_if_in(folder);
  }

 private:
  void choose_fields(const std::vector<Field>& all, const std::optional<std::vector<std::string>>& listed) {
    const std::vector<std::string> names(std::from_range, all | std::views::transform(&Field::name));
    metadata_.declared = listed.value_or(names);
    for (const std::string& name : metadata_.declared) {
      const std::size_t column = std::ranges::find(names, name) - names.begin();
      if (column == names.size())
        throw Error(Code::script, "{} has no column {}", input_.owner, shown(name)).hint(suggestion(name, names));
      if (std::ranges::contains(input_.columns, column)) continue;
      input_.columns.push_back(column);
      metadata_.fields.push_back(all[column]);
    }
  }

  OpenInput input_;
  SourceMetadata metadata_;
};

}  // namespace

InputAdapter input_adapter(const std::string& owner, const plugin::InputAdapter& declared) {
  if (!declared.open) throw Error(Code::usage, "{} has no `open`", owner);
  const auto open = [owner, adapter = std::make_shared<const plugin::InputAdapter>(declared)](
                        const SourceHandle& handle, Console& console) {
    return std::make_shared<const PluginSource>(owner, *adapter, handle, console);
  };
  return {
      .name = declared.name,
      .doc = declared.doc,
      .type = RecordType::columnar,
      .options = declared.needs_path ? with_storage_options(specs_of(declared.options)) : specs_of(declared.options),
      .open = open,
      .list_data_sets = list_data_sets,
      .needs_path = declared.needs_path};
}

}  // namespace galley
