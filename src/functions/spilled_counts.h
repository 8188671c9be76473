#pragma once

#include <optional>
#include <vector>

#include "base/file.h"
#include "data/value.h"
#include "spi/spilling_accumulator.h"

namespace galley {

/// The values of one group and how often each came, in a temporary file. They are written in ascending runs, and read
/// as one.
class SpilledCounts {
 public:
  explicit SpilledCounts(SpillsValues::Check check) : check_(std::move(check)) {}

  void add(const Value& value, std::int64_t count);
  /// The next value may be less than the last.
  void end_run();

  std::int64_t total() const { return total_; }
  /// Visits each different value once, in SQL's order. The last run has ended.
  void each(const std::function<void(const Value&, std::int64_t count)>& visit) const;

 private:
  struct Cursor;

  void write_block();
  bool advance(Cursor& cursor) const;

  SpillsValues::Check check_;
  File file_ = File::temporary();
  std::string block_;
  /// Where each block begins in the file, and the last ends.
  std::vector<std::uint64_t> blocks_{0};
  /// The same for the runs among the blocks.
  std::vector<std::size_t> runs_{0};
  std::int64_t total_ = 0;
};

}  // namespace galley
