#pragma once

#include <unistd.h>
#include <chrono>

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/file.h"

// What a commit does to folders. Paths are absolute, and no link is followed.
namespace galley {

/// An open file or folder, which can carry locks.
class Handle {
 public:
  Handle() = default;
  /// If it cannot be opened, the handle is false and `errno` says why.
  Handle(const std::string& path, int flags);
  Handle(Handle&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Handle() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_ = -1;
};

struct FolderHandle : Handle {
  explicit FolderHandle(const std::string& path);
};

/// A new file, with an exclusive `flock` unless its file system has none.
Handle create_locked(const std::string& path);

/// Keeps other `PathLock`s, in any process, off a path, all that is below it and all that is above it.
/// It leaves nothing on the disk, and a thread must not hold two.
class PathLock {
 public:
  /// `reach` is called with each folder above the path, from the top down, so that it can create a missing one.
  explicit PathLock(const std::string& path, const std::function<void(const std::string&)>& reach = {});

 private:
  std::vector<FolderHandle> folders_;
};

/// For clearing up, whose failure changes no outcome: what stays is hidden, and the next run tries again.
void attempt(auto action) noexcept {
  try {
    action();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// Whether a system call that writes `path` has succeeded. A lack of space or a failing device is an error, so false
/// means that it cannot be done this way, for the reason in `errno`.
bool is_allowed(int result, const std::string& path);

std::string parent_of(const std::string& path);
/// False if nothing is there. Anything but a folder is an error.
bool folder_exists(const std::string& path);
void make_folder(const std::string& path);
void move_entry(const std::string& from, const std::string& to);

/// Appends texts to a file, none of them empty.
File write_list(const std::string& path, const std::vector<std::string>& entries);
/// Those that were written whole.
std::vector<std::string> read_list(const std::string& path);

/// The same in every process and build.
std::uint64_t name_hash(std::string_view name);

struct FolderEntry {
  std::string name;
  bool is_folder;
  bool is_link;
};

/// By name.
std::vector<FolderEntry> list_entries(const std::string& folder);

/// Zero if there is no such entry.
std::uint64_t inode_of(const std::string& path);

/// Whether an entry and its parent are on different file systems or mounts.
bool is_mount_point(const std::string& path);

/// Makes the folder's list of entries durable.
void sync_folder(const std::string& folder);

/// Gives a folder the owner, mode and extended attributes (access lists among them) of another. False if it may not.
bool copy_attributes(const std::string& from, const std::string& to);

using Paths = std::set<std::string>;

bool has_any_below(const Paths& paths, const std::string& folder);

/// Gives `to` the entries of `from` that are not left out, durably: folders are made again unless `to` has them, and
/// all else is hard-linked. Returns those entries. Nothing, and only partly done, if that cannot be done faithfully or
/// `is_in_use` says so of a folder.
std::optional<Paths> link_entries(const std::string& from, const std::string& to, const Paths& left_out,
                                  const std::function<bool(const std::string&)>& is_in_use);

/// Moves to `to` those of the entries of `from`, at any depth, that it lacks or has only in an older version, and that
/// are not left out. What was `linked` and is lacking has been removed since, and stays so.
void move_newer_entries(const std::string& from, const std::string& to, const Paths& left_out, const Paths& linked);

/// Read-only folders too.
void remove_tree(const std::string& folder);
/// From then on `remove_tree` fails. Thousands of files take seconds, and a run that is told to stop cannot wait.
void remove_trees_until(std::chrono::steady_clock::time_point deadline);

}  // namespace galley
