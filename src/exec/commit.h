#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "connectors/folder_tree.h"
#include "exec/replaced_parts.h"
#include "exec/staging_area.h"
#include "spi/late_writing.h"

namespace galley {

/// A data set on its way to a folder. Writers put complete, synced parts in `staging`, and `commit` replaces the
/// folder's old parts with them. All its other entries stay.
///
/// The folder is swapped for a new one, so a reader, or the next run after a kill, finds all the old parts or all the
/// new. That cannot be done if the file system cannot swap or link, the folder is or holds a mount point, it or its
/// parent is not ours to replace, or another run is writing inside it. Then the parts move one by one, under a
/// `PartJournal`.
class StagedFolder final : public Transaction, public KnowsFolders {
 public:
  /// Creates the folders above the destination, and clears away what killed runs left for it.
  explicit StagedFolder(Destination destination);
  StagedFolder(const StagedFolder&) = delete;
  /// Without `commit`, leaves things as they were.
  ~StagedFolder() override;

  /// The destination: absolute, and with its links resolved.
  const std::string& folder() const { return destination_.folder; }
  const std::string& staging() const { return staging_; }

  File append_to(const std::string& name) override;
  void prepare() override;
  /// Of two data sets of which one is inside the other, commit the inner first.
  void commit() override;

  /// For a process that is about to end: does what the destructor would, while other threads may still write.
  void clear_away() const noexcept;

  Delegation delegate() override;
  /// Moves the attempt's files to `staging`.
  void adopt(const std::string& receipt) override;
  std::set<std::string> written_folders() const override;

 private:
  std::string staged_path(const std::string& name);
  ReplacedParts checked_parts() const;
  void check_names_are_free(const std::vector<std::string>& parts, const ReplacedParts& old) const;
  void check_file() const;
  std::vector<std::string> staged_parts() const;
  void move_file_in(const std::vector<std::string>& parts) const;
  bool open_staging(const std::string& home);
  bool swap_in(const ReplacedParts& old);
  void move_in(const std::vector<std::string>& parts) const;
  void abort() noexcept;

  Destination destination_;

  /// Holds `staging_`: beside the destination if it can be, else in it.
  StagingArea area_;
  std::string staging_;
  /// Beside `staging_`, once tasks may write.
  std::string attempts_;
  std::mutex mutex_;
  /// Those that were made in `staging_`, each as `/day=1` and so before those below it.
  Paths subfolders_;
  bool published_ = false;
};

}  // namespace galley
