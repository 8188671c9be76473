#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/console.h"

namespace galley {

/// A console that passes its lines on to another, or keeps them.
class Transcript final : public Console {
 public:
  struct Lines {
    std::vector<std::string> printed, noted;
  };

  explicit Transcript(Console& outer) : outer_(outer) {}

  /// From now on earlier warnings can be given again.
  void begin(bool keeps_lines);
  /// Gives the lines that were kept.
  Lines end();

  void print(std::string_view line) override;
  void note(std::string_view line) override;
  void warn(std::string_view message) override;
  Ledger* ledger() override { return outer_.ledger(); }
  Progress* progress() override { return outer_.progress(); }

 private:
  bool keep(std::vector<std::string> Lines::* stream, std::string_view line);

  Console& outer_;
  std::mutex mutex_;
  std::optional<Lines> kept_;
  std::size_t kept_bytes_ = 0;
  std::set<std::string> warned_;
};

}  // namespace galley
