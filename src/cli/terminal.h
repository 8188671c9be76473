#pragma once

#include <mutex>
#include <string>
#include <unordered_set>

#include "base/console.h"

namespace galley {

/// Prints to standard output, and says all else on standard error.
class Terminal final : public Console {
 public:
  void print(std::string_view line) override;
  void note(std::string_view line) override;
  void warn(std::string_view message) override;

 private:
  std::mutex mutex_;
  std::unordered_set<std::string> warned_;
};

}  // namespace galley
