#include "exec/commit.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/random.h"
#include "connectors/part_journal.h"
#include "data/recipes.h"
#include "exec/attempts.h"
#include "exec/new_parents.h"

// Every step that makes, publishes or removes a staging area holds the destination's `PathLock`. Writing the parts does
// not, so runs wait for each other only briefly.
namespace galley {
namespace {

namespace fs = std::filesystem;

std::string resolved(const std::string& folder) {
  std::error_code error;
  fs::path path = fs::absolute(folder, error);
  if (!error) path = fs::weakly_canonical(path, error);
  if (error) throw Error(Code::io, "cannot write {}: {}", folder, error.message());
  return path.has_filename() ? path : path.parent_path();
}

void make_durable(const std::string& published, auto sync) try { sync(); } catch (Error& error) {
  error.note(formatted("the new {} is in place, but may not outlast a power loss", published));
  throw;
}

}  // namespace

StagedFolder::StagedFolder(Destination destination) : destination_(std::move(destination)) {
  destination_.folder = resolved(folder());
  sweep_staging_areas(parent_of(folder()));
  try {
    const PathLock lock(folder(), [](const std::string& above) { NewParents::of_process().create_if_missing(above); });
    for (const std::string& home : {parent_of(folder()), folder()}) clear_staging_areas(folder(), home);
    if (destination_.is_one_file) {
      check_file();
    } else {
      if (folder_exists(folder())) undo_unfinished_commit(folder());
      checked_parts();
    }
    if (destination_.is_one_file || !folder_exists(folder())) {
      if (!open_staging(parent_of(folder()))) throw system_error("create", folder());
      return;
    }
    // With the folder's attributes, the parts get the group and the access lists that they would get in it.
    if (!is_mount_point(folder()) && open_staging(parent_of(folder())) && copy_attributes(folder(), staging_)) return;
    area_.close();
    if (!open_staging(folder())) throw system_error("write", folder());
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
  attempts_ = open_attempts(area_.path());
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
    if (subfolders_.contains(subfolder)) continue;
    if (::mkdir((staging_ + subfolder).c_str(), ACCESSPERMS) != 0) throw system_error("create", folder() + subfolder);
    subfolders_.insert(subfolder);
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
    undo_unfinished_commit(folder());
    const ReplacedParts old = checked_parts();
    check_names_are_free(parts, old);
    if (!swap_in(old)) move_in(parts);
  } else {
    sync_folder(staging_);
    move_entry(staging_, folder());
  }
  make_durable(folder(), [&] { NewParents::of_process().keep_above(folder()); });
  published_ = true;
  area_.close();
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
  if (struct stat old{}; is_allowed(::stat(folder().c_str(), &old), folder())) {
    const bool has_group = ::chown(part.c_str(), static_cast<uid_t>(-1), old.st_gid) == 0;
    if (::chmod(part.c_str(), old.st_mode & ACCESSPERMS & (has_group ? ~0U : ~S_IRWXG)) != 0)
      throw system_error("write", folder());
  }
  move_entry(part, folder());
}

/// False, with the reason in `errno`, if we may create nothing in `home`.
bool StagedFolder::open_staging(const std::string& home) {
  if (!area_.open(folder(), home)) return false;
  // Another machine may not see our lock, and take the area over. Under a name of our own we then fail, instead of
  // mixing our parts with its.
  staging_ = formatted("{}/new-{}", area_.path(), random_name());
  make_folder(staging_);
  return true;
}

/// False, with the destination untouched, if it cannot be swapped.
bool StagedFolder::swap_in(const ReplacedParts& old) {
  if (parent_of(area_.path()) == folder() || !copy_attributes(folder(), staging_)) return false;
  const Paths left_out = old.all();
  // A run that is writing in the old folder would lose the files that it has yet to create.
  const std::optional<Paths> linked = link_entries(folder(), staging_, left_out, is_live_staging_area);
  std::error_code ignored;
  const fs::path working_directory = fs::current_path(ignored);
  const bool works_inside = (working_directory / "").native().starts_with(folder() + '/');
  if (!linked || !area_.swap(staging_, folder(), left_out, *linked)) return false;
  // Relative paths must go on to work in the new folder.
  if (works_inside) fs::current_path(working_directory, ignored);
  return true;
}

void StagedFolder::move_in(const std::vector<std::string>& parts) const {
  PartJournal journal(folder(), area_.path());
  // Until now, a run on another machine could change them.
  const ReplacedParts old = checked_parts();
  journal.replace(staging_, subfolders_, parts, old.parts, old.emptied);
  make_durable(folder(), [&] { sync_folder(folder()); });
}

void StagedFolder::clear_away() const noexcept {
  attempt([&] {
    const PathLock lock(folder());
    // So the threads that are still writing can add nothing.
    move_entry(staging_, staging_ + "-closed");
    discard_staging_area(area_.path());
  });
  attempt([&] { NewParents::of_process().remove_empty_above(folder()); });
}

void StagedFolder::abort() noexcept {
  if (!area_.path().empty()) {
    attempt([&] {
      const PathLock lock(folder());
      area_.close();
    });
  }
  attempt([&] { NewParents::of_process().remove_empty_above(folder()); });
}

}  // namespace galley
