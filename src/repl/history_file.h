#pragma once

#include <string>
#include <vector>

#include "base/console.h"

namespace galley {

/// The history of a REPL. Its file has a line `MILLISECONDS:TEXT` for each entry.
class HistoryFile {
 public:
  /// Without a path they last only for this session.
  HistoryFile(std::string path, Console& console);

  const std::vector<std::string>& all() const { return lines_; }
  /// The file gets stars for passwords and keys, whose names may be in the input `before` the line.
  void add(const std::string& line, const std::string& before);

  /// With the entry that a leading `!!`, `!N`, `!-N` or `!prefix` stands for. It is an error if there is none.
  std::string expanded(const std::string& line) const;

 private:
  std::string path_;
  Console& console_;
  std::vector<std::string> lines_;
};

}  // namespace galley
