#include "exec/staging_area.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <ranges>

#include "base/error.h"
#include "exec/attempts.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view area_prefix = ".galley-staging-";

/// How many runs can write one folder at once. Each takes a numbered area, so leftovers are found without listing the
/// parent, which may hold thousands of data sets.
constexpr int max_runs_per_folder = 32;

/// The locked file, which says on which machine the run is. NFS shares the locks of files, but not those of folders.
/// By its name it is the last to be removed.
std::string lock_in(const std::string& area) { return area + "/writer"; }

/// The list of what a swap has left out and linked, each entry behind one of the marks. The last is the destination.
std::string swap_list_in(const std::string& area) { return area + "/swap"; }
constexpr char left_out_mark = '-';
constexpr char linked_mark = '=';
constexpr char destination_mark = '>';

/// Empty if it is not known.
const std::string& boot_id() {
  static const std::string id = [] {
    std::string text;
    attempt([&] { text = File::open("/proc/sys/kernel/random/boot_id").read_all(); });
    return text;
  }();
  return id;
}

std::vector<std::string> areas_for(const std::string& destination, const std::string& home) {
  // By the way from `home` to the folder, so that those in `t` for itself and for `t/t` differ.
  const std::uint64_t hash = name_hash(fs::path(destination).lexically_relative(home).native());
  const std::string start = fs::path(home) / area_prefix;
  std::vector<std::string> paths;
  paths.reserve(max_runs_per_folder);
  for (int run = 0; run < max_runs_per_folder; ++run) paths.push_back(formatted("{}{:016x}-{}", start, hash, run));
  return paths;
}

/// False whenever that is not certain.
bool is_abandoned(const std::string& area) {
  if (::access(area.c_str(), F_OK) != 0 || !FolderHandle(area)) return false;
  const std::string path = lock_in(area);
  const Handle lock(path, O_RDONLY);
  return lock ? ::flock(lock.descriptor(), LOCK_SH | LOCK_NB) == 0 : errno == ENOENT;
}

uid_t owner_of(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) throw system_error("read", path);
  return status.st_uid;
}

/// Moves to the destination what other programs put into the old folder after its entries were linked.
void put_back_late_entries(const std::string& area, const std::string& old_folder) {
  // The list is not synced, as all that a power loss can cost is such an entry.
  if (inode_of(swap_list_in(area)) == 0) return;
  const std::vector<std::string> entries = read_list(swap_list_in(area));
  if (entries.empty() || !entries.back().starts_with(destination_mark)) return;
  const std::string destination = fs::path(area).replace_filename(fs::path(entries.back().substr(1)).filename());
  if (!folder_exists(destination)) return;
  // Nobody else can have swapped it.
  if (const uid_t owner = owner_of(area); owner != 0 && owner != owner_of(destination)) return;
  Paths left_out, linked;
  for (const std::string& entry : entries | std::views::take(entries.size() - 1)) {
    (entry.starts_with(left_out_mark) ? left_out : linked).insert(old_folder + entry.substr(1));
  }
  move_newer_entries(old_folder, destination, left_out, linked);
}

bool is_first_visit(const std::string& home) {
  static std::mutex mutex;
  static Paths visited;
  const std::scoped_lock lock(mutex);
  return visited.insert(home).second;
}

void sweep(const std::string& area) {
  const auto is_left_here = [&] {
    return is_abandoned(area) && owner_of(area) == ::geteuid() && File::open(lock_in(area)).read_all() == boot_id();
  };
  if (!is_left_here()) return;
  const PathLock lock(parent_of(area));
  if (is_left_here()) discard_staging_area(area);
}

}  // namespace

bool StagingArea::open(const std::string& destination, const std::string& home) {
  for (std::string& area : areas_for(destination, home)) {
    if (!is_allowed(::mkdir(area.c_str(), ACCESSPERMS), destination)) {
      if (errno == EEXIST) continue;
      return false;
    }
    path_ = std::move(area);
    lock_ = create_locked(lock_in(path_));
    File::append_to(lock_in(path_)).write(boot_id());
    return true;
  }
  throw Error(Code::limit, "cannot write {}: {} other runs are writing it", destination, max_runs_per_folder)
      .hint(formatted("if none is, remove {}/{}*", home, area_prefix));
}

void StagingArea::close() noexcept {
  // NFS keeps an open file in its folder.
  lock_ = {};
  if (!path_.empty()) attempt([&] { discard_staging_area(path_); });
  path_.clear();
}

bool StagingArea::swap(std::string& staging, const std::string& destination, const Paths& left_out,
                       const Paths& linked) const {
  std::vector<std::string> entries;
  for (const std::string& path : left_out) entries.push_back(left_out_mark + path.substr(destination.size()));
  for (const std::string& path : linked) entries.push_back(linked_mark + path.substr(destination.size()));
  entries.push_back(destination_mark + destination);
  write_list(swap_list_in(path_), entries);

  // Named after the old folder's inode, the entry itself tells whether the swap took place.
  std::string named = formatted("{}/{}", path_, inode_of(destination));
  move_entry(staging, named);
  staging = std::move(named);
  return is_allowed(::renameat2(AT_FDCWD, staging.c_str(), AT_FDCWD, destination.c_str(), RENAME_EXCHANGE),
                    destination);
}

void discard_staging_area(const std::string& area) {
  close_attempts(area);
  for (const FolderEntry& held : list_entries(area)) {
    const std::string path = area + '/' + held.name;
    if (held.name != std::to_string(inode_of(path))) continue;
    // The old folder must last until the swap is sure to.
    sync_folder(parent_of(area));
    put_back_late_entries(area, path);
    move_entry(path, area + "/old");
  }
  remove_tree(area);
}

bool is_live_staging_area(const std::string& folder) {
  return fs::path(folder).filename().native().starts_with(area_prefix) && !is_abandoned(folder);
}

void clear_staging_areas(const std::string& destination, const std::string& home) {
  for (const std::string& area : areas_for(destination, home)) {
    if (is_abandoned(area)) attempt([&] { discard_staging_area(area); });
  }
}

void sweep_staging_areas(const std::string& home) {
  if (boot_id().empty() || !is_first_visit(home) || ::access(home.c_str(), R_OK | W_OK) != 0) return;
  attempt([&] {
    for (const FolderEntry& entry : list_entries(home)) {
      if (entry.name.starts_with(area_prefix)) attempt([&] { sweep(fs::path(home) / entry.name); });
    }
  });
}

}  // namespace galley
