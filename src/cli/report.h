#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/ledger.h"

namespace galley {

/// The file of `--report`. docs/running.md has its format.
class Report {
 public:
  struct Ending {
    int exit_code = 0;
    bool is_interrupted = false;
    /// As standard error has shown it.
    std::optional<std::string> error;
  };

  /// Removes the report of an earlier run, so that it is not taken for this one's if that is killed. A path that cannot
  /// be written is an error now, before any work is done, and so is any other file there: it may be an input.
  explicit Report(const std::string& path);

  void save(const Ending& ending, const Ledger::Totals& totals) const;

 private:
  /// Absolute, as a commit can move the working directory.
  std::string path_;
  std::chrono::system_clock::time_point start_time_ = std::chrono::system_clock::now();
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace galley
