#include "connectors/partition_leftovers.h"

#include <algorithm>

#include "connectors/file_system.h"
#include "connectors/partition_names.h"

namespace galley {
namespace {

/// Whether one of the folders is this one, or in it, or above it.
bool is_in_line(const std::set<std::string>& folders, const std::string& folder) {
  const auto next = folders.lower_bound(folder);
  return (next != folders.end() && next->starts_with(folder)) ||
         (next != folders.begin() && folder.starts_with(*std::prev(next)));
}

}  // namespace

void warn_of_leftovers(const Destination& destination, const std::set<std::string>& written, const Options& options,
                       Console& console) try {
  const auto [system, top] = locate(destination.folder, options);
  if (!system->status(top)) return;
  const bool replaces_all = destination.replaces == Destination::Replaces::all_partitions;
  InputFiles files = system->list_below(top);
  std::erase_if(files, [&](const auto& file) {
    const std::string path = file->path().substr(child_of(top, "").size());
    const std::string folder = folder_of(path);
    const bool is_replaced = replaces_all ? is_partition_path(folder) : written.contains(folder);
    if (is_replaced) return destination.is_part(last_name_of(path));
    return !replaces_all && !is_in_line(written, folder);
  });
  if (files.empty()) return;
  console.warn(
      formatted("{}{} will stay, and be read beside the new rows: a COPY replaces only parts that it would "
                "have written itself",
                files.front()->path(), files.size() > 1 ? formatted(" and {} more", files.size() - 1) : ""));
} catch (const Error& error) {
  // What keeps us from looking need not keep us from writing.
  if (error.code() != Code::io) throw;
}

}  // namespace galley
