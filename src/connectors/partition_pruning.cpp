#include "connectors/partition_pruning.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/unicode.h"
#include "connectors/paths.h"

namespace galley {
namespace {

using Is = PartitionTable::FieldSource::Is;

std::optional<Value> value_if_it_fits(const PartitionTable& table, std::size_t field, const FilePlace& file) {
  const auto [is, place] = table.sources[field];
  if (is == Is::stored) return std::nullopt;
  if (is == Is::file) return Value(std::string_view(from_utf8_lossy(file.path)));
  const std::optional<PartitionName>& name = file.names[place];
  return name ? table.keys[place].value_of(*name) : Value();
}

}  // namespace

FilePlace FilePlace::of(const PartitionTable& table, const FileInFolder& file) {
  FilePlace place{file.file->path(), file.folder->path()};
  place.names.reserve(table.keys.size());
  for (const PartitionColumn& key : table.keys) {
    const PartitionName* const name = file.folder->name_for(key.name);
    place.names.push_back(name ? std::optional(*name) : std::nullopt);
  }
  return place;
}

bool reads_only_paths(const PartitionTable& table, const ScanFilter& filter) {
  return std::ranges::none_of(filter.fields, [&](std::size_t field) { return table.sources[field].is == Is::stored; });
}

Value value_in_path(const PartitionTable& table, std::size_t field, const FilePlace& file) {
  if (std::optional<Value> value = value_if_it_fits(table, field, file)) return *std::move(value);
  const std::size_t place = table.sources[field].place;
  const PartitionColumn& key = table.keys[place];
  const std::string text = from_utf8_lossy(*file.names[place]->text);
  if (key.type.is(SqlType::Id::string)) {
    throw Error(Code::data, "{} in the column {} is not valid UTF-8", shown(text), key.name).in(file.folder);
  }
  throw Error(Code::data, "{} does not fit the column {}, which is {}", shown(text), key.name, key.type.name())
      .in(file.folder)
      .hint(key.is_inferred
                ? formatted("the types come from other folders: give them in the option partition_types; or "
                            "{}",
                            merging_hint)
                : "give it a type that holds the value, such as STRING, in the option partition_types");
}

PathTest::PathTest(const PartitionTable& table, const ScanRequest& request) : table_(table), request_(request) {
  for (const ScanFilter& filter : request.filters) {
    if (reads_only_paths(table, filter)) tests_.emplace_back(&filter, filter.make_test());
  }
}

bool PathTest::may_pass(const ValueOf& value_of) const {
  for (const FieldRanges& ranges : request_.ranges) {
    const std::optional<Value> value = value_of(ranges.field);
    if (value && !ranges.values.contains(*value)) return false;
  }
  for (const auto& [filter, test] : tests_) {
    std::vector<Vector> row;
    for (const std::size_t field : filter->fields) {
      const std::optional<Value> value = value_of(field);
      if (value) row.push_back(Vector::repeating(table_.metadata.fields[field].type.kind, *value, 1));
    }
    if (row.size() == filter->fields.size() && !test->test(row, 1).cells<bool>()[0]) return false;
  }
  return true;
}

bool PathTest::passes(const FilePlace& file) const {
  if (!may_pass([&](std::size_t field) { return value_if_it_fits(table_, field, file); })) return false;
  // Only now is it an error that a name could not be tested.
  const auto check = [&](std::size_t field) {
    if (table_.sources[field].is == Is::key) value_in_path(table_, field, file);
  };
  for (const FieldRanges& ranges : request_.ranges) check(ranges.field);
  for (const ScanFilter& filter : request_.filters) std::ranges::for_each(filter.fields, check);
  return true;
}

ChosenFiles::ChosenFiles(const PartitionTable& table, const ScanRequest& request, Console& console)
    : table_(table), console_(console), test_(table, request), counts_(table.keys.size()) {
  InputFolders entered;
  const InputFolders folders = *folders_with_files(*table.top, [&](const InputFolder& folder) {
    request.check();
    const bool is_taken = takes(folder);

    if (is_taken) entered.push_back(&folder);
    return is_taken;
  });
  std::map<std::string, std::vector<std::string>> near_misses;
  for (const InputFolder* folder : entered)
    near_misses[folder->item()->text].append_range(folder->content().near_misses);
  for (const auto& [item, paths] : near_misses) warn_of_near_misses(item, paths, console);

  warn_of_odd_names(entered);
  warn_of_missing_keys(folders);

  files_ = files_in(folders);
  std::erase_if(files_, [&](const FileInFolder& file) { return !test_.passes(FilePlace::of(table, file)); });
}

bool ChosenFiles::takes(const InputFolder& folder) {
  if (folder.names().empty()) return true;
  const bool is_taken = test_.may_pass([&](std::size_t field) -> std::optional<Value> {
    const auto [is, place] = table_.sources[field];
    const PartitionName* const name = is == Is::key ? folder.name_for(table_.keys[place].name) : nullptr;
    return name ? table_.keys[place].value_of(*name) : std::nullopt;
  });
  for (const auto& [key, count] : std::views::zip(table_.keys, counts_)) {
    const auto is_it = [&](const PartitionName& name) { return equal_ignoring_case(name.column, key.name); };
    if (std::ranges::none_of(folder.names(), is_it)) continue;
    ++count.seen;
    count.taken += is_taken;
  }
  return is_taken;
}

void ChosenFiles::warn_of_missing_keys(const InputFolders& folders) const {
  for (const PartitionColumn& key : table_.keys) {
    const auto lacking =
        std::ranges::find_if(folders, [&](const InputFolder* folder) { return !folder->name_for(key.name); });
    if (lacking == folders.end()) continue;
    console_.warn(formatted("{} is in no folder named {}=..., so the column is NULL there, as in every such file",
                            (*lacking)->content().files.front()->path(), key.name));
  }
}

void ChosenFiles::warn_of_odd_names(const InputFolders& entered) const {
  if (table_.has_listed_columns) return;
  std::set<std::string> told;
  for (const InputFolder* folder : entered) {
    for (const PartitionName& name : folder->names()) {
      const auto is_it = [&](const Field& field) { return equal_ignoring_case(field.name, name.column); };
      if (folder->name_for(name.column)->text != name.text) {
        if (!told.insert(name.column).second) continue;
        console_.warn(formatted("{} names {} twice, and the outer value is taken", folder->path(), name.column));
      } else if (std::ranges::none_of(table_.metadata.fields, is_it) && told.insert(name.column).second) {
        console_.warn(formatted("{} names the column {}, which is left out, as the columns come from other folders; {}",
                                folder->path(), name.column, merging_hint));
      }
    }
  }
}

std::string ChosenFiles::report() const {
  std::string text;
  for (const auto& [key, count] : std::views::zip(table_.keys, counts_)) {
    if (count.seen == 0) continue;
    text += formatted("{}{} of {} folders by {}", text.empty() ? "" : ", ", count.taken, count.seen, key.name);
  }
  return text;
}

}  // namespace galley
