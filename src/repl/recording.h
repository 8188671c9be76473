#pragma once

#include <string>
#include <vector>

namespace galley {

/// The inputs that `\RECORD` has kept.
class Recording {
 public:
  void add(const std::string& text, std::vector<std::string> new_data_sets);

  /// Drops the input that made just this data set, unless a later one names it. False if the recording still makes it.
  bool take_back(const std::string& data_set);

  std::string text() const;

 private:
  struct Input {
    std::string text;
    std::vector<std::string> new_data_sets;
  };

  std::vector<Input> inputs_;
};

}  // namespace galley
