#pragma once

#include <string>

#include "connectors/folder_tree.h"

namespace galley {

/// A hidden folder in which a run writes for one destination, and which a later run removes if this one is killed.
/// The caller of each method holds the destination's `PathLock`.
class StagingArea {
 public:
  /// Makes it in `home`. False, with the reason in `errno`, if we may create nothing there.
  bool open(const std::string& destination, const std::string& home);
  /// Removes it, if it is open. What cannot be removed is left for the next run.
  void close() noexcept;

  /// Empty unless it is open.
  const std::string& path() const { return path_; }

  /// Exchanges `staging`, a folder in the area, for the destination beside the area, and gives it a new name first.
  /// `linked` are the entries that it has from the destination. False if the file system cannot do that.
  bool swap(std::string& staging, const std::string& destination, const Paths& left_out, const Paths& linked) const;

 private:
  std::string path_;
  /// Tells other runs that this one is alive.
  Handle lock_;
};

/// The caller holds the `PathLock` of its destination.
void discard_staging_area(const std::string& area);

bool is_live_staging_area(const std::string& folder);

/// Removes the areas in `home` that killed runs left for a destination, whose `PathLock` the caller holds.
void clear_staging_areas(const std::string& destination, const std::string& home);

/// Removes those for any destination, if the runs were this user's and on this machine since it started: on some shared
/// file systems, another machine's run looks dead. A process looks into each `home` once. The caller holds no
/// `PathLock`.
void sweep_staging_areas(const std::string& home);

}  // namespace galley
