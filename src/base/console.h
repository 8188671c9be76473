#pragma once

#include <string_view>

namespace galley {

class Ledger;
class Progress;

/// Where a run's messages go. Any thread may call it.
class Console {
 public:
  virtual ~Console() = default;

  /// A line that the script prints with RAISE INFO.
  virtual void print(std::string_view line) = 0;
  /// A line for the person who watches the run.
  virtual void note(std::string_view line) = 0;
  /// Something that may be a mistake. A warning that was given before is not given again.
  virtual void warn(std::string_view message) = 0;

  /// Where the run counts what it reads, writes and doubts. Null if nobody keeps count.
  virtual Ledger* ledger() { return nullptr; }
  /// Where jobs say how far they are. Null if nobody watches.
  virtual Progress* progress() { return nullptr; }
};

}  // namespace galley
