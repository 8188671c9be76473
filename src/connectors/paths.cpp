#include "connectors/paths.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/glob.h"
#include "formats/codec.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view hidden_files_hint =
    "files whose names begin with _ or . or end in .crc are skipped, unless the path spells the name out";

/// The scheme of a URI, or an empty text for a plain path.
std::string_view scheme_of(std::string_view path) {
  const auto is_letter = [](char c) { return ascii_lower(c) != ascii_upper(c); };
  const auto end = std::ranges::find_if_not(
      path, [&](char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '-' || c == '.'; });
  return end != path.end() && *end == ':' && is_letter(path[0]) ? std::string_view(path.begin(), end) : "";
}

std::string_view without_scheme(std::string_view path) {
  const std::string_view scheme = scheme_of(path);
  if (!scheme.empty() && !equal_ignoring_case(scheme, "file")) {
    throw Error(Code::script, "the scheme {}: of the path {} is not supported", scheme, shown(path))
        .hint("a path is plain or begins with file:");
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

std::string child_of(const std::string& folder, std::string_view name) {
  return (folder + (folder.ends_with('/') ? "" : "/")).append(name);
}

struct stat status_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) throw system_error("read", path);
  return status;
}

struct Entry {
  std::string name;
  /// Or a link to one.
  bool is_folder;

  bool is_hidden() const {
    return name.starts_with('.') ||
           (is_folder ? name == "_temporary" : name.starts_with('_') || name.ends_with(".crc"));
  }
};

std::vector<Entry> entries_of(const std::string& folder) {
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator(); at.increment(error)) {
    // A broken link passes for a file, so it is an error only if it is wanted.
    std::error_code broken;
    entries.push_back({at->path().filename(), at->is_directory(broken)});
  }
  if (error) throw Error(Code::io, "cannot read {}: {}", folder, error.message());
  return entries;
}

/// Without a final codec suffix or `.parquet`. Nothing if it has neither.
std::optional<std::string_view> without_format_suffix(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == 0 || dot == std::string_view::npos) return std::nullopt;
  if (codec_of_file(name) == Codec::none && !equal_ignoring_case(name.substr(dot), ".parquet")) return std::nullopt;
  return name.substr(0, dot);
}

/// The files below a folder that a pattern matches, or all of them if the pattern is empty.
class Search {
 public:
  Search(const std::string& folder, std::string_view pattern) : glob_(pattern) {
    visit(folder, glob_.start(), pattern.empty());
    std::ranges::sort(files, {}, &InputFile::path);
    std::ranges::sort(near_misses);
  }

  InputFiles files;
  /// Files and folders of whose names the pattern matches only the start.
  std::vector<std::string> near_misses;

 private:
  /// The recursion is bounded by the system's limit on the length of a path.
  void visit(const std::string& folder, const Glob::Places& places, bool take_all) {
    const struct stat status = status_of(folder);
    const std::pair identity(status.st_dev, status.st_ino);
    if (!open_folders_.insert(identity).second) return;
    for (const Entry& entry : entries_of(folder)) {
      const std::string path = child_of(folder, entry.name);
      const auto wildcards = entry.is_hidden() ? Glob::Wildcards::off : Glob::Wildcards::on;
      const bool taken = (take_all && !entry.is_hidden()) || matches(places, entry.name, wildcards);
      const Glob::Places inside = entry.is_folder ? glob_.after(places, entry.name + '/', wildcards) : Glob::Places();
      if (entry.is_folder && (taken || !inside.empty())) {
        visit(path, inside, taken || glob_.is_match(inside));
      } else if (taken) {
        files.push_back(std::make_shared<const InputFile>(path, status_of(path).st_size));
      } else if (!entry.is_hidden() && glob_.matches_start_of(places, entry.name)) {
        near_misses.push_back(path);
      }
    }
    open_folders_.erase(identity);
  }

  bool matches(const Glob::Places& places, std::string_view name, Glob::Wildcards wildcards) const {
    for (std::optional stem = name; stem; stem = without_format_suffix(*stem)) {
      if (glob_.is_match(glob_.after(places, *stem, wildcards))) return true;
    }
    return false;
  }

  Glob glob_;
  /// Those on the way down. A link back to one of them would loop.
  std::set<std::pair<dev_t, ino_t>> open_folders_;
};

void warn_of_near_misses(std::string_view item, const std::vector<std::string>& paths, Console& console) {
  constexpr std::size_t most_named = 5;
  if (paths.empty()) return;
  std::string list = paths.front();
  for (std::size_t i = 1; i < std::min(paths.size(), most_named); ++i) list += ", " + paths[i];
  if (paths.size() > most_named) list += formatted(" and {} more", paths.size() - most_named);
  console.warn(formatted("skipped {}: the pattern {} matches only the start of the name", list, shown(item)));
}

InputFiles files_of_item(std::string_view item, Console& console) {
  const PatternParts parts = cut_at_wildcard(without_scheme(item));
  const std::string fixed = absolute_path(parts.fixed);
  if (parts.rest.empty()) {
    const struct stat status = status_of(fixed);
    if (!S_ISDIR(status.st_mode)) return {std::make_shared<const InputFile>(fixed, status.st_size)};
  } else if (std::error_code error; !fs::is_directory(fixed, error)) {
    throw Error(Code::io, "no file matches {}: cannot read {}: {}", shown(item), fixed,
                error ? error.message() : "it is not a directory");
  }
  Search search(fixed, parts.rest);
  warn_of_near_misses(item, search.near_misses, console);
  return std::move(search.files);
}

}  // namespace

InputFiles list_files(std::string_view path, Console& console) {
  InputFiles files;
  std::vector<std::string_view> fruitless;
  for (const std::string_view item : split_patterns(path)) {
    if (item.empty() && !path.empty()) throw Error(Code::script, "the path {} has an empty item", shown(path));
    const InputFiles found = files_of_item(item, console);
    if (found.empty()) fruitless.push_back(item);
    files.append_range(found);
  }
  if (files.empty()) throw Error(Code::io, "no file matches {}", shown(path)).hint(std::string(hidden_files_hint));
  for (const std::string_view item : fruitless) console.warn(formatted("no file matches {}", shown(item)));
  return files;
}

InputFiles list_folder(std::string_view folder) {
  Search search(local_path(folder), "");
  if (search.files.empty()) {
    throw Error(Code::io, "there is no file in {}", shown(folder)).hint(std::string(hidden_files_hint));
  }
  return std::move(search.files);
}

std::vector<InputAdapter::Part> list_data_sets(const std::string& path, const Options& /*options*/) {
  const std::string folder = local_path(path);
  std::vector<InputAdapter::Part> parts;
  for (const Entry& entry : entries_of(folder)) {
    if (!entry.is_folder || entry.is_hidden()) continue;
    std::string child = child_of(folder, entry.name);
    if (!Search(child, "").files.empty()) parts.push_back({entry.name, std::move(child)});
  }
  if (parts.empty()) {
    throw Error(Code::io, "no directory in {} holds a file", shown(path))
        .hint("with *, each directory in the path becomes a data set, and files at the top are ignored");
  }
  std::ranges::sort(parts, {}, &InputAdapter::Part::name);
  return parts;
}

std::string local_path(std::string_view path) { return absolute_path(without_scheme(path)); }

std::string data_set_folder(std::string_view path, std::string_view data_set) {
  if (data_set.contains('\0') || formatted("/{}/", data_set).contains("/../")) {
    throw Error(Code::script, "the data set name {} cannot be a directory under {}", shown(data_set), shown(path))
        .hint("a name that is written out may not hold .. between its slashes, or a zero byte");
  }
  return absolute_path(child_of(local_path(path), data_set));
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
