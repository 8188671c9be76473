#include "connectors/part_journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <ranges>

#include "base/error.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

// Each entry of the journal is one of these and a path below the folder. What is taken out is kept under its entry's
// number.
constexpr char taken_out = '-';
constexpr char added = '+';

std::string hidden_folder_in(const std::string& folder) { return formatted("{}/{}", folder, journal_folder_name); }
std::string journal_in(const std::string& hidden) { return hidden + "/journal"; }

/// The journal may have come with somebody else's files, and must not reach beyond them.
std::string path_of(const std::string& entry, const std::string& folder) {
  const fs::path path = folder + entry.substr(1);
  const bool is_plain =
      path == path.lexically_normal() && fs::weakly_canonical(path.parent_path()) == path.parent_path();
  if (!is_plain || !path.native().starts_with(folder + '/')) {
    throw Error(Code::io, "{} names {}, which is not in that folder", hidden_folder_in(folder), shown(entry.substr(1)));
  }
  return path;
}

void sync_existing(const Paths& folders) {
  for (const std::string& folder : folders) {
    if (inode_of(folder) != 0) sync_folder(folder);
  }
}

/// It can be broken off and begun again.
void undo(const std::string& folder, Handle lock) {
  const std::string hidden = hidden_folder_in(folder);
  const std::vector<std::string> entries = read_list(journal_in(hidden));
  Paths changed;
  for (std::size_t number = entries.size(); number-- > 0;) {
    const std::string path = path_of(entries[number], folder);
    if (entries[number].starts_with(taken_out)) {
      if (const std::string kept = formatted("{}/{}", hidden, number); inode_of(kept) != 0) move_entry(kept, path);
    } else if (std::remove(path.c_str()) != 0 && errno != ENOENT && errno != ENOTEMPTY) {
      throw system_error("remove", path);
    }
    changed.insert(parent_of(path));
  }
  sync_existing(changed);
  if (::unlink(journal_in(hidden).c_str()) != 0) throw system_error("remove", journal_in(hidden));
  // NFS keeps an open file in its folder. An empty folder that stays is in nobody's way.
  lock = {};
  ::rmdir(hidden.c_str());
}

}  // namespace

PartJournal::PartJournal(std::string folder, const std::string& scratch)
    : folder_(std::move(folder)), idle_(scratch + "/undo"), in_force_(hidden_folder_in(folder_)) {
  make_folder(idle_);
  lock_ = create_locked(journal_in(idle_));
  constexpr int most_tries = 100;
  for (int tries = 1; ::rename(idle_.c_str(), in_force_.c_str()) != 0; ++tries) {
    if ((errno != ENOTEMPTY && errno != EEXIST) || tries == most_tries) throw system_error("create", in_force_);
    undo_unfinished_commit(folder_);
  }
}

PartJournal::~PartJournal() {
  if (lock_) attempt([&] { undo(folder_, std::move(lock_)); });
}

void PartJournal::replace(const std::string& staging, const Paths& subfolders, const std::vector<std::string>& parts,
                          const Paths& old_parts, const Paths& emptied) {
  // One rename that does it all needs no journal, and leaves no moment without parts.
  const bool is_one_step = subfolders.empty() && parts.size() == 1 && old_parts == Paths{folder_ + parts[0]};
  std::vector<std::string> entries;
  Paths changed{folder_};
  if (!is_one_step) {
    for (const std::string& part : old_parts) {
      entries.push_back(taken_out + part.substr(folder_.size()));
      changed.insert(parent_of(part));
    }
  }
  const std::size_t part_count = entries.size();
  for (const std::string& path : emptied | std::views::reverse) {
    entries.push_back(taken_out + path.substr(folder_.size()));
    changed.insert(parent_of(path));
  }
  const std::size_t old_count = entries.size();
  for (const std::string& subfolder : subfolders) {
    if (inode_of(folder_ + subfolder) == 0) entries.push_back(added + subfolder);
  }
  for (const std::string& part : parts) {
    if (!old_parts.contains(folder_ + part)) entries.push_back(added + part);
  }
  File journal = write_list(journal_in(in_force_), entries);
  journal.sync();
  sync_folder(in_force_);
  sync_folder(folder_);

  // All the old go before any new one comes, so that other programs never find both.
  for (std::size_t number = 0; number < old_count; ++number) {
    const std::string path = folder_ + entries[number].substr(1);
    const std::string kept = formatted("{}/{}", in_force_, number);
    move_entry(path, kept);
    // A folder that another program has put something into stays.
    if (number >= part_count && !list_entries(kept).empty()) move_entry(kept, path);
  }
  sync_folder(in_force_);
  for (const std::string& subfolder : subfolders) {
    const std::string path = folder_ + subfolder;
    if (inode_of(path) == 0) make_folder(path);
    changed.insert(path);
  }
  for (const std::string& part : parts) move_entry(staging + part, folder_ + part);
  sync_existing(changed);
  move_entry(in_force_, idle_);
  lock_ = {};
}

void undo_unfinished_commit(const std::string& folder) try {
  const std::string hidden = hidden_folder_in(folder);
  const std::string journal = journal_in(hidden);
  while (folder_exists(hidden)) {
    Handle lock(journal, O_RDWR);
    if (!lock && errno != ENOENT) throw system_error("write", journal);
    if (!lock) {
      ::rmdir(hidden.c_str());
      return;
    }
    // On a file system without locks, nobody else has one either.
    TEMP_FAILURE_RETRY(::flock(lock.descriptor(), LOCK_EX));
    // A run that was alive has taken its journal away meanwhile.
    struct stat locked{};
    if (::fstat(lock.descriptor(), &locked) != 0 && errno != ESTALE) throw system_error("read", journal);
    if (locked.st_ino != 0 && locked.st_ino == inode_of(journal)) return undo(folder, std::move(lock));
  }
} catch (Error& error) {
  error.note(formatted("a run has begun to replace the parts of {}, and has not finished", folder))
      .hint("if it has ended, any run that may write there puts the old parts back");
  throw;
}

}  // namespace galley
