#include "connectors/parquet_division.h"

#include <algorithm>

#include "connectors/parquet_scan.h"
#include "connectors/scan_parts.h"
#include "data/recipes.h"

namespace galley {
namespace {

/// What a task needs of a table.
struct TablePart {
  struct Group {
    /// So many before it are ruled out.
    std::uint64_t after_skipped = 0;
    std::size_t file = 0;
    int index = 0;
    std::uint64_t first_row = 0;
    std::uint64_t rows = 0;
  };

  std::size_t all_fields = 0;
  /// Of those that may be read.
  std::vector<std::size_t> places;
  std::vector<Field> fields;
  std::vector<FileVersion> files;
  /// For each file, those of `fields`.
  std::vector<std::vector<ParquetTable::Column>> columns;
  std::vector<Group> groups;
  std::uint64_t skipped_at_end = 0;
};

template <class Item>
std::vector<Item> picked(const std::vector<Item>& all, const std::vector<std::size_t>& places) {
  return {std::from_range, places | std::views::transform([&](std::size_t place) { return all[place]; })};
}

/// Undoes `picked`.
template <class Item>
std::vector<Item> placed(const std::vector<Item>& some, const TablePart& part) {
  std::vector<Item> all(part.all_fields);
  for (const auto& [place, item] : std::views::zip(part.places, some)) all[place] = item;
  return all;
}

std::unique_ptr<Scan> scan_table_part(const TablePart& part, const ScanRequest& request) {
  const auto table = std::make_shared<ParquetTable>();
  table->fields = placed(part.fields, part);
  table->faults.assign(part.all_fields,
                       Error(Code::internal, "internal error: a task reads a field that was not sent"));
  for (const std::size_t place : part.places) table->faults[place].reset();

  std::vector<std::shared_ptr<ParquetTable::Part>> files;
  const InputFiles inputs = files_of(part.files);
  for (const auto& [input, columns] : std::views::zip(inputs, part.columns)) {
    request.check();
    files.emplace_back(std::make_shared<ParquetTable::Part>(input))->columns = placed(columns, part);
  }
  std::vector<ParquetTable::RowGroup>& groups = table->groups;
  for (const auto& [after_skipped, file, index, first_row, rows] : part.groups) {
    groups.resize(groups.size() + after_skipped);
    groups.push_back({files[file], index, first_row, rows});
  }
  groups.resize(groups.size() + part.skipped_at_end);
  return scan_parquet(table, request);
}

std::vector<std::size_t> fields_read_by(const ScanRequest& request) {
  std::set places(std::from_range, request.fields);
  for (const ScanFilter& filter : request.filters) places.insert_range(filter.fields);
  return {std::from_range, places};
}

}  // namespace

std::optional<DividedFiles> divide_parquet(const ParquetTable& table, const ScanRequest& request,
                                           const PartSizes& sizes) {
  const std::vector<std::size_t> places = fields_read_by(request);
  if (std::ranges::any_of(places, [&](std::size_t place) { return table.faults[place].has_value(); })) {
    return std::nullopt;
  }
  std::vector<SplitRun> runs;
  runs.reserve(table.groups.size());
  for (const ParquetTable::RowGroup& group : table.groups) {
    request.check();
    runs.push_back({.bytes = may_have_rows(table, group, request) ? group.part->share_of_bytes(group.rows) : 0});
  }

  DividedFiles divided{{.splits = runs.size()}};
  for (const auto& [first_split, shares] : cut_into_parts(runs, sizes)) {
    TablePart part{table.fields.size(), places, picked(table.fields, places)};
    std::vector<const InputFile*>& inputs = divided.files.emplace_back();
    const ParquetTable::Part* last = nullptr;
    for (const PartOfRuns::Share& share : shares) {
      if (runs[share.run].bytes == 0) {
        ++part.skipped_at_end;
        continue;
      }
      const auto& [file, index, first_row, rows] = table.groups[share.run];
      if (std::exchange(last, file.get()) != file.get()) {
        inputs.push_back(file->file.get());
        part.files.push_back(file->file->version());
        part.columns.push_back(picked(file->columns, places));
      }
      part.groups.push_back({std::exchange(part.skipped_at_end, 0), inputs.size() - 1, index, first_row, rows});
    }
    divided.scan.parts.push_back({first_split, portable<StartScan>(scan_table_part, part)});
  }
  return divided;
}

}  // namespace galley
