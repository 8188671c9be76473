#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

#include "base/console.h"

namespace galley {

/// Keeps the messages for a test to look at.
class RecordingConsole : public Console {
 public:
  void print(std::string_view line) override {
    const std::scoped_lock lock(mutex_);
    printed.emplace_back(line);
  }
  void note(std::string_view line) override {
    const std::scoped_lock lock(mutex_);
    notes.emplace_back(line);
  }
  void warn(std::string_view message) override {
    const std::scoped_lock lock(mutex_);
    if (!std::ranges::contains(warnings, message)) warnings.emplace_back(message);
  }

  std::vector<std::string> printed;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

 private:
  std::mutex mutex_;
};

}  // namespace galley
