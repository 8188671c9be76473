#include "connectors/partition_table.h"

#include <algorithm>

#include <ranges>
#include <unordered_map>

#include "base/unicode.h"
#include "connectors/partition_pruning.h"
#include "connectors/scan_parts.h"
#include "data/recipes.h"
#include "formats/field_names.h"

// A scan chooses files, opens one source of the format over them, and adds the fields that their paths give.
namespace galley {
namespace {

using Is = PartitionTable::FieldSource::Is;

/// Runs code that reads files, and says where the types come from if a value does not fit.
auto minding_model(const PartitionTable& table, auto action) {
  try {
    return action();
  } catch (Error& error) {
    if (error.code() == Code::data && !table.model_place.empty()) {
      error.note(formatted("the columns and types come from {}; {}", table.model_place, merging_hint));
    }
    throw;
  }
}

/// A request, as shared between the format and us.
struct Shares {
  Shares(const PartitionTable& table, const ScanRequest& request)
      : inner{.wants_origins = request.wants_origins, .check = request.check}, fields(request.fields) {
    const auto is_stored = [&](std::size_t field) { return table.sources[field].is == Is::stored; };
    const auto place_of = [&](std::size_t field) { return table.sources[field].place; };
    for (const ScanFilter& filter : request.filters) {
      if (reads_only_paths(table, filter)) continue;
      std::vector places(std::from_range, filter.fields | std::views::transform(place_of));
      if (table.format_applies_filters && std::ranges::all_of(filter.fields, is_stored) &&
          std::ranges::is_sorted(places)) {
        inner.filters.push_back({std::move(places), filter.make_test});
        continue;
      }
      own_filters.push_back(filter);
      for (const std::size_t field : filter.fields) {
        if (!std::ranges::contains(fields, field)) fields.push_back(field);
      }
    }
    inner.fields.assign_range(fields | std::views::filter(is_stored) | std::views::transform(place_of));
    std::ranges::sort(inner.fields);
    for (const FieldRanges& ranges : request.ranges) {
      if (is_stored(ranges.field)) inner.ranges.push_back({place_of(ranges.field), ranges.values});
    }
    for (FieldBox box : request.boxes) {
      box.field = place_of(box.field);
      inner.boxes.push_back(box);
    }
    if (own_filters.empty()) inner.limit = request.limit;
  }

  ScanRequest inner;
  std::vector<ScanFilter> own_filters;
  /// Those of the request, and after them those that only our filters read.
  std::vector<std::size_t> fields;
};

class FolderReader final : public BatchReader {
 public:
  /// A field that is read from the format's batches, or else the same in all rows.
  struct Column {
    std::optional<std::size_t> stored;
    Value value;
    /// Batches take slices of it.
    Vector repeated;
  };

  FolderReader(const PartitionTable& table, const Shares& shares, std::size_t given_fields, const FilePlace& file,
               std::unique_ptr<BatchReader> inner)
      : table_(table), shares_(shares), given_fields_(given_fields), inner_(std::move(inner)) {
    for (const std::size_t field : shares.fields) {
      const auto [is, place] = table.sources[field];
      const std::vector<std::size_t>& stored = shares.inner.fields;
      columns_.push_back(is == Is::stored ? Column{std::ranges::lower_bound(stored, place) - stored.begin()}
                                          : Column{.value = value_in_path(table, field, file)});
    }
    for (const ScanFilter& filter : shares.own_filters) tests_.push_back(filter.make_test());
  }

  std::optional<Batch> next() override {
    while (std::optional<Batch> batch = minding_model(table_, [&] { return inner_->next(); })) {
      const std::vector<Vector> stored = std::exchange(batch->columns, {});
      for (const auto& [field, column] : std::views::zip(shares_.fields, columns_)) {
        if (!column.stored && column.repeated.size() < std::max<std::size_t>(batch->rows, 1)) {
          column.repeated = Vector::repeating(table_.metadata.fields[field].type.kind, column.value, batch->rows);
        }
        batch->columns.push_back(column.stored ? stored[*column.stored] : column.repeated.slice(0, batch->rows));
      }
      Batch passed = passing(*std::move(batch));
      if (passed.rows > 0) return passed;
    }
    return std::nullopt;
  }

 private:
  Batch passing(Batch batch) {
    std::vector<std::uint32_t> rows;
    bool has_all = true;
    for (const auto& [filter, test] : std::views::zip(shares_.own_filters, tests_)) {
      std::vector<Vector> given;
      for (const std::size_t field : filter.fields) {
        const Vector& column = batch.columns[std::ranges::find(shares_.fields, field) - shares_.fields.begin()];
        given.push_back(has_all ? column : take(column, rows));
      }
      const std::size_t count = has_all ? batch.rows : rows.size();
      const Vector verdicts = test->test(given, count);
      rows.resize(count);
      std::size_t left = 0;
      for (std::uint32_t i = 0; i < count; ++i) {
        rows[left] = has_all ? i : rows[i];
        left += verdicts.cells<bool>()[i];
      }
      if (left == 0) return {};
      rows.resize(left);
      has_all = left == batch.rows;
    }
    batch.columns.resize(given_fields_);
    return has_all ? std::move(batch) : take(batch, rows);
  }

  const PartitionTable& table_;
  const Shares& shares_;
  std::size_t given_fields_;
  std::unique_ptr<BatchReader> inner_;

  std::vector<Column> columns_;
  std::vector<std::unique_ptr<RowTest>> tests_;
};

/// By their URIs. Nothing for one that a task has ruled out.
using FilePlaces = std::unordered_map<std::string, std::optional<FilePlace>>;

FilePlaces places_of_files(const PartitionTable& table, const ChosenFiles& chosen) {
  FilePlaces places;
  for (const FileInFolder& file : chosen.files()) places.emplace(file.file->uri(), FilePlace::of(table, file));
  return places;
}

class FolderScan final : public Scan {
 public:
  /// `start` is the format's. It gives null if there are no files.
  FolderScan(std::shared_ptr<const PartitionTable> table, const ScanRequest& request, FilePlaces files,
             std::string report, const std::function<StartScan>& start)
      : table_(std::move(table)),
        shares_(*table_, request),
        given_fields_(request.fields.size()),
        report_(std::move(report)),
        inner_(minding_model(*table_, [&] { return start(shares_.inner); })),
        files_(std::move(files)) {}

  const std::vector<Split>& splits() const override { return inner_ ? inner_->splits() : no_splits_; }

  std::unique_ptr<BatchReader> open(std::size_t split) override {
    const std::string& uri = splits()[split].uri;
    // The driver has ruled it out, and the format counts that.
    if (uri.empty()) return inner_->open(split);
    const std::optional<FilePlace>& file = files_.at(uri);
    if (!file) return std::make_unique<NoRows>();
    std::unique_ptr<BatchReader> reader = minding_model(*table_, [&] { return inner_->open(split); });
    return std::make_unique<FolderReader>(*table_, shares_, given_fields_, *file, std::move(reader));
  }

  void finish() override {
    if (inner_) inner_->finish();
  }

  std::string report() const override {
    const std::string inner = inner_ ? inner_->report() : "";
    return report_ + (report_.empty() || inner.empty() ? "" : "; ") + inner;
  }

 private:
  std::shared_ptr<const PartitionTable> table_;
  Shares shares_;
  std::size_t given_fields_;
  std::string report_;
  std::unique_ptr<Scan> inner_;
  FilePlaces files_;
  std::vector<Split> no_splits_;
};

/// A task may have more ranges and filters than the driver had. A file that they rule out keeps its splits.
std::unique_ptr<Scan> scan_chosen_files(const std::shared_ptr<const PartitionTable>& table, FilePlaces files,
                                        const std::string& report, const Portable<StartScan>& start,
                                        const ScanRequest& request) {
  const PathTest test(*table, request);
  for (std::optional<FilePlace>& file : files | std::views::values) {
    if (!test.passes(*file)) file.reset();
  }
  return std::make_unique<FolderScan>(table, request, std::move(files), report, start);
}

class FolderSource final : public Source {
 public:
  FolderSource(PartitionTable table, Console& console)
      : table_(std::make_shared<const PartitionTable>(std::move(table))), console_(console) {
    for (const Field& field : table_->model->metadata().fields) stored_names_.add(field.name);
  }

  const SourceMetadata& metadata() const override { return table_->metadata; }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    const ChosenFiles chosen(*table_, request, console_);
    const std::shared_ptr<const Source> source = open_to_read(chosen, request);
    return std::make_unique<FolderScan>(
        table_, request, places_of_files(*table_, chosen), chosen.report(),
        [&](const ScanRequest& inner) { return source ? source->scan(inner) : nullptr; });
  }

  std::optional<DividedScan> divide(const ScanRequest& request, const PartSizes& sizes) const override {
    const ChosenFiles chosen(*table_, request, console_);
    const std::shared_ptr<const Source> source = open_to_read(chosen, request);
    if (!source) return DividedScan();
    std::optional<DividedFiles> divided = minding_model(*table_, [&] {
      return dynamic_cast<const FileSource&>(*source).divide_with_files(Shares(*table_, request).inner, sizes);
    });
    if (!divided) return std::nullopt;
    const FilePlaces all = places_of_files(*table_, chosen);
    for (const auto& [part, files] : std::views::zip(divided->scan.parts, divided->files)) {
      FilePlaces own;
      for (const InputFile* file : files) own.insert(*all.find(file->uri()));
      part.start = portable<StartScan>(scan_chosen_files, table_, own, chosen.report(), part.start);
    }
    return std::move(divided->scan);
  }

  bool enforces(const FieldRanges& ranges) const override { return table_->sources[ranges.field].is != Is::stored; }

  std::vector<std::string> describe(const ScanRequest& request) const override {
    const ChosenFiles chosen(*table_, request, console_);
    std::vector<std::string> lines;
    if (std::string report = chosen.report(); !report.empty()) lines.push_back(std::move(report));
    const ScanRequest inner = Shares(*table_, request).inner;
    if (inner.ranges.empty() && inner.boxes.empty() && !table_->format.guesses_types) return lines;
    if (const std::shared_ptr<const Source> source = open(chosen)) lines.append_range(source->describe(inner));
    return lines;
  }

  std::shared_ptr<const Source> verdicts() const override { return table_->model->verdicts(); }

  double estimated_rows() const override {
    return table_->model_files.empty() ? Source::estimated_rows() : table_->estimated_rows;
  }

  FieldStatistics statistics(std::size_t field) const override {
    const auto [is, place] = table_->sources[field];
    if (is != Is::stored || table_->model_files.empty()) return table_->statistics[field];
    FieldStatistics statistics = table_->model->statistics(place);
    if (table_->model_place.empty()) return statistics;
    // What is nearly unique in one folder is taken to differ between folders.
    const double rows = table_->model->estimated_rows();
    if (statistics.distinct > rows / 2)
      statistics = {estimated_rows(), statistics.null_share, {}, {}, statistics.average_bytes};
    return statistics;
  }

  void hold_files_in(const std::string& folder) const override { table_->top->hold_files_in(folder); }

 private:
  /// The format's source of just these files. Null if there are none.
  std::shared_ptr<const Source> open(const ChosenFiles& chosen) const {
    const PartitionTable& table = *table_;
    InputFiles files = without_folders(chosen.files());
    if (files.empty()) return nullptr;
    // A list of columns hides from the model whether the files have the keys too.
    if (files == table.model_files && (!table.has_listed_columns || table.keys.empty())) return table.model;
    const std::scoped_lock lock(mutex_);
    if (files == last_files_) return last_source_;
    const FileModel model{*table.model, std::bind_front(&FolderSource::note_column, this)};
    last_source_ = minding_model(table, [&] { return table.format.open(table.handle, files, &model, console_); });
    last_files_ = std::move(files);
    return last_source_;
  }

  std::shared_ptr<const Source> open_to_read(const ChosenFiles& chosen, const ScanRequest& request) const {
    std::shared_ptr<const Source> source = open(chosen);
    if (source && source != table_->model) warn_of_untyped_fields(request);
    return source;
  }

  void note_column(const std::string& column, const std::string& path) const {
    const auto key =
        std::ranges::find_if(table_->keys, [&](const auto& own) { return equal_ignoring_case(own.name, column); });
    if (key != table_->keys.end()) return warn_of_stored_key(key->name, table_->handle.path, console_);
    if (table_->has_listed_columns || stored_names_.find(column)) return;
    console_.warn(formatted("{} has the column {}, which is left out, as the columns come from {}; {}", path,
                            shown(column), table_->model_place, merging_hint));
  }

  void warn_of_untyped_fields(const ScanRequest& request) const {
    const PartitionTable& table = *table_;
    if (!table.format.guesses_types || table.model_place.empty()) return;
    for (const std::size_t place : Shares(table, request).inner.fields) {
      const Field& field = table.model->metadata().fields[place];
      if (!field.type.sql.is(SqlType::Id::string) || table.model->statistics(place).null_share < 1) continue;
      console_.warn(formatted("the column {} is a STRING because it has no value in {}, where the types come from; {}",
                              shown(field.name), table.model_place, merging_hint));
    }
  }

  std::shared_ptr<const PartitionTable> table_;
  Console& console_;
  FieldNames stored_names_;
  mutable std::mutex mutex_;
  mutable InputFiles last_files_;
  mutable std::shared_ptr<const Source> last_source_;
};

}  // namespace

std::shared_ptr<const Source> source_of(PartitionTable table, Console& console) {
  return std::make_shared<FolderSource>(std::move(table), console);
}

void warn_of_stored_key(const std::string& column, const std::string& path, Console& console) {
  console.warn(
      formatted("{}: the column {} is both in the files and in the names of the folders, and is read from the "
                "names; with the option hive_partitioning false, it is read from the files",
                path, column));
}

}  // namespace galley
