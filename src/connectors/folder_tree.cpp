#include "connectors/folder_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <ranges>

#include "base/error.h"
#include "base/random.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

std::atomic removal_deadline = std::chrono::steady_clock::time_point::max();

bool is_fault(int cause) {
  return std::ranges::contains(std::array{ENOSPC, EDQUOT, EIO, ENOMEM, EMFILE, ENFILE}, cause);
}

/// Nothing if there is no such entry, or we may not look.
std::optional<struct stat> status_of(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0) return status;
  if (is_fault(errno)) throw system_error("read", path);
  return std::nullopt;
}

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
    if (!wanted.contains(name) && !is_allowed(::lremovexattr(to.c_str(), name.c_str()), to)) return false;
  }
  return std::ranges::all_of(wanted, [&](const auto& attribute) {
    const auto& [name, value] = attribute;
    return std::ranges::contains(inherited, attribute) ||
           is_allowed(::lsetxattr(to.c_str(), name.c_str(), value.data(), value.size(), 0), to);
  });
}

bool copy_times(const std::string& from, const std::string& to) {
  const auto status = status_of(from);
  return status &&
         is_allowed(::utimensat(AT_FDCWD, to.c_str(), std::array{status->st_atim, status->st_mtim}.data(), 0), to);
}

struct Linking {
  // This and the other recursions are bounded by the system's limit on the length of a path.
  bool link(const std::string& from, const std::string& to) {
    changed.push_back(to);
    return std::ranges::all_of(list_entries(from), [&](const FolderEntry& entry) {
      const std::string source = from + '/' + entry.name;
      const std::string target = to + '/' + entry.name;
      if (entry.is_folder &&
          (::access(source.c_str(), R_OK | X_OK) != 0 || is_mount_point(source) || is_in_use(source))) {
        return false;
      }
      if (left_out.contains(source)) return true;
      linked.insert(source);
      if (!entry.is_folder) return is_allowed(::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, target.c_str(), 0), target);
      const bool is_made = is_allowed(::mkdir(target.c_str(), S_IRWXU), target);
      return (is_made || errno == EEXIST) && link(source, target) && copy_attributes(source, target) &&
             (!is_made || copy_times(source, target));
    });
  }

  const Paths& left_out;
  const std::function<bool(const std::string&)>& is_in_use;
  Paths linked;
  std::vector<std::string> changed;
};

bool is_newer(const struct stat& a, const struct stat& b) {
  return std::pair(a.st_mtim.tv_sec, a.st_mtim.tv_nsec) > std::pair(b.st_mtim.tv_sec, b.st_mtim.tv_nsec);
}

}  // namespace

Handle::Handle(const std::string& path, int flags)
    : descriptor_(::open(path.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE)) {}

FolderHandle::FolderHandle(const std::string& path) : Handle(path, O_RDONLY | O_DIRECTORY) {}

Handle create_locked(const std::string& path) {
  Handle file(path, O_RDWR | O_CREAT | O_EXCL);
  if (!file) throw system_error("create", path);
  TEMP_FAILURE_RETRY(::flock(file.descriptor(), LOCK_EX));
  return file;
}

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

bool is_allowed(int result, const std::string& path) {
  if (result != 0 && is_fault(errno)) throw system_error("write", path);
  return result == 0;
}

std::string parent_of(const std::string& path) { return fs::path(path).parent_path(); }

bool folder_exists(const std::string& path) {
  const auto status = status_of(path);
  if (!status && errno != ENOENT) throw system_error("write", path);
  if (status && !S_ISDIR(status->st_mode)) throw Error(Code::io, "cannot write into {}: it is not a directory", path);
  return status.has_value();
}

void make_folder(const std::string& path) {
  if (::mkdir(path.c_str(), ACCESSPERMS) != 0) throw system_error("create", path);
}

void move_entry(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw system_error("write", to);
}

File write_list(const std::string& path, const std::vector<std::string>& entries) {
  std::string text;
  for (const std::string& entry : entries) (text += entry) += '\0';
  File file = File::append_to(path);
  file.write(text);
  return file;
}

std::vector<std::string> read_list(const std::string& path) {
  const std::string text = File::open(path).read_all();
  std::vector<std::string> entries;
  for (std::size_t begin = 0, end = 0; (end = text.find('\0', begin)) != std::string::npos && end > begin;
       begin = end + 1) {
    entries.push_back(text.substr(begin, end - begin));
  }
  return entries;
}

std::uint64_t name_hash(std::string_view name) {
  std::uint64_t hash = name.size();
  for (const char c : name) hash = scrambled(hash + static_cast<unsigned char>(c));
  return hash;
}

std::vector<FolderEntry> list_entries(const std::string& folder) {
  // Not by `directory_iterator`, which ends the process if memory runs out.
  const std::unique_ptr<DIR, decltype([](DIR* open) { ::closedir(open); })> listing(::opendir(folder.c_str()));
  if (!listing) throw system_error("read", folder);
  std::vector<FolderEntry> entries;
  for (const dirent* entry = nullptr; errno = 0, (entry = ::readdir(listing.get())) != nullptr;) {
    std::string name = entry->d_name;
    if (name == "." || name == "..") continue;
    auto type = DTTOIF(entry->d_type);
    if (entry->d_type == DT_UNKNOWN) {
      if (const auto status = status_of(fs::path(folder) / name)) type = status->st_mode & S_IFMT;
    }
    entries.push_back({std::move(name), S_ISDIR(type), S_ISLNK(type)});
  }
  if (errno != 0) throw system_error("read", folder);
  std::ranges::sort(entries, {}, &FolderEntry::name);
  return entries;
}

std::uint64_t inode_of(const std::string& path) {
  const auto status = status_of(path);
  return status ? status->st_ino : 0;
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
  const auto status = status_of(from);
  return status && is_allowed(::lchown(to.c_str(), status->st_uid, status->st_gid), to) &&
         copy_extended_attributes(from, to) && is_allowed(::chmod(to.c_str(), status->st_mode & ALLPERMS), to);
}

bool has_any_below(const Paths& paths, const std::string& folder) {
  const auto next = paths.lower_bound(folder + '/');
  return next != paths.end() && next->starts_with(folder + '/');
}

std::optional<Paths> link_entries(const std::string& from, const std::string& to, const Paths& left_out,
                                  const std::function<bool(const std::string&)>& is_in_use) {
  Linking linking{left_out, is_in_use};
  if (!linking.link(from, to)) return std::nullopt;
  // Only now, so that a journal is written once and not for each folder.
  std::ranges::for_each(linking.changed, sync_folder);
  return std::move(linking.linked);
}

void move_newer_entries(const std::string& from, const std::string& to, const Paths& left_out, const Paths& linked) {
  bool moved = false;
  for (const FolderEntry& entry : list_entries(from)) {
    const std::string source = from + '/' + entry.name;
    if (left_out.contains(source)) continue;
    const std::string target = to + '/' + entry.name;
    const auto ours = status_of(source);
    if (!ours) throw system_error("read", source);
    const auto theirs = status_of(target);
    if (theirs && entry.is_folder && S_ISDIR(theirs->st_mode)) {
      move_newer_entries(source, target, left_out, linked);
    } else if (theirs ? ours->st_ino != theirs->st_ino && is_newer(*ours, *theirs) : !linked.contains(source)) {
      if (::rename(source.c_str(), target.c_str()) != 0) throw system_error("put back", source);
      moved = true;
    }
  }
  if (moved) sync_folder(to);
}

void remove_trees_until(std::chrono::steady_clock::time_point deadline) { removal_deadline = deadline; }

void remove_tree(const std::string& folder) {
  if (::access(folder.c_str(), R_OK | W_OK | X_OK) != 0) ::chmod(folder.c_str(), S_IRWXU);
  for (const FolderEntry& entry : list_entries(folder)) {
    if (std::chrono::steady_clock::now() > removal_deadline.load()) throw Error(Code::cancelled, "interrupted");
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
