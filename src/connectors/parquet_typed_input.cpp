#include <mutex>
#include <ranges>
#include <set>

#include "connectors/adapters.h"
#include "connectors/box_option.h"
#include "connectors/file_input.h"
#include "connectors/geometry_option.h"
#include "connectors/parquet_scan.h"
#include "connectors/parquet_statistics.h"
#include "connectors/sorted_by.h"

namespace galley {
namespace {

std::vector<std::string> without_repeats(std::vector<std::string> names) {
  std::set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  return names;
}

std::set<RecordType> families_in(const ParquetTable& table) {
  std::set<RecordType> types;
  for (const Geometry::Form form : table.forms) {
    // A collection can hold anything.
    if (!family_of(form)) return {};
    types.insert(*family_of(form));
  }
  return types;
}

class TypedParquetSource final : public FileSource {
 public:
  TypedParquetSource(const SourceHandle& handle, InputFiles files, Console& console, bool is_geoparquet)
      : FileSource(std::move(files)),
        box_(wanted_box(handle.options)),
        table_(std::make_shared<ParquetTable>(
            files_,
            ParquetTable::Wanted{handle.columns.transform(without_repeats), is_geoparquet, is_geoparquet || box_},
            console)),
        statistics_(table_->fields.size()) {
    metadata_.fields = table_->fields;
    if (is_geoparquet) metadata_.spatial = settle_geometry(handle, *table_->geometry, families_in(*table_));
    if (handle.columns && !is_geoparquet) metadata_.fields.resize(without_repeats(*handle.columns).size());
    metadata_.declared =
        handle.columns.value_or(table_->fields | std::views::transform(&Field::name) | std::ranges::to<std::vector>());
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

 private:
  std::optional<BoundingBox> box_;
  std::shared_ptr<const ParquetTable> table_;
  mutable std::mutex mutex_;
  mutable std::vector<std::optional<FieldStatistics>> statistics_;
};

InputAdapter typed_input(std::string name, std::string doc, bool is_geoparquet) {
  std::vector options{sorted_by_option(), box_option()};
  if (is_geoparquet) options.push_back(geometry_option());
  return reading_files(
      {.name = std::move(name), .doc = std::move(doc), .type = RecordType::columnar, .options = std::move(options)},
      [is_geoparquet](const SourceHandle& handle, InputFiles files, Console& console) {
        return std::make_shared<TypedParquetSource>(handle, std::move(files), console, is_geoparquet);
      });
}

}  // namespace

void add_typed_parquet_input(Registry& registry) {
  registry.add(typed_input("parquet", "Reads Parquet files with their types.", false));
  registry.add(typed_input(
      "geoparquet",
      "Reads GeoParquet files as Points, Polygons or Tracks, as the list of attributes or else the files say.", true));
}

}  // namespace galley
