#pragma once

#include <cstdint>

namespace galley {

/// Is told how far the plans are. Any thread may call it, once for a batch at most.
class Progress {
 public:
  virtual ~Progress() = default;

  /// A plan begins, whose sources have about so many bytes.
  virtual void begin_plan(std::uint64_t bytes) = 0;
  virtual void add_read(std::uint64_t rows, std::uint64_t bytes) = 0;
  /// The script or the statement that somebody waits for is over.
  virtual void end_work() = 0;
};

}  // namespace galley
