#include <algorithm>
#include <atomic>
#include <deque>
#include <ranges>

#include "base/error.h"
#include "connectors/file_input.h"
#include "connectors/file_system.h"
#include "connectors/paths.h"
#include "connectors/scan_parts.h"
#include "data/recipes.h"
#include "plugins/connectors.h"
#include "plugins/file_stream.h"
#include "plugins/options.h"
#include "plugins/row_gatherer.h"
#include "spi/registry.h"

namespace galley {
namespace {

struct ListedFiles {
  explicit ListedFiles(InputFiles all) : files(std::move(all)) {
    for (const auto& file : files) {
      by_path.emplace(file->path(), file.get());
      bytes += file->size();
    }
  }

  InputFiles files;
  std::unordered_map<std::string, const InputFile*> by_path;
  std::uint64_t bytes = 0;
};

/// What the driver found, if the plug-in asked for files.
using SentFiles = std::optional<std::vector<FileVersion>>;

class GivenInput final : public GivenOptions<plugin::Input> {
 public:
  GivenInput(const SourceHandle& handle, Console& console, const SentFiles& files)
      : GivenOptions(handle.options), handle_(handle), console_(console) {
    if (files) listed_.emplace(files_of(*files));
  }

  const std::string& path() const override { return handle_.path; }

  std::vector<std::string> files() const override {
    const std::scoped_lock lock(mutex_);
    if (!listed_) listed_.emplace(list_input(handle_, console_));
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

/// A library belongs to the process, so an executor has the same under the same names.
Catalog<plugin::InputAdapter>& declared_inputs() {
  static Catalog<plugin::InputAdapter> all;
  return all;
}

/// An input that the plug-in has opened.
struct OpenInput {
  OpenInput(std::string title, const plugin::InputAdapter& adapter, const SourceHandle& handle, Console& console,
            const SentFiles& files = {})
      : owner(std::move(title)), given(handle, console, files) {
    // The tasks of an executor run side by side, but an `open` need not be safe for threads.
    static std::mutex opening;
    const std::scoped_lock lock(opening);
    table = guarded(owner, [&] { return adapter.open(given); });
    if (!table.read) throw Error(Code::script, "{} gave a table without `read`", owner);
  }

  /// Every process must find the same.
  std::uint64_t shape() const { return std::hash<std::string>()(encoded(table.columns, table.splits)); }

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
  PluginScan(std::shared_ptr<const OpenInput> input, std::size_t first, std::size_t end, ScanRequest request)
      : input_(std::move(input)), first_(first), request_(std::move(request)), wanted_(input_->table.columns.size()) {
    for (std::size_t split = first; split < end; ++split) splits_.push_back({input_->table.splits[split]});
    for (const std::size_t field : request_.fields) wanted_[input_->columns[field]].is_read = true;
    for (const auto& [field, values] : request_.ranges) {
      ValueSet& known = wanted_[input_->columns[field]].values;
      known = known & values;
    }
  }

  const std::vector<Split>& splits() const override { return splits_; }

  void finish() override {
    const ListedFiles* const listed = input_->given.listed();
    for (const Split& split : splits_) {
      if (listed && listed->by_path.contains(split.uri)) listed->by_path.at(split.uri)->check_version();
    }
  }

  std::unique_ptr<BatchReader> open(std::size_t split) override {
    return std::make_unique<SplitReader>(*input_, request_, wanted_, first_ + split, skipped_);
  }

  std::string report() const override {
    return skipped_ == 0 ? "" : formatted("{} of {} splits skipped", skipped_.load(), splits_.size());
  }

 private:
  std::shared_ptr<const OpenInput> input_;
  std::size_t first_;
  ScanRequest request_;
  std::vector<Wanted> wanted_;
  std::vector<Split> splits_;
  std::atomic<std::size_t> skipped_ = 0;
};

/// From which a task opens the driver's input again.
struct SentInput {
  std::string owner, adapter;
  SourceHandle handle;
  SentFiles files;
  std::uint64_t shape = 0;
  std::vector<std::size_t> columns;
};

std::unique_ptr<Scan> scan_part(const std::shared_ptr<const SentInput>& sent, std::size_t first, std::size_t end,
                                Console& console, const ScanRequest& request) {
  const plugin::InputAdapter* const adapter = declared_inputs().find(sent->adapter);
  require(adapter != nullptr, "an executor lacks an input adapter");
  const auto input = std::make_shared<OpenInput>(sent->owner, *adapter, sent->handle, console, sent->files);
  if (input->shape() != sent->shape) {
    throw Error(Code::script, "{} gives other columns or splits on an executor than on the driver", input->owner)
        .hint("if they can change, its table must set has_definite_order to false, and then the driver reads it");
  }
  input->columns = sent->columns;
  return std::make_unique<PluginScan>(input, first, end, request);
}

class PluginSource final : public Source {
 public:
  PluginSource(const std::string& owner, const plugin::InputAdapter& adapter, const SourceHandle& handle,
               Console& console)
      : adapter_(adapter.name),
        handle_(handle),
        console_(console),
        input_(std::make_shared<OpenInput>(owner, adapter, handle, console)) {
    // The script may change an array before a task reads it.
    for (const Argument& argument : handle.options.all())
      handle_.options.set(argument.name, DeepCopier().copy(argument.value));
    if (const ListedFiles* const listed = input_->given.listed()) metadata_.bytes = listed->bytes;
    metadata_.summary = formatted("{} split(s)", input_->table.splits.size());
    metadata_.has_definite_order = input_->table.has_definite_order;
    choose_fields(fields_of(owner, input_->table.columns), handle.columns);
  }

  const SourceMetadata& metadata() const override { return metadata_; }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    return std::make_unique<PluginScan>(input_, 0, input_->table.splits.size(), request);
  }

  std::optional<DividedScan> divide(const ScanRequest& /*request*/, const PartSizes& sizes) const override {
    const ListedFiles* const listed = input_->given.listed();
    // A repeated task has to give the same rows.
    if (!metadata_.has_definite_order || (listed && std::ranges::any_of(listed->files, &InputFile::is_only_here))) {
      return std::nullopt;
    }
    const auto sent = std::make_shared<const SentInput>(input_->owner, adapter_, handle_, sent_files(), input_->shape(),
                                                        input_->columns);
    // Every task gets the whole list of files and has all splits named again, so there are few of them.
    constexpr std::size_t most_parts_for_a_worker = 4;
    const std::vector<SplitRun> runs = split_runs(sizes);
    PartSizes few = sizes;
    const auto bytes = std::ranges::fold_left(runs | std::views::transform(&SplitRun::bytes), 0UZ, std::plus());
    few.most_bytes = std::max(sizes.most_bytes, bytes / (most_parts_for_a_worker * sizes.workers) + 1);

    DividedScan divided{.splits = runs.size()};
    for (const auto& [first, shares] : cut_into_parts(runs, few)) {
      divided.parts.push_back({first, portable<StartScan>(scan_part, sent, first, first + shares.size(), console_)});
    }
    return divided;
  }

  double estimated_rows() const override {
    // To take a table of unknown size for a small one would put it into a join's hash table.
    constexpr double rows_in_a_split = 1e6;
    if (input_->table.estimated_rows) return *input_->table.estimated_rows;
    return input_->given.listed() ? Source::estimated_rows() : rows_in_a_split * input_->table.splits.size();
  }

  void hold_files_in(const std::string& folder) const override {
    const ListedFiles* const listed = input_->given.listed();
    if (!listed) return;
    for (const auto& file : listed->files) file->hold_if_in(folder);
  }

 private:
  SentFiles sent_files() const {
    const ListedFiles* const listed = input_->given.listed();
    if (!listed) return std::nullopt;
    std::vector<FileVersion> versions;
    for (const auto& file : listed->files)
      versions.push_back(file->is_remote() ? file->version() : file->current_version());
    return versions;
  }

  /// A split that is no file counts as a task's work.
  std::vector<SplitRun> split_runs(const PartSizes& sizes) const {
    const ListedFiles* const listed = input_->given.listed();
    std::vector<SplitRun> runs;
    for (const std::string& name : input_->table.splits) {
      const bool is_file = listed && listed->by_path.contains(name);
      runs.push_back({.bytes = is_file ? listed->by_path.at(name)->size() : sizes.most_bytes});
    }
    return runs;
  }

  void choose_fields(const std::vector<Field>& all, const std::optional<std::vector<std::string>>& listed) {
    const std::vector<std::string> names(std::from_range, all | std::views::transform(&Field::name));
    metadata_.declared = listed.value_or(names);
    for (const std::string& name : metadata_.declared) {
      const std::size_t column = std::ranges::find(names, name) - names.begin();
      if (column == names.size())
        throw Error(Code::script, "{} has no column {}", input_->owner, shown(name)).hint(suggestion(name, names));
      if (std::ranges::contains(input_->columns, column)) continue;
      input_->columns.push_back(column);
      metadata_.fields.push_back(all[column]);
    }
  }

  std::string adapter_;
  SourceHandle handle_;
  Console& console_;
  std::shared_ptr<OpenInput> input_;
  SourceMetadata metadata_;
};

}  // namespace

InputAdapter input_adapter(const std::string& owner, const plugin::InputAdapter& declared) {
  if (!declared.open) throw Error(Code::usage, "{} has no `open`", owner);
  declared_inputs().add(declared.name, declared);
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
