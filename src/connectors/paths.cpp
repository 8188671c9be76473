#include "connectors/paths.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/file_search.h"
#include "connectors/remote_path.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view hidden_files_hint =
    "files whose names begin with _ or . or end in .crc are skipped, unless the path spells the name out";

std::string_view without_scheme(std::string_view path) {
  const std::string_view scheme = scheme_of(path);
  if (!scheme.empty() && !equal_ignoring_case(scheme, "file")) {
    throw Error(Code::script, "the scheme {}: of the path {} is not supported", scheme, shown(path))
        .hint("a path is plain, or begins with file:, s3:, s3a:, s3n:, s3d: or hdfs:");
  }
  std::string_view rest = scheme.empty() ? path : path.substr(scheme.size() + 1);
  if (!scheme.empty() && rest.starts_with("//")) {
    const std::string_view host = rest.substr(2, rest.find('/', 2) - 2);
    if (!host.empty() && host != "localhost") {
      throw Error(Code::script, "the path {} names the host {}", shown(path), shown(host))
          .hint("a local path begins with file:/ or file:///");
    }
    rest.remove_prefix(2 + host.size());
  }
  if (rest.empty()) throw Error(Code::script, "a path is empty");
  if (rest.contains('\0')) throw Error(Code::script, "the path {} holds a zero byte", shown(path));
  return rest;
}

/// Without `.`, `..`, and doubled or final slashes.
std::string absolute_path(std::string_view path) {
  std::error_code error;
  const fs::path base = path.starts_with('/') ? "/" : fs::current_path(error);
  if (error) throw Error(Code::io, "cannot find the working directory: {}", error.message());
  const fs::path normal = (base / path.substr(std::min(path.find_first_not_of('/'), path.size()))).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

/// What the paths of the objects that an `s3d:` path names begin with.
std::string start_of_direct(std::string_view path) {
  const RemotePath remote = RemotePath::of_script(path);
  return formatted("{}://{}/{}", remote.scheme, remote.host, remote.key);
}

InputFiles files_of_item(std::string_view item, Console& console, const Options& options) {
  if (is_direct_path(item)) return list_starting(start_of_direct(item), options);
  const bool is_remote = is_remote_path(item);
  const PatternParts parts = cut_at_wildcard(is_remote ? item : without_scheme(item));
  const auto [system, fixed] = locate(is_remote ? parts.fixed : absolute_path(parts.fixed), options);
  const std::optional<FileEntry> found = system->status(fixed);
  if (!found && parts.rest.empty()) throw Error(Code::io, "cannot read {}: {}", fixed, std::strerror(ENOENT));
  if (parts.rest.empty() && !found->is_folder) return {system->file(fixed, *found)};
  // On S3, an object and a folder can have the same name.
  if (!found || !(found->is_folder || is_remote)) {
    throw Error(Code::io, "no file matches {}: cannot read {}: {}", shown(item), fixed,
                found ? "it is not a directory" : std::strerror(ENOENT));
  }
  FileSearch search(*system, fixed, parts.rest);
  warn_of_near_misses(item, search.near_misses, console);
  return std::move(search.files);
}

/// Groups the files by what stands between `start` and the next slash.
std::vector<InputAdapter::Part> groups_after(const std::string& start, const InputFiles& files) {
  std::set<std::string> names;
  for (const auto& file : files) {
    const std::size_t end = file->path().find('/', start.size());
    if (end != std::string::npos) names.insert(file->path().substr(start.size(), end - start.size()));
  }
  // It is a folder without its final slash.
  if (names.contains("")) {
    InputFiles inner = files;
    std::erase_if(inner, [&](const auto& file) { return !file->path().starts_with(start + '/'); });
    return groups_after(start + '/', inner);
  }
  std::vector<InputAdapter::Part> parts;
  parts.reserve(names.size());
  for (const std::string& name : names) parts.push_back({name, start + name + '/'});
  return parts;
}

std::vector<InputAdapter::Part> parts_with_files(const std::string& path, const Options& options) {
  if (is_direct_path(path)) return groups_after(start_of_direct(path), list_starting(start_of_direct(path), options));
  const auto [system, folder] = locate(path, options);
  if (system->is_remote()) return groups_after(child_of(folder, ""), system->list_below(folder));
  std::vector<InputAdapter::Part> parts;
  for (const FileEntry& entry : system->list(folder)) {
    if (!entry.is_folder || entry.is_hidden()) continue;
    std::string child = child_of(folder, entry.name);
    if (!system->list_below(child).empty()) parts.push_back({entry.name, std::move(child)});
  }
  return parts;
}

}  // namespace

void warn_of_near_misses(std::string_view item, const std::vector<std::string>& paths, Console& console) {
  constexpr std::size_t most_named = 5;
  if (paths.empty()) return;
  std::string list = paths.front();
  for (std::size_t i = 1; i < std::min(paths.size(), most_named); ++i) list += ", " + paths[i];
  if (paths.size() > most_named) list += formatted(" and {} more", paths.size() - most_named);
  console.warn(formatted("skipped {}: the pattern {} matches only the start of the name", list, shown(item)));
}

InputFiles list_files(std::string_view path, Console& console, const Options& options) {
  InputFiles files;
  std::vector<std::string_view> fruitless;
  for (const std::string_view item : is_direct_path(path) ? std::vector{path} : split_patterns(path)) {
    if (item.empty() && !path.empty()) throw Error(Code::script, "the path {} has an empty item", shown(path));
    const InputFiles found = files_of_item(item, console, options);
    if (found.empty()) fruitless.push_back(item);
    files.append_range(found);
  }
  if (files.empty()) throw Error(Code::io, "no file matches {}", shown(path)).hint(std::string(hidden_files_hint));
  for (const std::string_view item : fruitless) console.warn(formatted("no file matches {}", shown(item)));
  return files;
}

InputFiles list_folder(std::string_view folder, const Options& options) {
  const auto [system, path] = locate(folder, options);
  InputFiles files = system->list_below(path);
  if (files.empty())
    throw Error(Code::io, "there is no file in {}", shown(folder)).hint(std::string(hidden_files_hint));
  return files;
}

std::vector<InputAdapter::Part> list_data_sets(const std::string& path, const Options& options) {
  std::vector<InputAdapter::Part> parts = parts_with_files(path, options);
  if (parts.empty()) {
    throw Error(Code::io, "no directory in {} holds a file", shown(path))
        .hint("with *, each directory in the path becomes a data set, and files at the top are ignored");
  }

  return parts;
}

std::string local_path(std::string_view path) { return absolute_path(without_scheme(path)); }

std::string data_set_folder(std::string_view path, std::string_view data_set) {
  if (data_set.contains('\0') || formatted("/{}/", data_set).contains("/../")) {
    throw Error(Code::script, "the data set name {} cannot be a directory under {}", shown(data_set), shown(path))
        .hint("a name that is written out may not hold .. between its slashes, or a zero byte");
  }
  if (!is_remote_path(path)) return absolute_path(child_of(local_path(path), data_set));
  RemotePath remote = RemotePath::of_script(path);
  remote.key = child_of(remote.key, data_set);
  return remote.normal();
}

std::string part_name(std::int32_t partition) { return formatted("part-{:05}", partition); }

std::optional<std::string_view> part_suffix(std::string_view name) {
  constexpr std::string_view prefix = "part-";
  constexpr std::ptrdiff_t least_digits = 5;
  if (!name.starts_with(prefix)) return std::nullopt;
  name.remove_prefix(prefix.size());
  const auto digits = std::ranges::find_if_not(name, is_digit) - name.begin();
  return digits >= least_digits ? std::optional(name.substr(digits)) : std::nullopt;
}

}  // namespace galley
