#include "connectors/parquet_division.h"

#include <algorithm>

#include "connectors/parquet_scan.h"
#include "connectors/scan_parts.h"
#include "data/recipes.h"

namespace galley {
namespace {

/// What a task needs of a table.
struct TablePart {
  std::size_t all_fields = 0;
  /// Of those that may be read.
  std::vector<std::size_t> places;
  std::vector<Field> fields;
  std::vector<FileVersion> files;
  /// For each file, those of `fields`.
  std::vector<std::vector<ParquetTable::Column>> columns;
  TaskGroups task;
};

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
  table->groups.resize(part.task.all_splits);
  for (const auto& [split, group] : std::views::zip(part.task.splits, part.task.groups)) {
    table->groups[split] = {files[group.file], group.index, group.first_row, group.rows};
  }
  return scan_parquet(table, request);
}

std::vector<std::size_t> fields_read_by(const ScanRequest& request) {
  std::set places(std::from_range, request.fields);
  for (const ScanFilter& filter : request.filters) places.insert_range(filter.fields);
  return {std::from_range, places};
}

}  // namespace

DividedFiles divide_groups(const InputFiles& files, std::span<const GroupOfFile> groups, std::span<const SplitRun> runs,
                           const PartSizes& sizes,
                           const std::function<Portable<StartScan>(const TaskGroups&)>& start_of) {
  DividedFiles divided{{.splits = runs.size()}};
  for (const auto& [first_split, shares] : cut_into_parts(runs, sizes)) {
    TaskGroups task{.all_splits = shares.size()};
    std::vector<const InputFile*>& inputs = divided.files.emplace_back();
    for (const PartOfRuns::Share& share : shares) {
      if (runs[share.run].bytes == 0) continue;
      const GroupOfFile& group = groups[share.run];
      if (task.files.empty() || task.files.back() != group.file) {
        task.files.push_back(group.file);
        inputs.push_back(files[group.file].get());
      }
      task.groups.emplace_back(group).file = task.files.size() - 1;
      task.splits.push_back(share.run - first_split);
    }
    divided.scan.parts.push_back({first_split, start_of(task)});
  }
  return divided;
}

std::optional<DividedFiles> divide_parquet(const ParquetTable& table, const ScanRequest& request,
                                           const PartSizes& sizes) {
  const std::vector<std::size_t> places = fields_read_by(request);
  if (std::ranges::any_of(places, [&](std::size_t place) { return table.faults[place].has_value(); })) {
    return std::nullopt;
  }
  std::vector<const ParquetTable::Part*> parts;
  InputFiles files;
  std::vector<GroupOfFile> groups;
  std::vector<SplitRun> runs;
  for (const ParquetTable::RowGroup& group : table.groups) {
    request.check();
    if (parts.empty() || parts.back() != group.part.get()) {
      parts.push_back(group.part.get());
      files.push_back(group.part->file);
    }
    groups.push_back({files.size() - 1, group.index, group.first_row, group.rows});
    runs.push_back({.bytes = may_have_rows(table, group, request) ? group.part->share_of_bytes(group.rows) : 0});
  }
  return divide_groups(files, groups, runs, sizes, [&](const TaskGroups& task) {
    TablePart sent{
        .all_fields = table.fields.size(), .places = places, .fields = picked(table.fields, places), .task = task};
    for (const ParquetTable::Part* part : picked(parts, task.files)) {
      sent.files.push_back(part->file->version());
      sent.columns.push_back(picked(part->columns, places));
    }
    return portable<StartScan>(scan_table_part, sent);
  });
}

}  // namespace galley
