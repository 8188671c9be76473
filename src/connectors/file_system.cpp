#include "connectors/file_system.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <ranges>

#include "connectors/file_search.h"
#include "connectors/part_journal.h"
#include "connectors/paths.h"
#include "connectors/remote_calls.h"
#include "connectors/remote_object.h"
#include "connectors/remote_path.h"
#include "connectors/remote_store.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

class LocalFiles final : public FileSystem {
 public:
  bool is_remote() const override { return false; }

  std::optional<FileEntry> status(const std::string& path) const override {
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0) return FileEntry{fs::path(path).filename(), S_ISDIR(status.st_mode)};
    if (errno != ENOENT) throw system_error("read", path);
    return std::nullopt;
  }

  std::vector<FileEntry> list(const std::string& folder) const override {
    std::vector<FolderEntry> found = list_entries(folder);
    // Some of the parts are not there.
    if (std::ranges::contains(found, journal_folder_name, &FolderEntry::name)) {
      const std::string real = fs::canonical(folder);
      const PathLock lock(real);
      undo_unfinished_commit(real);
      found = list_entries(folder);
    }
    std::vector<FileEntry> entries;
    entries.reserve(found.size());
    for (const auto& [name, is_folder, is_link] : found) {
      // A broken link passes for a file, so it is an error only if it is wanted.
      std::error_code broken;
      entries.push_back({name, is_folder || (is_link && fs::is_directory(child_of(folder, name), broken))});
    }
    return entries;
  }

  InputFiles list_below(const std::string& folder) const override { return FileSearch(*this, folder, "").files; }

  std::shared_ptr<const InputFile> file(const std::string& path, const FileEntry& /*entry*/) const override {
    return InputFile::listed(path);
  }
};

/// Whether the file's name, or that of a folder on the way to it, is hidden.
bool is_hidden_path(std::string_view path) {
  for (const auto& name : path | std::views::split('/')) {
    if (is_hidden_name(std::string_view(name), name.end() != path.end())) return true;
  }
  return false;
}

class RemoteFiles final : public FileSystem {
 public:
  RemoteFiles(const std::string& path, const Options& options)
      : store_(store_of(path, options)), storage_(std::make_shared<const Options>(settled_storage_options(options))) {}

  bool is_remote() const override { return true; }

  std::optional<FileEntry> status(const std::string& path) const override {
    return awaited(in_background([&store = store_, path] { return store.status(path); }));
  }

  std::vector<FileEntry> list(const std::string& folder) const override {
    return listed([&store = store_, folder] { return store.list(folder, false); });
  }

  InputFiles list_below(const std::string& folder) const override {
    return visible_files(child_of(folder, ""), listed([&store = store_, folder] { return store.list(folder, true); }));
  }

  InputFiles list_starting(const std::string& start) const {
    return visible_files(start, listed([&store = store_, start] { return store.list_starting(start); }));
  }

  std::shared_ptr<const InputFile> file(const std::string& path, const FileEntry& entry) const override {
    const FileVersion version{.path = path, .size = entry.size, .storage = storage_};
    return std::make_shared<const InputFile>(std::make_shared<RemoteObject>(store_, version));
  }

 private:
  static std::vector<FileEntry> listed(const std::function<std::vector<FileEntry>()>& list) {
    std::vector<FileEntry> entries = awaited(in_background(list));
    // Hadoop's older clients mark a folder with such an object.
    std::erase_if(entries, [](const FileEntry& entry) {
      return !entry.is_folder && entry.size == 0 && entry.name.ends_with("_$folder$");
    });
    std::ranges::sort(entries, {}, &FileEntry::name);
    return entries;
  }

  /// The entries are named by what follows `start`.
  InputFiles visible_files(const std::string& start, const std::vector<FileEntry>& entries) const {
    InputFiles files;
    const std::size_t last_name = start.rfind('/') + 1;
    for (const FileEntry& entry : entries) {
      const std::string path = start + entry.name;
      const bool is_spelt_out = entry.name.empty() || entry.name.starts_with('/');
      if (entry.is_folder || is_hidden_path(is_spelt_out ? entry.name : path.substr(last_name))) continue;
      files.push_back(file(path, entry));
    }
    return files;
  }

  const RemoteStore& store_;
  std::shared_ptr<const Options> storage_;
};

}  // namespace

Location locate(std::string_view path, const Options& options) {
  if (!is_remote_path(path)) return {std::make_shared<LocalFiles>(), local_path(path)};
  std::string normal = RemotePath(path).normal();
  return {std::make_shared<RemoteFiles>(normal, options), std::move(normal)};
}

InputFiles list_starting(const std::string& start, const Options& options) {
  return RemoteFiles(start, options).list_starting(start);
}

}  // namespace galley
