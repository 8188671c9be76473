#include "connectors/partition_survey.h"

#include <algorithm>
#include <unordered_set>

#include "base/unicode.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

/// The types are not known yet, so it is a guess, on which no row depends.
bool seems_to_meet(const PartitionName& name, const SourceHandle::Comparison& sought) {
  using enum SourceHandle::Comparison::Is;
  if (!equal_ignoring_case(name.column, sought.column) || (sought.is == at_least && sought.text.empty())) return true;
  if (!name.text) return false;
  const std::optional<double> own = parse_sql_double(*name.text);
  const std::optional<double> other = parse_sql_double(sought.text);
  const std::partial_ordering order = own && other ? *own <=> *other : *name.text <=> sought.text;
  if (std::is_eq(order)) return sought.is != less && sought.is != greater;
  return std::is_lt(order) ? sought.is == less || sought.is == at_most : sought.is == greater || sought.is == at_least;
}

}  // namespace

FolderSurvey::FolderSurvey(const InputFolder& top, const std::vector<SourceHandle::Comparison>& sought, Takes takes)
    : top_(top), is_sought_([sought](const InputFolder& folder) {
        return std::ranges::all_of(folder.names(), [&](const PartitionName& name) {
          return std::ranges::all_of(sought, std::bind_front(seems_to_meet, std::cref(name)));
        });
      }) {
  sample_ = last_folder(top, is_sought_, is_any);
  if (!sample_) {
    is_sought_ = is_any;
    sample_ = last_folder(top, is_any, is_any);
  }
  if (!sample_) return;
  all_ = takes == Takes::all ? folders_with_files(top, is_any) : at_most(few_folders, is_any);
  if (!all_) sought_ = at_most(few_folders, is_sought_);
  find_keys();
  if (all_ || keys_.empty() || takes == Takes::few) return;
  const auto is_tested = [&](std::string_view column) {
    return sought.empty() || std::ranges::any_of(sought, [&](const SourceHandle::Comparison& comparison) {
             return equal_ignoring_case(column, comparison.column);
           });
  };
  if (std::ranges::none_of(keys_, is_tested, &Key::column)) {
    all_ = at_most(SIZE_MAX, is_any);
  } else {
    // Every scan lists the levels above the first that is tested.
    at_most(SIZE_MAX, [&](const InputFolder& folder) {
      return std::ranges::none_of(folder.names(), is_tested, &PartitionName::column);
    });
  }
  find_keys();
  if (!all_) find_values();
}

/// NULLs say nothing of a type, so more folders are listed for a key that has shown only those.
void FolderSurvey::find_values() {
  const auto has_value = [](const PartitionName* name) { return name && name->text && !name->may_be_null; };
  for (const Key& key : keys_) {
    if (std::ranges::any_of(key.names, has_value)) continue;
    last_folder(top_, is_any, [&](const InputFolder& folder) { return has_value(folder.name_for(key.column)); });
  }
  find_keys();
}

void FolderSurvey::find_keys() {
  keys_.clear();
  // A folder that is known to lead to no file says nothing.
  std::unordered_set<const InputFolder*> fruitful;
  for (const InputFolder* folder : all_.value_or(InputFolders())) {
    while (folder && fruitful.insert(folder).second) folder = folder->parent();
  }
  InputFolders seen{&top_};
  for (std::size_t next = 0; next < seen.size(); ++next) {
    const InputFolder& folder = *seen[next];
    if (all_ && !fruitful.contains(&folder)) continue;
    add_keys_of(folder);
    if (!folder.is_listed()) continue;
    for (const auto& inner : folder.content().folders) seen.push_back(inner.get());
  }
}

void FolderSurvey::add_keys_of(const InputFolder& folder) {
  for (const PartitionName& name : folder.names()) {
    const auto key =
        std::ranges::find_if(keys_, [&](const Key& known) { return equal_ignoring_case(known.column, name.column); });
    (key == keys_.end() ? keys_.emplace_back(name.column) : *key).names.push_back(&name);
  }
}

double FolderSurvey::estimate(const FolderTest& wanted) const {
  double count = 1;
  for (const InputFolder* above = sample_->parent(); above; above = above->parent()) {
    count *= static_cast<double>(
        std::ranges::count_if(above->content().folders, [&](const auto& folder) { return wanted(*folder); }));
  }
  return count;
}

std::optional<InputFolders> FolderSurvey::at_most(std::size_t most, const FolderTest& wanted) const try {
  return estimate(wanted) > static_cast<double>(most) ? std::nullopt : folders_with_files(top_, wanted, most);
} catch (const Error& error) {
  // A folder that cannot be listed is an error only for those who read it.
  if (sample_->is_remote() || error.code() != Code::io) throw;
  return std::nullopt;
}

bool FolderSurvey::choose(const std::function<bool(const InputFolders&)>& is_good) const {
  if (all_ && is_good(*all_)) return true;
  if (sought_ && is_good(*sought_)) return true;
  std::unordered_set<const InputFolder*> tried;
  const auto is_good_alone = [&](const InputFolder& folder) {
    return tried.insert(&folder).second && is_good({&folder});
  };
  return last_folder(top_, is_sought_, is_good_alone) || last_folder(top_, is_any, is_good_alone);
}

}  // namespace galley
