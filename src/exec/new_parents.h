#pragma once

#include <mutex>
#include <set>
#include <string>

namespace galley {

/// The folders that this process made above destinations, and into which nothing was published yet. Data sets share
/// them, so the one that is aborted last must remove what another made.
class NewParents {
 public:
  static NewParents& of_process();

  void create_if_missing(const std::string& folder);
  /// Makes the way to a published folder durable.
  void keep_above(std::string folder);
  void remove_empty_above(std::string folder);

 private:
  bool contains(const std::string& folder);
  void forget(const std::string& folder);

  std::mutex mutex_;
  std::set<std::string> folders_;
};

}  // namespace galley
