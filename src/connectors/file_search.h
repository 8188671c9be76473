#pragma once

#include <sys/types.h>

#include <set>

#include "connectors/file_system.h"
#include "connectors/glob.h"

namespace galley {

/// The files below a folder that a pattern matches, or all of them if the pattern is empty.
class FileSearch {
 public:
  FileSearch(const FileSystem& system, const std::string& folder, std::string_view pattern);

  InputFiles files;
  /// Files and folders of whose names the pattern matches only the start.
  std::vector<std::string> near_misses;

 private:
  struct Folder {
    std::string path;
    Glob::Places places;
    bool take_all = false;
  };
  /// Several threads may add to their own at once.
  struct Findings {
    InputFiles files;
    std::vector<std::string> near_misses;
    std::vector<Folder> folders;
  };

  void visit_local(const Folder& folder);
  void visit_remote(std::vector<Folder> level);
  Findings look_into(const Folder& folder) const;
  bool matches(const Glob::Places& places, std::string_view name, Glob::Wildcards wildcards) const;

  const FileSystem& system_;
  Glob glob_;
  /// Those on the way down. A link back to one of them would loop.
  std::set<std::pair<dev_t, ino_t>> open_folders_;
};

}  // namespace galley
