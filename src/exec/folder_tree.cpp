#include "exec/folder_tree.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/random.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

/// Locks a name in a folder, unless the folder's file system has no locks.
///
/// `flock` on the folder would wait for ever under `flock FOLDER galley ...`, which is how many jobs are started. Byte
/// locks do not meet it, but a folder can only have shared ones. So each name has a byte for sharers and a byte for
/// sole holders: a holder raises its own, and backs off if it then sees one that it conflicts with.
void lock_name(const FolderHandle& folder, std::string_view name, bool exclusive) {
  constexpr std::uint32_t longest_pause_microseconds = 5000;
  const auto sharers = static_cast<off_t>(name_hash(name) >> 3 << 1);
  const off_t sole_holders = sharers + 1;
  Random random(::gettid());
  while (true) {
    struct flock own{.l_type = F_RDLCK, .l_start = exclusive ? sole_holders : sharers, .l_len = 1};
    struct flock rival{.l_type = F_WRLCK, .l_start = exclusive ? sharers : sole_holders, .l_len = exclusive ? 2 : 1};
    if (::fcntl(folder.descriptor(), F_OFD_SETLK, &own) != 0) return;
    if (::fcntl(folder.descriptor(), F_OFD_GETLK, &rival) != 0 || rival.l_type == F_UNLCK) return;
    own.l_type = F_UNLCK;
    ::fcntl(folder.descriptor(), F_OFD_SETLK, &own);
    ::usleep(random.below(longest_pause_microseconds));
  }
}

std::map<std::string, std::string> extended_attributes(const std::string& path) {
  std::map<std::string, std::string> attributes;
  if (::llistxattr(path.c_str(), nullptr, 0) <= 0) return attributes;
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(std::max<ssize_t>(::llistxattr(path.c_str(), names.data(), names.size()), 0));
  std::string value(XATTR_SIZE_MAX, '\0');
  for (const auto piece : names | std::views::split('\0')) {
    const std::string name(piece.begin(), piece.end());
    const ssize_t size = ::lgetxattr(path.c_str(), name.c_str(), value.data(), value.size());
    if (size >= 0) attributes.emplace(name, value.substr(0, size));
  }
  return attributes;
}

bool copy_extended_attributes(const std::string& from, const std::string& to) {
  const auto wanted = extended_attributes(from);
  const auto inherited = extended_attributes(to);
  for (const auto& [name, value] : inherited) {
    if (!wanted.contains(name) && ::lremovexattr(to.c_str(), name.c_str()) != 0) return false;
  }
  return std::ranges::all_of(wanted, [&](const auto& attribute) {
    const auto& [name, value] = attribute;
    return std::ranges::contains(inherited, attribute) ||
           ::lsetxattr(to.c_str(), name.c_str(), value.data(), value.size(), 0) == 0;
  });
}

bool copy_times(const std::string& from, const std::string& to) {
  struct stat status{};
  return ::lstat(from.c_str(), &status) == 0 &&
         ::utimensat(AT_FDCWD, to.c_str(), std::array{status.st_atim, status.st_mtim}.data(), 0) == 0;
}

// This and the other recursions are bounded by the system's limit on the length of a path.
bool link_without_sync(const std::string& from, const std::string& to, const Paths& left_out,
                       const std::function<bool(const std::string&)>& is_in_use, std::vector<std::string>& changed) {
  changed.push_back(to);
  return std::ranges::all_of(list_entries(from), [&](const FolderEntry& entry) {
    const std::string source = from + '/' + entry.name;
    const std::string target = to + '/' + entry.name;
    if (!entry.is_folder) {
      return left_out.contains(source) || ::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, target.c_str(), 0) == 0;
    }
    if (::access(source.c_str(), R_OK | X_OK) != 0 || is_mount_point(source) || is_in_use(source)) return false;
    if (left_out.contains(source)) return true;
    const bool is_made = ::mkdir(target.c_str(), S_IRWXU) == 0;
    return (is_made || errno == EEXIST) && link_without_sync(source, target, left_out, is_in_use, changed) &&
           copy_attributes(source, target) && (!is_made || copy_times(source, target));
  });
}

bool is_newer(const struct stat& a, const struct stat& b) {
  return std::pair(a.st_mtim.tv_sec, a.st_mtim.tv_nsec) > std::pair(b.st_mtim.tv_sec, b.st_mtim.tv_nsec);
}

}  // namespace

FolderHandle::FolderHandle(const std::string& path)
    : descriptor_(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) {}

PathLock::PathLock(const std::string& path, const std::function<void(const std::string&)>& reach) {
  // From the top down, so that nobody can replace a folder between our opening it and our locking a name in it.
  fs::path above = "/";
  for (const fs::path& name : fs::path(path).relative_path()) {
    if (reach) reach(above);
    FolderHandle folder(above);
    if (!folder && errno != EACCES && errno != ENOENT) throw system_error("open", above.native());
    above /= name;
    if (!folder) continue;
    lock_name(folder, name.native(), above == path);
    folders_.push_back(std::move(folder));
  }
}

std::uint64_t name_hash(std::string_view name) {
  std::uint64_t hash = name.size();
  for (const char c : name) hash = scrambled(hash + static_cast<unsigned char>(c));
  return hash;
}

std::vector<FolderEntry> list_entries(const std::string& folder) {
  std::vector<FolderEntry> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator(); at.increment(error)) {
    std::error_code gone;
    entries.push_back({at->path().filename(), !at->is_symlink(gone) && at->is_directory(gone)});
  }
  if (error) throw Error(Code::io, "cannot read {}: {}", folder, error.message());
  std::ranges::sort(entries, {}, &FolderEntry::name);
  return entries;
}

std::uint64_t inode_of(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

bool is_mount_point(const std::string& path) {
  struct statx own{};
  struct statx parent{};
  if (::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_TYPE, &own) != 0 ||
      ::statx(AT_FDCWD, fs::path(path).parent_path().c_str(), 0, STATX_TYPE, &parent) != 0) {
    return false;
  }
  return (own.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 || own.stx_dev_major != parent.stx_dev_major ||
         own.stx_dev_minor != parent.stx_dev_minor;
}

void sync_folder(const std::string& folder) {
  const FolderHandle handle(folder);
  // A folder that we may not read cannot be synced, and some file systems sync none.
  if (handle ? ::fsync(handle.descriptor()) != 0 && errno != EINVAL : errno != EACCES) {
    throw system_error("write", folder);
  }
}

bool copy_attributes(const std::string& from, const std::string& to) {
  struct stat status{};
  return ::lstat(from.c_str(), &status) == 0 && ::lchown(to.c_str(), status.st_uid, status.st_gid) == 0 &&
         copy_extended_attributes(from, to) && ::chmod(to.c_str(), status.st_mode & ALLPERMS) == 0;
}

bool has_any_below(const Paths& paths, const std::string& folder) {
  const auto next = paths.lower_bound(folder + '/');
  return next != paths.end() && next->starts_with(folder + '/');
}

bool link_entries(const std::string& from, const std::string& to, const Paths& left_out,
                  const std::function<bool(const std::string&)>& is_in_use) {
  std::vector<std::string> changed;
  if (!link_without_sync(from, to, left_out, is_in_use, changed)) return false;
  // Only now, so that a journal is written once and not for each folder.
  for (const std::string& folder : changed) sync_folder(folder);
  return true;
}

void move_newer_entries(const std::string& from, const std::string& to, const Paths& left_out) {
  bool moved = false;
  for (const FolderEntry& entry : list_entries(from)) {
    const std::string source = from + '/' + entry.name;
    if (left_out.contains(source)) continue;
    const std::string target = to + '/' + entry.name;
    struct stat ours{};
    struct stat theirs{};
    if (::lstat(source.c_str(), &ours) != 0) throw system_error("read", source);
    // It must not take them along.
    if (entry.is_folder && has_any_below(left_out, source)) moved |= ::mkdir(target.c_str(), ours.st_mode) == 0;
    const bool is_there = ::lstat(target.c_str(), &theirs) == 0;
    if (is_there && entry.is_folder && S_ISDIR(theirs.st_mode)) {
      move_newer_entries(source, target, left_out);
    } else if (!is_there || (ours.st_ino != theirs.st_ino && is_newer(ours, theirs))) {
      if (::rename(source.c_str(), target.c_str()) != 0) throw system_error("put back", source);
      moved = true;
    }
  }
  if (moved) sync_folder(to);
}

void remove_tree(const std::string& folder) {
  if (::access(folder.c_str(), R_OK | W_OK | X_OK) != 0) ::chmod(folder.c_str(), S_IRWXU);
  for (const FolderEntry& entry : list_entries(folder)) {
    const std::string path = folder + '/' + entry.name;
    if (entry.is_folder) {
      remove_tree(path);
    } else if (::unlink(path.c_str()) != 0) {
      throw system_error("remove", path);
    }
  }
  if (::rmdir(folder.c_str()) != 0) throw system_error("remove", folder);
}

}  // namespace galley
