
#include <mutex>
#include <ranges>
#include <set>

#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/box_option.h"
#include "connectors/column_names.h"
#include "connectors/file_input.h"
#include "connectors/flat_options.h"
#include "connectors/geometry_option.h"
#include "connectors/parquet_division.h"
#include "connectors/parquet_scan.h"
#include "connectors/parquet_statistics.h"
#include "connectors/partition_input.h"
#include "connectors/partition_types.h"
#include "connectors/scan_parts.h"
#include "connectors/sorted_by.h"
#include "data/recipes.h"

namespace galley {
namespace {

std::set<RecordType> families_in(const ParquetTable& table) {
  std::set<RecordType> types;
  for (const Geometry::Form form : table.forms) {
    // A collection can hold anything.
    if (!family_of(form)) return {};
    types.insert(*family_of(form));
  }
  return types;
}

ParquetTable::Wanted wanted_of(const SourceHandle& handle, const FileModel* model) {
  ParquetTable::Wanted wanted;
  if (handle.columns) wanted.names = attribute_names(*handle.columns, false);
  if (model) {
    wanted.settled = model->source.metadata().fields;
  } else {
    for (const auto& [name, type] : columns_option(handle.options, "schema"))
      wanted.settled.push_back({name, Type::of(type)});
  }
  if (!wanted.names && !wanted.settled.empty()) {
    wanted.names.emplace(std::from_range, wanted.settled | std::views::transform(&Field::name));
  }
  return wanted;
}

std::unique_ptr<Scan> scan_in_box(const Portable<StartScan>& start, const BoundingBox& box, std::size_t geometry,
                                  ScanRequest request) {
  keep_rows_touching(box, geometry, request);
  return start(request);
}

class TypedParquetSource final : public FileSource, public KeepsPartitionTypes {
 public:
  TypedParquetSource(const SourceHandle& handle, InputFiles files, const FileModel* model, Console& console,
                     bool is_geoparquet = false)
      : FileSource(std::move(files)), box_(wanted_box(handle.options)) {
    ParquetTable::Wanted wanted = wanted_of(handle, model);
    wanted.is_geoparquet = is_geoparquet;
    wanted.needs_geometry = is_geoparquet || (box_ && !files_.empty());
    table_ = std::make_shared<ParquetTable>(files_, wanted, console);
    statistics_.resize(table_->fields.size());
    metadata_.fields = table_->fields;
    if (is_geoparquet) metadata_.spatial = settle_geometry(handle, *table_->geometry, families_in(*table_));
    if (wanted.names && !is_geoparquet) metadata_.fields.resize(wanted.names->size());
    if (model) {
      for (const auto& [column, path] : table_->stored) model->note_column(column, path);
    }
    if (handle.options.has("schema") && !files_.empty()) warn_of_absent_fields(handle.path, console);
    metadata_.declared = handle.columns.value_or(metadata_.fields | std::views::transform(&Field::name) |
                                                 std::ranges::to<std::vector>());
    metadata_.order = declared_order(handle.options, metadata_.fields);
    metadata_.applies_filters = true;
  }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    ScanRequest whole = request;
    if (box_) keep_rows_touching(*box_, *table_->geometry, whole);
    return scan_parquet(table_, std::move(whole));
  }

  std::vector<std::string> describe(const ScanRequest& request) const override {
    if (request.ranges.empty()) return {};
    const auto is_ruled_out = [&](const auto& group) { return !may_have_rows_in(request.ranges, group, *table_); };
    return {formatted("{} of {} row groups ruled out", std::ranges::count_if(table_->groups, is_ruled_out),
                      table_->groups.size())};
  }

  double estimated_rows() const override { return static_cast<double>(table_->rows); }

  FieldStatistics statistics(std::size_t field) const override {
    const std::scoped_lock lock(mutex_);
    std::optional<FieldStatistics>& known = statistics_[field];
    if (!known) known = estimate_statistics(*table_, field);
    return *known;
  }

  std::set<std::string> partition_types() const override {
    std::set<std::string> texts;
    for (const ParquetTable::RowGroup& group : table_->groups) {
      if (const auto text = group.part->note(partition_types_key)) texts.insert(*text);
    }
    return texts;
  }

 private:
  std::optional<DividedFiles> divide_files(const ScanRequest& request, const PartSizes& sizes) const override {
    if (!box_) return divide_parquet(*table_, request, sizes);
    ScanRequest whole = request;
    keep_rows_touching(*box_, *table_->geometry, whole);
    std::optional<DividedFiles> divided = divide_parquet(*table_, whole, sizes);
    if (!divided) return std::nullopt;
    for (ScanPart& part : divided->scan.parts) {
      part.start = portable<StartScan>(scan_in_box, part.start, *box_, *table_->geometry);
    }
    return divided;
  }

  void warn_of_absent_fields(const std::string& path, Console& console) const {
    for (const Field& field : metadata_.fields) {
      const auto is_it = [&](const auto& stored) { return equal_ignoring_case(stored.first, field.name); };
      if (std::ranges::any_of(table_->stored, is_it)) continue;
      console.warn(formatted("{}: no file that is read has the column {}, which is NULL", path, shown(field.name)));
    }
  }

  std::optional<BoundingBox> box_;
  std::shared_ptr<const ParquetTable> table_;
  mutable std::mutex mutex_;
  mutable std::vector<std::optional<FieldStatistics>> statistics_;
};

}  // namespace

void add_typed_parquet_input(Registry& registry) {
  const OptionSpec schema{.name = "schema",
                          .doc =
                              "The columns and their types, as in 'id BIGINT, name STRING'. Those of the files must "
                              "widen to them without loss."};
  registry.add(reading_partitions({.name = "parquet",
                                   .doc = "Reads Parquet files with their types.",
                                   .type = RecordType::columnar,
                                   .options = {sorted_by_option(), box_option(), schema}},
                                  {open_after<TypedParquetSource>}));
  registry.add(reading_files(
      {.name = "geoparquet",
       .doc = "Reads GeoParquet files as Points, Polygons or Tracks, as the list of attributes or else the files say.",
       .type = RecordType::columnar,
       .options = {sorted_by_option(), box_option(), geometry_option()}},
      [](const SourceHandle& handle, InputFiles files, Console& console) {
        return std::make_shared<TypedParquetSource>(handle, std::move(files), nullptr, console, true);
      }));
}

}  // namespace galley
