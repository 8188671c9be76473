#include "connectors/file_search.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/remote_calls.h"
#include "formats/codec.h"

namespace galley {
namespace {

/// Without a final codec suffix or `.parquet`. Nothing if it has neither.
std::optional<std::string_view> without_format_suffix(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == 0 || dot == std::string_view::npos) return std::nullopt;
  if (codec_of_file(name) == Codec::none && !equal_ignoring_case(name.substr(dot), ".parquet")) return std::nullopt;
  return name.substr(0, dot);
}

}  // namespace

FileSearch::FileSearch(const FileSystem& system, const std::string& folder, std::string_view pattern)
    : system_(system), matcher_(system, pattern) {
  const Folder top = matcher_.top(folder);
  system.is_remote() ? visit_remote({top}) : visit_local(top);
  std::ranges::sort(files, {}, &InputFile::path);
  std::ranges::sort(near_misses);
}

/// The recursion is bounded by the system's limit on the length of a path.
void FileSearch::visit_local(const Folder& folder) {
  struct stat status{};
  if (::stat(folder.path.c_str(), &status) != 0) throw system_error("read", folder.path);
  const std::pair identity(status.st_dev, status.st_ino);
  if (!open_folders_.insert(identity).second) return;
  const Findings found = matcher_.look_into(folder);
  files.append_range(found.files);
  near_misses.append_range(found.near_misses);
  for (const Folder& inner : found.folders) visit_local(inner);
  open_folders_.erase(identity);
}

void FileSearch::visit_remote(std::vector<Folder> level) {
  while (!level.empty()) {
    std::vector<Findings> findings(level.size());
    call_side_by_side(level.size(), [&](std::size_t i) {
      const Folder& folder = level[i];
      findings[i] = folder.take_all && folder.places.empty() ? Findings{system_.list_below(folder.path)}
                                                             : matcher_.look_into(folder);
    });
    level.clear();
    for (const Findings& found : findings) {
      files.append_range(found.files);
      near_misses.append_range(found.near_misses);
      level.append_range(found.folders);
    }
  }
}

FileMatcher::Findings FileMatcher::look_into(const Folder& folder) const {
  const Glob::Places& places = folder.places;
  Findings found;
  for (const FileEntry& entry : system_.list(folder.path)) {
    const std::string path = child_of(folder.path, entry.name);
    const auto wildcards = entry.is_hidden() ? Glob::Wildcards::off : Glob::Wildcards::on;
    const bool taken = (folder.take_all && !entry.is_hidden()) || matches(places, entry.name, wildcards);
    const Glob::Places inside = entry.is_folder ? glob_.after(places, entry.name + '/', wildcards) : Glob::Places();
    if (entry.is_folder && (taken || !inside.empty())) {
      found.folders.push_back({path, inside, taken || glob_.is_match(inside)});
    } else if (taken) {
      found.files.push_back(system_.file(path, entry));
    } else if (!entry.is_hidden() && glob_.matches_start_of(places, entry.name)) {
      found.near_misses.push_back(path);
    }
  }
  return found;
}

bool FileMatcher::matches(const Glob::Places& places, std::string_view name, Glob::Wildcards wildcards) const {
  for (std::optional stem = name; stem; stem = without_format_suffix(*stem)) {
    if (glob_.is_match(glob_.after(places, *stem, wildcards))) return true;
  }
  return false;
}

}  // namespace galley
