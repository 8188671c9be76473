#pragma once

#include <sys/types.h>

#include <set>

#include "connectors/file_system.h"
#include "connectors/glob.h"

namespace galley {

/// Matches a pattern one folder at a time. An empty one takes all.
class FileMatcher {
 public:
  struct Folder {
    std::string path;
    Glob::Places places;
    bool take_all = false;
  };
  struct Findings {
    InputFiles files;
    /// Files and folders of whose names the pattern matches only the start.
    std::vector<std::string> near_misses;
    std::vector<Folder> folders;
  };

  FileMatcher(const FileSystem& system, std::string_view pattern)
      : system_(system), glob_(pattern), takes_all_(pattern.empty()) {}

  /// The folder at which the pattern starts.
  Folder top(const std::string& path) const { return {path, takes_all_ ? Glob::Places() : glob_.start(), takes_all_}; }
  /// Several threads may call it at once.
  Findings look_into(const Folder& folder) const;

 private:
  bool matches(const Glob::Places& places, std::string_view name, Glob::Wildcards wildcards) const;

  const FileSystem& system_;
  Glob glob_;
  bool takes_all_;
};

/// The files below a folder that a pattern matches, or all of them if the pattern is empty.
class FileSearch {
 public:
  FileSearch(const FileSystem& system, const std::string& folder, std::string_view pattern);

  InputFiles files;
  std::vector<std::string> near_misses;

 private:
  using Folder = FileMatcher::Folder;
  using Findings = FileMatcher::Findings;

  void visit_local(const Folder& folder);
  void visit_remote(std::vector<Folder> level);

  const FileSystem& system_;
  FileMatcher matcher_;
  /// Those on the way down. A link back to one of them would loop.
  std::set<std::pair<dev_t, ino_t>> open_folders_;
};

}  // namespace galley
