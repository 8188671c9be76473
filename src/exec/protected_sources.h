#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace galley {

class Source;

/// The sources whose records must stay what they are when an output replaces their files. They are sorted by folder, so
/// that a script with thousands of outputs does not ask every source about each.
class ProtectedSources {
 public:
  void add(const std::shared_ptr<const Source>& source);

  /// Calls `Source::hold_files_in` of those that it may concern.
  void hold_files_in(const std::string& folder);

 private:
  using Sources = std::vector<std::weak_ptr<const Source>>;

  void forget_expired();

  /// Finding the folders takes a look at every file, which waits until there is an output.
  Sources unsorted_;
  std::map<std::string, Sources> by_folder_;
  Sources anywhere_;
  /// As many as were left the last time, so that each pays the same for the search.
  std::size_t additions_until_forgetting_ = 0;
};

}  // namespace galley
