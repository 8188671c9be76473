#include "exec/new_parents.h"

#include <sys/stat.h>

#include <cerrno>

#include "base/error.h"
#include "connectors/folder_tree.h"

namespace galley {

NewParents& NewParents::of_process() {
  static NewParents instance;
  return instance;
}

void NewParents::create_if_missing(const std::string& folder) {
  if (folder_exists(folder)) return;
  // Made first, so that no lack of memory comes between making the folder and noting it.
  std::set<std::string> made{folder};
  const std::scoped_lock lock(mutex_);
  if (::mkdir(folder.c_str(), ACCESSPERMS) == 0) {
    folders_.merge(made);
  } else if (errno != EEXIST) {
    throw system_error("create", folder);
  }
}

void NewParents::keep_above(std::string folder) {
  do {
    forget(folder);
    folder = parent_of(folder);
    sync_folder(folder);
  } while (contains(folder));
}

void NewParents::remove_empty_above(std::string folder) {
  // Making them may have failed on the way.
  while (!contains(folder) && inode_of(folder) == 0) folder = parent_of(folder);
  if (!contains(folder)) folder = parent_of(folder);
  for (; contains(folder); folder = parent_of(folder)) {
    const PathLock lock(folder);
    if (::rmdir(folder.c_str()) != 0) return;
    forget(folder);
  }
}

bool NewParents::contains(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  return folders_.contains(folder);
}

void NewParents::forget(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  folders_.erase(folder);
}

}  // namespace galley
