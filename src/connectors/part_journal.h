#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/folder_tree.h"

namespace galley {

/// Is in a folder whose parts are being replaced, or were when a run was killed.
inline constexpr std::string_view journal_folder_name = ".galley-undo";

/// Replaces the parts of a folder that cannot be swapped, so that it can be undone until the last step.
///
/// A hidden folder in the destination takes the old parts, and has a locked journal of what moves. Only one run at a
/// time can put it there, even from another machine. The caller holds the folder's `PathLock`.
class PartJournal {
 public:
  /// Waits for other runs. The hidden folder begins and ends in `scratch`, which is on the same file system.
  PartJournal(std::string folder, const std::string& scratch);
  PartJournal(const PartJournal&) = delete;
  /// Unless `replace` has returned, puts the old parts back.
  ~PartJournal();

  /// `subfolders` and `parts` are those below `staging`, each as `/day=1`. `old_parts` and the folders that
  /// they leave `emptied` are absolute. The change is durable once the caller has synced the folder.
  void replace(const std::string& staging, const Paths& subfolders, const std::vector<std::string>& parts,
               const Paths& old_parts, const Paths& emptied);

 private:
  std::string folder_;
  /// Where the hidden folder is while it is not in force, and while it is.
  std::string idle_, in_force_;
  Handle lock_;
};

/// Waits for a run that is replacing the folder's parts, or puts back those that a killed one has taken out. The caller
/// holds the folder's `PathLock`.
void undo_unfinished_commit(const std::string& folder);

}  // namespace galley
