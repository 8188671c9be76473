#include <mutex>
#include <ranges>
#include <set>

#include "connectors/adapters.h"
#include "connectors/parquet_scan.h"
#include "connectors/parquet_statistics.h"
#include "connectors/paths.h"
#include "connectors/sorted_by.h"

namespace galley {
namespace {

std::vector<std::string> without_repeats(std::vector<std::string> names) {
  std::set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  return names;
}

class TypedParquetSource final : public FileSource {
 public:
  TypedParquetSource(const SourceHandle& handle, Console& console)
      : FileSource(handle, console),
        table_(std::make_shared<ParquetTable>(files_, handle.columns.transform(without_repeats))),
        statistics_(table_->fields.size()) {
    metadata_.fields = table_->fields;
    metadata_.declared =
        handle.columns.value_or(table_->fields | std::views::transform(&Field::name) | std::ranges::to<std::vector>());
    metadata_.order = declared_order(handle.options, metadata_.fields);
    metadata_.applies_filters = true;
  }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override { return scan_parquet(table_, request); }

  double estimated_rows() const override { return static_cast<double>(table_->rows); }

  FieldStatistics statistics(std::size_t field) const override {
    const std::scoped_lock lock(mutex_);
    std::optional<FieldStatistics>& known = statistics_[field];
    if (!known) known = estimate_statistics(*table_, field);
    return *known;
  }

 private:
  std::shared_ptr<const ParquetTable> table_;
  mutable std::mutex mutex_;
  mutable std::vector<std::optional<FieldStatistics>> statistics_;
};

}  // namespace

void add_typed_parquet_input(Registry& registry) {
  registry.add(InputAdapter{
      .name = "parquet",
      .doc = "Reads Parquet files with their types.",
      .type = RecordType::columnar,
      .options = {sorted_by_option()},
      .open = [](const SourceHandle& handle,
                 Console& console) { return std::make_shared<TypedParquetSource>(handle, console); },
      .list_data_sets = list_data_sets,
  });
}

}  // namespace galley
