#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace galley {

/// One thing that a statement has done to a data set.
struct LineageStep {
  std::string name;
  /// `CREATED`, `FILTERED`, `GENERATED`, `ALTERED`, `TRANSFORMED`, `PASSEDTHRU` or `COPIED`.
  std::string origin;
  /// The adapter, transform, operation or clause.
  std::string source;
  /// Data sets, or a path.
  std::vector<std::string> ancestors;
};

/// What people may ask about a data set's past. No result depends on it.
struct History {
  /// Those of its ancestors too, the oldest first.
  std::vector<std::shared_ptr<const LineageStep>> steps;
  std::string key_expression = "HASHCODE";
  std::size_t usages = 0;
};

class Histories {
 public:
  /// Of a data set that starts from those with these names, each of which this uses once more.
  History inherited_from(const std::vector<std::string>& ancestors);
  /// The same, and then the step that makes it of its ancestors.
  void derive(LineageStep step);

  History& operator[](const std::string& name) { return histories_[name]; }
  void add(LineageStep step);
  void remove(const std::string& name) { histories_.erase(name); }

 private:
  std::unordered_map<std::string, History> histories_;
};

}  // namespace galley
