#include "exec/commit.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <random>
#include <ranges>
#include <set>

#include "base/error.h"
#include "data/recipes.h"
#include "exec/attempts.h"

// Every step that makes, publishes or removes a workspace holds the destination's `PathLock`. Writing the parts does
// not, so runs wait for each other only briefly.
namespace galley {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view workspace_prefix = ".galley-staging-";

/// How many runs can write one folder at once. Each takes a numbered workspace, so leftovers are found without
/// listing the parent, which may hold thousands of data sets.
constexpr int max_runs_per_folder = 32;

std::string parent_of(const std::string& path) { return fs::path(path).parent_path(); }

std::string resolved(const std::string& folder) {
  std::error_code error;
  fs::path path = fs::absolute(folder, error);
  if (!error) path = fs::weakly_canonical(path, error);
  if (error) throw Error(Code::io, "cannot write {}: {}", folder, error.message());
  return path.has_filename() ? path : path.parent_path();
}

/// False if nothing is there. Anything but a folder is an error.
bool folder_exists(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) return false;
    throw system_error("write", path);
  }
  if (!S_ISDIR(status.st_mode)) throw Error(Code::io, "cannot write into {}: it is not a directory", path);
  return true;
}

std::vector<std::string> workspaces_for(const std::string& folder, const std::string& home) {
  // By the way from `home` to the folder, so that those in `t` for itself and for `t/t` differ.
  const std::uint64_t hash = name_hash(fs::path(folder).lexically_relative(home).native());
  std::vector<std::string> paths;
  paths.reserve(max_runs_per_folder);
  for (int run = 0; run < max_runs_per_folder; ++run) {
    paths.push_back(fs::path(home) / formatted("{}{:016x}-{}", workspace_prefix, hash, run));
  }
  return paths;
}

/// False whenever that is not certain.
bool is_abandoned(const std::string& workspace) {
  const FolderHandle handle(workspace);
  return handle && ::flock(handle.descriptor(), LOCK_EX | LOCK_NB) == 0;
}

bool is_live_workspace(const std::string& folder) {
  return fs::path(folder).filename().native().starts_with(workspace_prefix) && !is_abandoned(folder);
}

/// The folders that this process made above destinations, and into which nothing was published yet. Data sets share
/// them, so the one that is aborted last must remove what another made.
class NewParents {
 public:
  static NewParents& of_process() {
    static NewParents instance;
    return instance;
  }

  void create_if_missing(const std::string& folder) {
    if (folder_exists(folder)) return;
    const std::scoped_lock lock(mutex_);
    if (::mkdir(folder.c_str(), ACCESSPERMS) == 0) {
      folders_.insert(folder);
    } else if (errno != EEXIST) {
      throw system_error("create", folder);
    }
  }

  /// Makes the way to a published folder durable.
  void keep_above(std::string folder) {
    do {
      forget(folder);
      folder = parent_of(folder);
      sync_folder(folder);
    } while (contains(folder));
  }

  void remove_empty_above(std::string folder) {
    if (!contains(folder)) folder = parent_of(folder);
    for (; contains(folder); folder = parent_of(folder)) {
      const PathLock lock(folder);
      if (::rmdir(folder.c_str()) != 0) return;
      forget(folder);
    }
  }

 private:
  bool contains(const std::string& folder) {
    const std::scoped_lock lock(mutex_);
    return folders_.contains(folder);
  }

  void forget(const std::string& folder) {
    const std::scoped_lock lock(mutex_);
    folders_.erase(folder);
  }

  std::mutex mutex_;
  std::set<std::string> folders_;
};

/// For clearing up, whose failure changes no outcome: what stays is hidden, and the next run tries again.
bool attempt(auto action) noexcept {
  try {
    action();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void move_entry(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw system_error("write", to);
}

}  // namespace

StagedFolder::StagedFolder(Destination destination) : destination_(std::move(destination)) {
  destination_.folder = resolved(folder());
  try {
    const PathLock lock(folder(), [](const std::string& above) { NewParents::of_process().create_if_missing(above); });
    if (destination_.is_one_file) {
      check_file();
    } else {
      checked_parts();
    }
    for (const std::string& home : {parent_of(folder()), folder()}) {
      for (const std::string& workspace : workspaces_for(folder(), home)) {
        if (is_abandoned(workspace)) attempt([&] { discard(workspace); });
      }
    }
    if (destination_.is_one_file || !folder_exists(folder())) {
      if (!open_workspace(parent_of(folder()))) throw system_error("create", folder());
      return;
    }
    // With the folder's attributes, the parts get the group and the access lists that they would get in it.
    if (!is_mount_point(folder()) && open_workspace(parent_of(folder())) && copy_attributes(folder(), staging_)) return;
    close_workspace();
    if (!open_workspace(folder())) throw system_error("write", folder());
  } catch (...) {
    abort();
    throw;
  }
}

StagedFolder::~StagedFolder() {
  if (!published_) abort();
}

File StagedFolder::append_to(const std::string& name) { return File::append_to(staged_path(name)); }

Transaction::Delegation StagedFolder::delegate() {
  attempts_ = open_attempts(workspace_);
  // So the parts get the group and the access lists that they would get in `staging_`.
  copy_attributes(staging_, attempts_);
  return portable<std::unique_ptr<WriteAttempt>(const WriteContext&, const std::string&)>(begin_attempt, attempts_,
                                                                                          folder());
}

void StagedFolder::adopt(const std::string& receipt) {
  for (const auto& [name, path, size] : decoded<std::vector<AttemptedFile>>(receipt)) {
    const std::string written = attempts_ + '/' + path;
    struct stat status{};
    if (::lstat(written.c_str(), &status) != 0)
      throw system_error("find what a task has written for", folder() + '/' + name);
    if (std::cmp_not_equal(status.st_size, size)) {
      throw Error(Code::io, "cannot write {}/{}: it has {} bytes, but a task has written {}", folder(), name,
                  status.st_size, size);
    }
    const std::string staged = staged_path(name);
    require(inode_of(staged) == 0, "two tasks wrote one file");
    move_entry(written, staged);
  }
}

std::set<std::string> StagedFolder::written_folders() const {
  std::set<std::string> folders;
  for (const std::string& subfolder : subfolders_) {
    if (!has_any_below(subfolders_, subfolder)) folders.insert(subfolder.substr(1) + '/');
  }
  return folders;
}

/// Makes the folders on the way.
std::string StagedFolder::staged_path(const std::string& name) {
  const std::string path = '/' + name;
  for (std::size_t end = 0; (end = path.find('/', end + 1)) != std::string::npos;) {
    const std::string subfolder = path.substr(0, end);
    const std::scoped_lock lock(mutex_);
    if (subfolders_.insert(subfolder).second && ::mkdir((staging_ + subfolder).c_str(), ACCESSPERMS) != 0) {
      throw system_error("create", folder() + subfolder);
    }
  }
  return staging_ + path;
}

void StagedFolder::prepare() {
  if (subfolders_.empty()) return;
  for (const std::string& subfolder : subfolders_) sync_folder(staging_ + subfolder);
  // Only now is it known which folders get parts.
  const PathLock lock(folder());
  check_names_are_free(staged_parts(), checked_parts());
}

void StagedFolder::commit() {
  require(!published_, "a folder is published twice");
  const PathLock lock(folder());
  const std::vector<std::string> parts = staged_parts();
  if (destination_.is_one_file) {
    move_file_in(parts);
  } else if (folder_exists(folder())) {
    const ReplacedParts old = checked_parts();
    check_names_are_free(parts, old);
    if (!swap_in(old)) move_in(parts, old);
  } else {
    sync_folder(staging_);
    move_entry(staging_, folder());
  }
  NewParents::of_process().keep_above(folder());
  published_ = true;
  close_workspace();
}

/// Each as `/day=1/part-00000`, in order.
std::vector<std::string> StagedFolder::staged_parts() const {
  std::vector<std::string> parts;
  const auto add = [&](const std::string& subfolder) {
    for (const FolderEntry& entry : list_entries(staging_ + subfolder)) {
      if (!entry.is_folder) parts.push_back(subfolder + '/' + entry.name);
    }
  };
  add("");
  std::ranges::for_each(subfolders_, add);
  std::ranges::sort(parts);
  return parts;
}

/// What goes from the destination. It is an error if we may not replace it.
ReplacedParts StagedFolder::checked_parts() const {
  if (!folder_exists(folder())) return {};
  ReplacedParts old = find_replaced_parts(folder(), destination_, subfolders_);
  if (!destination_.overwrite && !old.parts.empty()) {
    throw Error(Code::io, "the output {} already exists", *old.parts.begin())
        .hint("@overwrite=TRUE replaces the old parts");
  }
  // A swap needs only the parent's permission, but a read-only folder is meant to stay as it is.
  Paths changed{folder()};
  for (const std::string& part : old.parts) changed.insert(parent_of(part));
  for (const std::string& subfolder : subfolders_) {
    const std::string path = folder() + subfolder;
    changed.insert(folder_exists(path) ? path : folder());
  }
  for (const std::string& path : changed) {
    if (::access(path.c_str(), W_OK) != 0) throw system_error("write", path);
  }
  return old;
}

void StagedFolder::check_names_are_free(const std::vector<std::string>& parts, const ReplacedParts& old) const {
  for (const std::string& part : parts) {
    const std::string path = folder() + part;
    if (!old.parts.contains(path) && inode_of(path) != 0) {
      throw Error(Code::io, "cannot write {}: something that is no part has that name", path);
    }
  }
}

/// It is an error if the destination is something that one file may not replace.
void StagedFolder::check_file() const {
  struct stat status{};
  if (::lstat(folder().c_str(), &status) != 0) {
    if (errno == ENOENT) return;
    throw system_error("write", folder());
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error(Code::io, "cannot write the file {}: something that is no plain file has that name", folder())
        .hint(S_ISDIR(status.st_mode) ? "with a / at its end, the path is a folder of parts" : "");
  }
  if (!destination_.overwrite) throw Error(Code::io, "the output {} already exists", folder());
  if (::access(folder().c_str(), W_OK) != 0) throw system_error("write", folder());
}

void StagedFolder::move_file_in(const std::vector<std::string>& parts) const {
  if (parts.size() != 1)
    throw Error(Code::io, "cannot write the file {}: the adapter made {} parts", folder(), parts.size());
  check_file();
  const std::string part = staging_ + parts[0];
  // Those who could not read the old file must not come to read the new.
  if (struct stat old{}; ::stat(folder().c_str(), &old) == 0) {
    const bool has_group = ::chown(part.c_str(), static_cast<uid_t>(-1), old.st_gid) == 0;
    if (::chmod(part.c_str(), old.st_mode & ACCESSPERMS & (has_group ? ~0U : ~S_IRWXG)) != 0)
      throw system_error("write", folder());
  }
  move_entry(part, folder());
}

/// False, with the reason in `errno`, if nothing can be created in `home`.
bool StagedFolder::open_workspace(const std::string& home) {
  for (const std::string& workspace : workspaces_for(folder(), home)) {
    if (::mkdir(workspace.c_str(), ACCESSPERMS) != 0) {
      if (errno == EEXIST) continue;
      return false;
    }
    workspace_ = workspace;
    workspace_handle_ = FolderHandle(workspace_);
    if (!workspace_handle_) throw system_error("open", workspace_);
    // Where this fails it fails for others too, and they leave the workspace alone.
    ::flock(workspace_handle_.descriptor(), LOCK_EX | LOCK_NB);
    // Another machine may not see our lock, and take the workspace over. Under a name of our own we then fail, instead
    // of mixing our parts with its.
    staging_ = formatted("{}/new-{:08x}", workspace_, std::random_device()());
    if (::mkdir(staging_.c_str(), ACCESSPERMS) != 0) throw system_error("create", staging_);
    return true;
  }
  throw Error(Code::limit, "cannot write {}: {} other runs are writing it", folder(), max_runs_per_folder)
      .hint(formatted("if none is, remove {}/{}*", home, workspace_prefix));
}

void StagedFolder::close_workspace() {
  if (!workspace_.empty()) attempt([&] { discard(workspace_); });
  workspace_.clear();
  workspace_handle_ = {};
}

/// Removes a workspace, ours or a killed run's. If it holds the folder that was swapped out, then what other programs
/// put there after its entries were linked is moved to the new one first.
void StagedFolder::discard(const std::string& workspace) const {
  close_attempts(workspace);
  for (const FolderEntry& held : list_entries(workspace)) {
    const std::string path = workspace + '/' + held.name;
    if (held.name != std::to_string(inode_of(path)) || !folder_exists(folder())) continue;
    Destination replaced = destination_;
    if (workspace != workspace_) {
      // A killed run may have been replacing parts of another kind than ours, and in other folders.
      replaced.is_part = [&](std::string_view name) { return destination_.is_part(name) || name.starts_with("part-"); };
      replaced.replaces = Destination::Replaces::all_partitions;
    }
    move_newer_entries(path, folder(), find_replaced_parts(path, replaced, subfolders_).all());
    move_entry(path, workspace + "/old");
  }
  remove_tree(workspace);
}

/// False, with the destination untouched, if it cannot be swapped.
bool StagedFolder::swap_in(const ReplacedParts& old) {
  if (parent_of(workspace_) == folder()) return false;

  // A run that is writing in the old folder would lose the files that it has yet to create.
  if (!copy_attributes(folder(), staging_) || !link_entries(folder(), staging_, old.all(), is_live_workspace)) {
    return false;
  }
  // Named after the old folder's inode, the entry itself tells `discard` whether the swap took place.
  const std::string named = formatted("{}/{}", workspace_, inode_of(folder()));
  move_entry(staging_, named);
  staging_ = named;
  std::error_code ignored;
  const fs::path working_directory = fs::current_path(ignored);
  if (::renameat2(AT_FDCWD, staging_.c_str(), AT_FDCWD, folder().c_str(), RENAME_EXCHANGE) != 0) return false;
  // If we were working in the old folder, relative paths must go on to work in the new.
  if ((working_directory / "").native().starts_with(folder() + '/')) fs::current_path(working_directory, ignored);
  return true;
}

void StagedFolder::move_in(const std::vector<std::string>& parts, const ReplacedParts& old) const {
  for (const std::string& subfolder : subfolders_) {
    const std::string path = folder() + subfolder;
    if (::mkdir(path.c_str(), ACCESSPERMS) != 0 && errno != EEXIST) throw system_error("create", path);
  }
  for (const std::string& part : parts) move_entry(staging_ + part, folder() + part);
  for (const std::string& subfolder : subfolders_) sync_folder(folder() + subfolder);
  sync_folder(folder());
  Paths changed{folder()};
  for (const std::string& stale : old.parts) {
    if (std::ranges::binary_search(parts, stale.substr(folder().size()))) continue;
    if (::unlink(stale.c_str()) != 0 && errno != ENOENT) throw system_error("remove", stale);
    changed.insert(parent_of(stale));
  }
  std::ranges::for_each(changed, sync_folder);
  // One that another program has put something into stays.
  for (const std::string& emptied : old.emptied | std::views::reverse) ::rmdir(emptied.c_str());
}

void StagedFolder::clear_away() const noexcept {
  attempt([&] {
    const PathLock lock(folder());
    discard(workspace_);
  });
  attempt([&] { NewParents::of_process().remove_empty_above(folder()); });
}

void StagedFolder::abort() noexcept {
  if (!workspace_.empty()) {
    attempt([&] {
      const PathLock lock(folder());
      close_workspace();
    });
  }
  attempt([&] { NewParents::of_process().remove_empty_above(folder()); });
}

}  // namespace galley
